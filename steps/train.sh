#!/usr/bin/env bash
# The iteration loop of every model: from DIR/0.mdl to DIR/final.mdl, logging to DIR/elbo.txt.
# Run again, it goes on from the last finished iteration.
#
# Usage: steps/train.sh [options] DATA DIR
#  e.g.: steps/train.sh --nj 8 --iterations 20 exp/data/target exp/units
. "$(dirname "$0")/lib/common.sh"
parse_options "iterations transcripts subset_iterations=quick_iterations subset_minutes=quick_minutes
  steps samples seed device" "data dir" "$@"

require_file "$data/feats.scp" "run steps/make_feats.sh first"
require_file "$dir/0.mdl" "make it with hsm-init-units, hsm-init-prior or hsm-init-monophones"
start_server
graph_options "$data"
inputs=$(here hsm-digest-inputs "$dir/0.mdl" "$data/feats.scp" ${graph[@]+"${graph[1]}" "${graph[3]}"})
inputs="$inputs $subset_iterations $subset_minutes $steps $samples $seed"
[ -f "$dir/inputs" ] || write_file "$dir/inputs" <<<"$inputs"
[ "$(cat "$dir/inputs")" = "$inputs" ] || die "$dir: was trained with other inputs or options; use a new folder"

finished=$iterations split='' SECONDS=0
while [ ! -f "$dir/$finished.mdl" ]; do finished=$((finished - 1)); done
[ "$finished" -eq 0 ] || say "resuming after iteration $finished"
[ "$device" = cpu ] || [[ $(hsm-describe-model "$dir/0.mdl") == *shmm* ]] || device=cpu # no other uses torch
options_for steps samples seed device
for ((next = finished + 1; next <= iterations; next++)); do
  model=$dir/$((next - 1)).mdl before=$split split=$dir/all minutes=''
  [ "$next" -gt "$subset_iterations" ] || split=$dir/subset minutes=$subset_minutes
  [ "$split" = "$before" ] || split_features "$data" "$split" "$minutes"
  job_files "$split/{job}.stats"
  update=(hsm-update "${options[@]}" --elbo "$dir/log/elbo.$next" "$model" "${files[@]}" "$dir/$next.mdl")
  accumulate=(hsm-acc-stats ${graph[@]+"${graph[@]}"} --job "{job}/$jobs" --skipped "$split/{job}.skipped"
    "$model" "scp:$split/{job}.scp" "$split/{job}.stats")
  # On a cluster the job that ends last makes the update too, which spares a wait in the queue.
  if _is_local || [ "$device" != cpu ] || [ "$jobs" -gt 500 ]; then memory=1G; else
    rm -rf "$dir/.work" && mkdir -p "$dir/.work"
    memory=2G accumulate=(bash "$HSM_ROOT/steps/lib/last_job.sh" "$dir/.work" "{job}" "$jobs"
      "$dir/log/update.$next.1.log" "${#accumulate[@]}" "${accumulate[@]}" "${update[@]}")
  fi
  launch --mem "$memory" "$jobs" "$dir/log/acc.$next" "${accumulate[@]}"
  rm -rf "$dir/.work"
  [ "$split" = "$before" ] || (check_skipped "$data/utt2num_frames" "$split/{job}.skipped" "$dir/skipped.txt") ||
    { rm -f "$dir/$next.mdl" && exit 1; }
  [ -f "$dir/$next.mdl" ] || short_job "$dir/log/update.$next" "${update[@]}"
  rm -f "${files[@]}"
  [ "$next" -eq 1 ] || rm "$model"
  left=$((iterations - next))
  if on_terminal; then ask progress training "$((next - finished))" "$((iterations - finished))" "$SECONDS"; else
    say "$(cat "$dir/log/elbo.$next"); $left to go, about $((SECONDS * left / (next - finished))) s"
  fi
done

jobs=$iterations job_files "$dir/log/elbo.{job}"
cat -- ${files[@]+"${files[@]}"} </dev/null | write_file "$dir/elbo.txt"
write_file "$dir/final.mdl" <"$dir/$iterations.mdl"
