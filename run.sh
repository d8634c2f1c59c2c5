#!/usr/bin/env bash
# Discover the phone-like units of a language in untranscribed speech.
#
# Usage: ./run.sh                                the whole recipe on a synthetic demo corpus
#        ./run.sh --target DIR --exp EXP [...]   once the package is installed, hsm-run is this
#  e.g.: ./run.sh --sources "data/swahili data/wolof" --target data/mboshi --exp exp/mboshi
#
# Stages: 0 sources, 1 monophones, 2 front end, 3 prior, 4 target, 5 find units, 6 refine them,
# 7 decode, 8 score, 9 annotations, 10 report. The same command again resumes, or takes in new
# recordings. Start with EXP/report.html; the units are in EXP/units.ctm, textgrid/ and eaf/.
. "$(dirname "$0")/steps/lib/recipe.sh"
ensure_environment "" "$@"
ask recipe discovery "$@"
open_experiment
[ -n "$trained" ] || start_server

if stage 0; then
  hsm-pool-data --replace "${source_folders[@]}" "$source_data"
  step make_mfcc --channel "" "$source_data"
  step make_feats "$source_data"
fi

if stage 1; then step train_monophones "$source_data" "$exp/monophones"; fi

dir=$exp/front_end
if stage 2; then
  frames=$source_data
  [ -f "$dir/network" ] ||
    step "train_$front_end" --seed 0 ${encoder:+--encoder "$encoder"} "$exp/monophones/final.mdl" "$source_data" "$dir"
  if [ "$front_end" = encoder ] && frames=$dir/data && [ ! -f "$frames/cmvn.scp" ]; then
    hsm-pool-data --replace "${source_folders[@]}" "$frames"
    step make_mfcc --channel "" --front-end-of "$dir/network" --encoder "$encoder" "$frames"
  fi
  [ -f "$dir/data/feats.scp" ] || step make_feats --network "$dir/network" "$frames" "$dir/data"
  step train_monophones "$dir/data" "$dir/monophones"
fi

if stage 3; then
  features=$dir/data network=$dir/network
  [ "$front_end" != deltas ] || dir=$exp features=$source_data network=''
  options_for unit_dimension language_dimension mapping
  short_job "$exp/prior/log/init" hsm-init-prior "${options[@]}" --network "$network" \
    "$dir/monophones/final.mdl" "$exp/prior/0.mdl"
  step train --transcripts true --iterations "$prior_iterations" --steps "$prior_steps" --seed 0 \
    "$features" "$exp/prior"
  if [ "$front_end" = encoder ]; then
    short_job "$exp/prior/log/hints" hsm-train-hints --epochs "$network_epochs" --device "$device" \
      "$exp/prior/final.mdl" "$features" "$exp/prior.mdl"
  else
    write_file "$exp/prior.mdl" <"$exp/prior/final.mdl"
  fi
fi

if stage 4; then
  step import_data --min-speech "$min_speech" "$target" "$data"
  step make_mfcc --front-end-of "${trained:-$prior}" --encoder "$encoder" "$data"
  write_file "$data/analysed" <"$data/stamps"
fi

if stage 5; then step find_units "$data" "$exp/search"; fi

if stage 6; then
  start=$trained
  if [ -f "$exp/names/1.txt" ] && [ -f "$exp/units.ctm" ]; then cp "$exp/units.ctm" "$exp/names/earlier.ctm"; fi
  [ -n "$trained" ] || [ "$model" = vqvae ] || start=$exp/search/final.mdl
  [ -f "$data/feats.scp" ] || step make_feats --network "$start" "$data"
  if [ -n "$trained" ]; then
    write_file "$exp/final.mdl" <"$trained"
  elif [ "$model" = vqvae ]; then
    step train_vqvae --centroids "$units" "$data" "$exp/units"
  else
    mkdir -p "$exp/units" && write_file "$exp/units/0.mdl" <"$start"
    step train --iterations "$((iterations - subset_iterations))" "$data" "$exp/units"
    cat "$exp/search/elbo.txt" "$exp/units/elbo.txt" | write_file "$exp/elbo.txt"
    [ -z "$prior" ] || step add_hints "$prior" "$exp/units/final.mdl" "$data" "$exp/units" "$exp/final.mdl"
  fi
  [ -f "$exp/final.mdl" ] || write_file "$exp/final.mdl" <"$exp/units/final.mdl"
fi

if stage 7; then
  step decode --names false "$exp/final.mdl" "$data" "$exp/decode" "$utterance_units"
  hsm-write-units "$exp"
fi

if stage 7.more; then
  step grow --encoder "$encoder" "$target" "$exp"
  hsm-write-units "$exp"
fi

if stage 8; then score_units; fi

if stage 9; then export_annotations "$exp" "$utterance_units" hsm-export-project "$exp"; fi

if stage 10; then write_report; fi
finish
