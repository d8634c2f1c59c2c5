#!/usr/bin/env bash
# Write the units of VQ-wav2vec or ResDAVEnet-VQ for DATA's utterances, from its authors' checkpoint.
#
# Usage: steps/write_codes.sh [options] CHECKPOINT DATA CTM
#  e.g.: steps/write_codes.sh --layer 2 RDVQ_00100_01100 exp/data/target exp/codes/units.ctm
. "$(dirname "$0")/lib/common.sh"
parse_options "layer=code_layer device channel" "checkpoint data ctm" "$@"

dir=$(dirname "$ctm") && part="$dir/.work/{job}"
jobs=$(hsm-split-data "$data" "$nj" "$dir/.work")
options_for layer device channel
launch --mem 6G --gpu "$(gpus)" "$jobs" "$dir/log/codes" \
  hsm-write-codes "${options[@]}" --skipped "$part/skipped" "$checkpoint" "$part" "$part/ctm"
check_skipped "$data/utt2spk" "$part/skipped" "$dir/skipped.txt"
merge_jobs "$ctm" "$part/ctm"
rm -r "$dir/.work"
