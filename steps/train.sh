#!/usr/bin/env bash
# The iteration loop of every model: from DIR/0.mdl to DIR/final.mdl, logging to DIR/elbo.txt.
# Run again, it goes on from the last finished iteration. With --transcripts true the E-step
# follows DATA/text and DATA/lexicon.txt; otherwise it is the phone loop.
#
# Usage: steps/train.sh [--nj N] [--cmd CMD] [--iterations N] [--transcripts true|false]
#                       [--subset-iterations N] [--subset-minutes M]   the first N see M minutes
#                       [--steps N] [--samples N] [--seed N] [--device D]   for hsm-update
#                       DATA DIR
#  e.g.: steps/train.sh --nj 8 --iterations 20 exp/data/target exp/units
. "$(dirname "$0")/lib/common.sh"

nj=1
iterations=20
transcripts=false
subset_iterations=0
subset_minutes=60
steps=15
samples=0
seed=0
device=cpu
option_names="nj cmd iterations transcripts subset_iterations subset_minutes steps samples seed device"
parse_options 2 2 "$@"
data=${arguments[0]}
dir=${arguments[1]}
require_values '0|[1-9][0-9]{0,5}' "a whole number" iterations subset_iterations
graph_options "$data"

require_file "$data/feats.scp" "run steps/make_feats.sh first"
require_file "$dir/0.mdl" "make it with hsm-init-units, hsm-init-prior or hsm-init-monophones"
inputs=("$dir/0.mdl" "$data/feats.scp")
[ "$transcripts" = false ] || inputs+=("$data/text" "$data/lexicon.txt")

# What was trained here from another start, or on other features, must not be resumed.
# Features made again from other audio of the same length differ only in the time of their scp.
origin=$(hsm-digest-inputs "${inputs[@]}")
origin="$origin $subset_iterations $subset_minutes $steps $samples $seed"
if [ ! -f "$dir/origin" ]; then
  write_file "$dir/origin" <<<"$origin"
elif [ "$(cat "$dir/origin")" != "$origin" ] || [ "$data/feats.scp" -nt "$dir/origin" ]; then
  die "$dir: was trained with other inputs or options; use a new folder"
fi

finished=$iterations
while [ ! -f "$dir/$finished.mdl" ]; do finished=$((finished - 1)); done
[ "$finished" -eq 0 ] || say "resuming after iteration $finished"

split=
SECONDS=0
for ((next = finished + 1; next <= iterations; next++)); do
  model=$dir/$((next - 1)).mdl
  part=all minutes=
  if [ "$next" -le "$subset_iterations" ]; then part=subset minutes=$subset_minutes; fi
  first_pass=false
  if [ "$split" != "$dir/$part" ]; then
    split=$dir/$part first_pass=true
    split_features "$data" "$split" "$minutes"
  fi

  launch --mem 1G "$jobs" "$dir/log/acc.$next" \
    hsm-acc-stats ${graph[@]+"${graph[@]}"} --job "{job}/$jobs" --skipped "$split/{job}.skipped" \
    "$model" "scp:$split/{job}.scp" "$split/{job}.stats"
  if [ "$first_pass" = true ]; then
    job_files "$jobs" "$split/{job}.skipped"
    hsm-check-skipped "$data/utt2num_frames" "${files[@]}" "$dir/skipped.txt"
  fi

  job_files "$jobs" "$split/{job}.stats"
  short_job "$dir/log/update.$next" hsm-update --steps "$steps" --samples "$samples" \
    --seed "$seed" --device "$device" --elbo "$dir/log/elbo.$next" \
    "$model" "${files[@]}" "$dir/$next.mdl"
  rm -f "${files[@]}"
  [ "$next" -eq 1 ] || rm "$model"
  left=$((SECONDS * (iterations - next) / (next - finished)))
  say "$(cat "$dir/log/elbo.$next"); $((iterations - next)) to go, about $left s"
done

job_files "$iterations" "$dir/log/elbo.{job}"
cat -- ${files[@]+"${files[@]}"} </dev/null | write_file "$dir/elbo.txt"
write_file "$dir/final.mdl" <"$dir/$iterations.mdl"
