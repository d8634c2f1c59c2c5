#!/usr/bin/env bash
# Compute a data directory's MFCCs and how to normalise them: DATA/mfcc.scp and DATA/cmvn.scp.
#
# Usage: steps/make_mfcc.sh [--nj N] [--cmd CMD] [--mel-bins N] [--normalise speaker|utterance]
#                           [--channel N] DATA
#  e.g.: steps/make_mfcc.sh --nj 8 exp/data/target
. "$(dirname "$0")/lib/common.sh"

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
require_file "$data/utt2spk" "make a complete data directory with hsm-import-data"
rm -rf "$dir" "$data/mfcc.scp" "$data/cmvn.scp"
nj=$(hsm-split-data "$data" "$nj" "$dir")

launch --mem 1G "$nj" "$data/log/mfcc" \
  hsm-compute-mfcc --num-ceps "$mel_bins" --num-mel-bins "$mel_bins" ${channel:+--channel "$channel"} \
  --utt2num-frames "$dir/{job}/utt2num_frames" --skipped "$dir/{job}/skipped" \
  "$dir/{job}" "ark,scp:$dir/{job}/mfcc.ark,$dir/{job}/mfcc.scp"

job_files "$nj" "$dir/{job}/skipped"
hsm-check-skipped "$data/utt2spk" "${files[@]}" "$data/skipped.txt"
job_files "$nj" "$dir/{job}/utt2num_frames"
merge_tables "$data/utt2num_frames" "${files[@]}"
job_files "$nj" "$dir/{job}/mfcc.scp"
merge_tables "$data/mfcc.scp" "${files[@]}"

launch --mem 4G 1 "$data/log/cmvn" \
  hsm-compute-cmvn ${by[@]+"${by[@]}"} "scp:$data/mfcc.scp" "ark,scp:$dir/cmvn.ark,$data/cmvn.scp"
