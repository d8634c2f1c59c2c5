#!/usr/bin/env bash
# Bring a finished run up to date with its recordings: analyse the new ones, and forget those gone.
#
# Usage: steps/grow.sh [options] SOURCE EXP
#  e.g.: steps/grow.sh --exclude-speakers Ann recordings exp
. "$(dirname "$0")/lib/common.sh"
parse_options "channel tier speakers exclude_speakers encoder device" "source exp" "$@"

exp=$(absolute "$exp") && data=$exp/data/target model=$exp/final.mdl
add() { merge_tables "$1" "$1" "$2"; }

step import_data "$source" "$data"
new=$(hsm-select-new "$exp")
if [ -n "$new" ]; then
  say "analysing $(wc -l <"$new/wav.scp" | tr -d ' ') new or changed recording(s)"
  step make_mfcc --front-end-of "$model" "$new"
  for table in mfcc.scp utt2num_frames skipped.txt; do add {"$data","$new"}/"$table"; done
  # A voice is normalised by all that it has said.
  launch --mem "$(memory_for "$data/mfcc.scp" 4000)" 1 "$new/log/cmvn" hsm-compute-cmvn --front-end-of "$model" \
    --utt2spk "$data/utt2spk" "scp:$data/mfcc.scp" "ark,scp:$new/mfcc/cmvn.ark,$data/cmvn.scp"
  awk 'NR == FNR { listed[$1]; next } $1 in listed' "$new/mfcc.scp" "$data/cmvn.scp" | write_file "$new/cmvn.scp"
  step make_feats --network "$model" "$new"
  step decode --names false "$model" "$new" "$new" "$new/utterances.ctm"
  add {"$data","$new"}/feats.scp
  for table in utterances.ctm skipped.txt; do add {"$exp/decode","$new"}/"$table"; done
  rm "$new/utterances.ctm"
fi
write_file "$data/analysed" <"$data/stamps"
