#!/usr/bin/env bash
# Discover the phone-like units of a language in untranscribed speech.
#
# Usage: ./run.sh                                the whole recipe on a synthetic demo corpus
#        ./run.sh --target DIR --exp EXP [...]   once the package is installed, hsm-run is this
#  e.g.: ./run.sh --sources "data/swahili data/wolof" --target data/mboshi --exp exp/mboshi
#
# Stages: 0 sources, 1 monophones, 2 front end, 3 prior, 4 target, 5 find units, 6 refine them,
# 7 decode, 8 score, 9 annotations, 10 report. The same command again resumes. Start with
# EXP/report.html; the units are in EXP/units.ctm, EXP/textgrid and EXP/eaf.
. "$(dirname "$0")/steps/lib/recipe.sh"
ensure_environment "" "$@"
ask recipe discovery "$@"
open_experiment
[ -n "$trained" ] || start_server
scoring=(--tier "$ref_tier" --phone-map "$phone_map")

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
  write_file "$exp/prior.mdl" <"$exp/prior/final.mdl"
fi

if stage 4; then
  step import_data --min-speech "$min_speech" "$target" "$data"
  step make_mfcc --front-end-of "${trained:-$prior}" --encoder "$encoder" "$data"
fi

if stage 5; then step find_units "$data" "$exp/search"; fi

if stage 6; then
  start=$trained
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
  step decode "$exp/final.mdl" "$data" "$exp/decode" "$utterance_units"
  place_units "$data" "$utterance_units" "$exp/units.ctm"
fi

if stage 8; then
  save_output "$exp/scores.json" hsm-score "${scoring[@]}" ${exclude_speakers:+--analysed-only} "$ref" "$exp/units.ctm"
fi

if stage 9; then step export "$exp/final.mdl" "$data" "$utterance_units" "$exp"; fi

if stage 10; then
  launch --mem "$(memory_for "$utterance_units" 400)" 1 "$exp/log/report" \
    hsm-make-report --speech "$report_speech" --ref "$ref" "${scoring[@]}" "$exp" "$exp/report.html"
fi
finish
