#!/usr/bin/env bash
# Make the features that models read, from the results of make_mfcc.sh: DATA/feats.scp.
# With OUT they go there instead, beside the tables that training needs; --minutes takes a subset.
#
# Usage: steps/make_feats.sh [--nj N] [--cmd CMD] [--network FILE] [--minutes M] DATA [OUT]
#  e.g.: steps/make_feats.sh --network exp/prior.mdl exp/data/target
. "$(dirname "$0")/lib/common.sh"

nj=1
network=
minutes=
option_names="nj cmd network minutes"
parse_options 1 2 "$@"
data=$(absolute "${arguments[0]}")
out=$(absolute "${arguments[1]:-$data}")
dir=$out/split

require_file "$data/cmvn.scp" "run steps/make_mfcc.sh first"
rm -rf "$dir" "$out"/feats.*
for table in cmvn mfcc; do
  jobs=$(hsm-split-feats ${minutes:+--minutes "$minutes"} \
    "$data/$table.scp" "$data/utt2num_frames" "$nj" "$dir/$table")
  job_files "$jobs" "$dir/$table/{job}.scp"
  [ "$out" -ef "$data" ] || merge_tables "$out/$table.scp" "${files[@]}"
done
for table in utt2num_frames text lexicon.txt; do
  [ "$out" -ef "$data" ] || [ ! -f "$data/$table" ] || write_file "$out/$table" <"$data/$table"
done

launch --mem 1G "$jobs" "$out/log/feats" \
  hsm-make-feats ${network:+--network "$network"} "scp:$dir/cmvn/{job}.scp" \
  "scp:$dir/mfcc/{job}.scp" "ark,scp:$out/feats.{job}.ark,$dir/{job}.scp"

job_files "$jobs" "$dir/{job}.scp"
merge_tables "$out/feats.scp" "${files[@]}"
rm -r "$dir"
