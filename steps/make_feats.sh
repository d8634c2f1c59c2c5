#!/usr/bin/env bash
# Make the features that models read, from the results of make_mfcc.sh: DATA/feats.scp.
#
# Usage: steps/make_feats.sh [--nj N] [--cmd CMD] [--network FILE] DATA
#  e.g.: steps/make_feats.sh --network exp/prior.mdl exp/data/target
. "$(dirname "$0")/lib/common.sh"

nj=1
network=
option_names="nj cmd network"
parse_options 1 1 "$@"
data=$(absolute "${arguments[0]}")
dir=$data/split

require_file "$data/cmvn.scp" "run steps/make_mfcc.sh first"
rm -rf "$dir" "$data"/feats.*
hsm-split-feats "$data/cmvn.scp" "$data/utt2num_frames" "$nj" "$dir/cmvn" >/dev/null
nj=$(hsm-split-feats "$data/mfcc.scp" "$data/utt2num_frames" "$nj" "$dir/mfcc")

launch --mem 1G "$nj" "$data/log/feats" \
  hsm-make-feats ${network:+--network "$network"} "scp:$dir/cmvn/{job}.scp" \
  "scp:$dir/mfcc/{job}.scp" "ark,scp:$data/feats.{job}.ark,$dir/{job}.scp"

job_files "$nj" "$dir/{job}.scp"
merge_tables "$data/feats.scp" "${files[@]}"
rm -r "$dir"
