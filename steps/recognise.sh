#!/usr/bin/env bash
# Recognise the words of DATA/feats.scp: DIR/hyp.txt, in Kaldi's text format.
#
# Usage: steps/recognise.sh [--nj N] [--cmd CMD] MODEL GRAPH DATA DIR
#  e.g.: steps/recognise.sh --nj 8 exp/ml/final.mdl exp/graph/all exp/data/test exp/ml
. "$(dirname "$0")/lib/common.sh"

nj=1
option_names="nj cmd"
parse_options 4 4 "$@"
data=${arguments[2]}
dir=${arguments[3]}

split_features "$data" "$dir/split"
launch --mem 2G "$jobs" "$dir/log/recognise" hsm-recognise "${arguments[0]}" "${arguments[1]}" \
  "scp:$dir/split/{job}.scp" "$dir/split/{job}.txt"
job_files "$jobs" "$dir/split/{job}.txt"
merge_tables "$dir/hyp.txt" "${files[@]}"
rm -r "$dir/split"
