#!/usr/bin/env bash
# Compute a data directory's MFCCs and how to normalise them: DATA/mfcc.scp and DATA/cmvn.scp.
#
# Usage: steps/make_mfcc.sh [--nj N] [--cmd CMD] [--mel-bins N] [--normalise speaker|utterance]
#                           [--channel N] DATA
#  e.g.: steps/make_mfcc.sh --nj 8 exp/data/target
. "$(dirname "$0")/lib/common.sh"
. "$HSM_ROOT/steps/lib/features.sh"

nj=1
mel_bins=23
normalise=speaker
channel=
option_names="nj cmd mel_bins normalise channel"
parse_options 1 1 "$@"
data=$(absolute "${arguments[0]}")
dir=$data/mfcc

require_values '[1-9][0-9]{0,5}' "a positive whole number" nj mel_bins
case $normalise in
  speaker) by=(--utt2spk "$data/utt2spk") ;;
  utterance) by=() ;;
  *) die "--normalise is speaker or utterance, not \"$normalise\"" ;;
esac
rm -f "$data/cmvn.scp"
compute_features "$data" "$data" mfcc "--mem 1G" \
  hsm-compute-mfcc --num-ceps "$mel_bins" --num-mel-bins "$mel_bins" ${channel:+--channel "$channel"}
launch --mem "$(memory_for "$data/mfcc.scp" 4000)" 1 "$data/log/cmvn" \
  hsm-compute-cmvn ${by[@]+"${by[@]}"} "scp:$data/mfcc.scp" "ark,scp:$dir/cmvn.ark,$data/cmvn.scp"
