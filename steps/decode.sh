#!/usr/bin/env bash
# Decode DATA/feats.scp into one CTM file, working in DIR.
# With --transcripts true, align DATA/text instead, and write its words to DIR/words.ctm too.
#
# Usage: steps/decode.sh [--nj N] [--cmd CMD] [--transcripts true|false] MODEL DATA DIR CTM
#  e.g.: steps/decode.sh --nj 8 exp/final.mdl exp/data/target exp/decode exp/units.ctm
. "$(dirname "$0")/lib/common.sh"

nj=1
transcripts=false
option_names="nj cmd transcripts"
parse_options 4 4 "$@"
model=${arguments[0]}
data=${arguments[1]}
dir=${arguments[2]}
ctm=${arguments[3]}

graph_options "$data"
split=$dir/split
split_features "$data" "$split"
[ "$transcripts" = false ] || graph+=(--words "$split/{job}.words")

launch --mem 1G "$jobs" "$dir/log/decode" \
  hsm-decode ${graph[@]+"${graph[@]}"} --skipped "$split/{job}.skipped" \
  "$model" "scp:$split/{job}.scp" "$split/{job}.ctm"

job_files "$jobs" "$split/{job}.skipped"
hsm-check-skipped "$data/utt2num_frames" "${files[@]}" "$dir/skipped.txt"
job_files "$jobs" "$split/{job}.ctm"
merge_tables "$ctm" "${files[@]}"
if [ "$transcripts" = true ]; then
  job_files "$jobs" "$split/{job}.words"
  merge_tables "$dir/words.ctm" "${files[@]}"
fi
rm -r "$split"
