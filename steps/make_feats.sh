#!/usr/bin/env bash
# Make the features that models read, from the results of make_mfcc.sh: DATA/feats.scp.
# With OUT they go there instead, beside the tables that training needs. If DATA has only
# features that were made elsewhere, OUT lists those.
#
# Usage: steps/make_feats.sh [options] DATA [OUT]
#  e.g.: steps/make_feats.sh --network exp/prior.mdl exp/data/target
. "$(dirname "$0")/lib/common.sh"
parse_options "network=front_end_of minutes=take_minutes" "data out?" "$@"

out=$(absolute "${out:-$data}") && work=$out/.work
tables=(cmvn mfcc)
[ -f "$data/cmvn.scp" ] || [ ! -f "$data/feats.scp" ] || [ "$out" -ef "$data" ] || tables=(feats)
require_file "$data/${tables[0]}.scp" "run steps/make_mfcc.sh first"
rm -f "$out"/feats.{scp,[0-9]*.ark,[0-9]*.ark.json}
mkdir -p "$out"
for table in utt2num_frames frame_shift text lexicon.txt; do
  [ "$out" -ef "$data" ] || [ ! -f "$data/$table" ] || write_file "$out/$table" <"$data/$table"
done
for table in "${tables[@]}"; do
  jobs=$(here hsm-split-feats --minutes "$minutes" "$data/$table.scp" "$data/utt2num_frames" "$nj" "$work/$table")
  [ "$out" -ef "$data" ] || merge_jobs "$out/$table.scp" "$work/$table/{job}.scp"
done
if [ ! -f "$out/feats.scp" ]; then
  launch --mem 1G "$jobs" "$out/log/feats" hsm-make-feats --network "$network" \
    "scp:$work/"{cmvn,mfcc}"/{job}.scp" "ark,scp:$out/feats.{job}.ark,$work/{job}.scp"
  merge_jobs "$out/feats.scp" "$work/{job}.scp"
fi
rm -r "$work"
