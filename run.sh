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
start_server

if stage 0; then
  hsm-pool-data --replace "${source_folders[@]}" "$source_data"
  if [ "$front_end" = given ]; then
    launch --mem 2G 1 "$source_data/log/import" hsm-import-feats --pooled "${source_folders[@]}" "$source_data"
  else
    step make_mfcc --channel "" "$source_data"
    step make_feats "$source_data"
  fi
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
  case $front_end in deltas | given) dir=$exp features=$source_data network='' ;; esac
  options_for unit_dimension language_dimension hierarchy mapping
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
  if [ "$front_end" = given ]; then
    launch --mem 2G 1 "$data/log/import" hsm-import-feats "$target" "$data"
  else
    ask borrow "$exp" "$device"
    "$borrowed" || step make_mfcc --front-end-of "$features_of" --encoder "$encoder" "$data"
  fi
  write_file "$data/analysed" <"$data/stamps"
fi

# On a target, only these updates are large enough to use a GPU.
update_device=cpu
if [ "$samples" != 0 ] || "$finetune"; then update_device=$device; fi

if stage 5; then
  [ "$front_end" != network ] || [ "$adaptations" = 0 ] || search_device=$device
  small_step "$exp/search/log/search" find_units --device "${search_device:-$update_device}" \
    --front-end-of "$features_of" "$data" "$exp/search"
fi

if stage 6; then
  dir=$exp/units start=$features_of
  if [ -f "$exp/names/1.txt" ] && [ -f "$exp/units.ctm" ]; then cp "$exp/units.ctm" "$exp/names/earlier.ctm"; fi
  case $trained:$model in :hshmm | :shmm | :hmm) start=$exp/search/final.mdl ;; esac
  [ -f "$data/feats.scp" ] || step make_feats --network "$start" "$data"
  if [ -n "$trained" ]; then
    write_file "$exp/final.mdl" <"$trained"
  else
    if [ "$start" = "$features_of" ]; then
      step "train_$model" --centroids "${units:+$((units + 1))}" --front-end-of "$start" "$data" "$dir"
    else
      mkdir -p "$dir" && write_file "$dir/0.mdl" <"$start"
      step train --device "$update_device" --iterations "$((iterations - subset_iterations))" "$data" "$dir"
      cat "$exp/search/elbo.txt" "$dir/elbo.txt" | write_file "$exp/elbo.txt"
    fi
    small_step "$dir/log/finish" finish_units "$dir/final.mdl" "$data" "$dir" "$exp/final.mdl"
  fi
fi

if stage 7; then
  step decode --names false "$exp/final.mdl" "$data" "$exp/decode" "$utterance_units"
  here hsm-write-units "$exp"
fi

if stage 7.more; then
  step grow --encoder "$encoder" "$target" "$exp"
  here hsm-write-units "$exp"
fi

if stage 8; then score_units; fi

if stage 9; then export_annotations "$exp" "$utterance_units" hsm-export-project "$exp"; fi

if stage 10; then write_report; fi
finish
