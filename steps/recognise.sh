#!/usr/bin/env bash
# Recognise the words of DATA/feats.scp: DIR/hyp.txt, in Kaldi's text format.
#
# Usage: steps/recognise.sh [options] MODEL GRAPH DATA DIR
#  e.g.: steps/recognise.sh --nj 8 exp/ml/final.mdl exp/graph/all exp/data/test exp/ml
. "$(dirname "$0")/lib/common.sh"
parse_options "" "model graph_dir data dir" "$@"

split_features "$data" "$dir/.work"
launch --mem 2G "$jobs" "$dir/log/recognise" \
  hsm-recognise "$model" "$graph_dir" "scp:$dir/.work/{job}.scp" "$dir/.work/{job}.txt"
merge_jobs "$dir/hyp.txt" "$dir/.work/{job}.txt"
rm -r "$dir/.work"
