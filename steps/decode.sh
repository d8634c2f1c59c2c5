#!/usr/bin/env bash
# Decode DATA/feats.scp into one CTM file, working in DIR.
# With --transcripts true, align DATA/text instead.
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

require_file "$data/feats.scp" "run steps/make_feats.sh first"
graph=()
if [ "$transcripts" = true ]; then graph=(--text "$data/text" --lexicon "$data/lexicon.txt"); fi
split=$dir/split
rm -rf "$split"
nj=$(hsm-split-feats "$data/feats.scp" "$data/utt2num_frames" "$nj" "$split")

launch --mem 1G "$nj" "$dir/log/decode" \
  hsm-decode ${graph[@]+"${graph[@]}"} --skipped "$split/{job}.skipped" \
  "$model" "scp:$split/{job}.scp" "$split/{job}.ctm"

job_files "$nj" "$split/{job}.skipped"
hsm-check-skipped "$data/utt2num_frames" "${files[@]}" "$dir/skipped.txt"
job_files "$nj" "$split/{job}.ctm"
merge_tables "$ctm" "${files[@]}"
rm -r "$split"
