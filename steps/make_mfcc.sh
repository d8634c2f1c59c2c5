#!/usr/bin/env bash
# Compute a data directory's MFCCs, or a model's frames, and how to normalise them: DATA/mfcc.scp and DATA/cmvn.scp.
#
# Usage: steps/make_mfcc.sh [options] DATA
#  e.g.: steps/make_mfcc.sh --nj 8 exp/data/target
. "$(dirname "$0")/lib/common.sh"
parse_options "mel_bins normalise channel front_end_of encoder wide device" data "$@"

data=$(absolute "$data") tool=(hsm-compute-mfcc --num-ceps "$mel_bins" --num-mel-bins "$mel_bins")
[ -z "$front_end_of" ] || tool=(hsm-compute-frames --encoder "$encoder" --wide "$wide" --device "$device" "$front_end_of")
[ -n "$encoder" ] || device=cpu
rm -f "$data/cmvn.scp"
compute_frames 2G "$data" "$data" mfcc "${tool[@]}"
by=(--front-end-of "$front_end_of")
[ "$normalise" = utterance ] && [ -z "$front_end_of" ] || by+=(--utt2spk "$data/utt2spk")
launch --mem "$(memory_for "$data/mfcc.scp" 4000)" 1 "$data/log/cmvn" \
  hsm-compute-cmvn "${by[@]}" "scp:$data/mfcc.scp" "ark,scp:$data/mfcc/cmvn.ark,$data/cmvn.scp"
