#!/usr/bin/env bash
# Decode DATA/feats.scp into one CTM file. With transcripts, their words go to DIR/words.ctm too.
#
# Usage: steps/decode.sh [options] MODEL DATA DIR CTM
#  e.g.: steps/decode.sh --nj 8 exp/final.mdl exp/data/target exp/decode exp/units.ctm
. "$(dirname "$0")/lib/common.sh"
parse_options "transcripts names" "model data dir ctm" "$@"

part="$dir/.work/{job}"
split_features "$data" "$dir/.work"
graph_options "$data"
if "$transcripts"; then graph+=(--words "$part.words"); fi
launch --mem 1G "$jobs" "$dir/log/decode" \
  hsm-decode ${graph[@]+"${graph[@]}"} --names "$names" --skipped "$part.skipped" \
  "$model" "scp:$part.scp" "$part.ctm"
check_skipped "$data/utt2num_frames" "$part.skipped" "$dir/skipped.txt"
merge_jobs "$ctm" "$part.ctm"
if "$transcripts"; then merge_jobs "$dir/words.ctm" "$part.words"; fi
rm -r "$dir/.work"
