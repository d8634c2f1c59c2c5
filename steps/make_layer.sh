#!/usr/bin/env bash
# Compute a layer of a pretrained wav2vec 2.0, HuBERT or WavLM model over DATA: OUT/feats.scp.
# OUT then serves as the data directory of train.sh and decode.sh.
#
# Usage: steps/make_layer.sh [--nj N] [--cmd CMD] [--layer N] [--device D] [--channel N]
#                            MODEL-NAME-OR-FOLDER DATA OUT
#  e.g.: steps/make_layer.sh --layer 6 facebook/wav2vec2-base-960h exp/data/target exp/layer6
. "$(dirname "$0")/lib/common.sh"
. "$HSM_ROOT/steps/lib/features.sh"

nj=1
layer=6
device=cpu
channel=
option_names="nj cmd layer device channel"
parse_options 3 3 "$@"

needs="--mem 4G"
[ "$device" = cpu ] || needs="$needs --gpu 1"
compute_features "${arguments[1]}" "$(absolute "${arguments[2]}")" feats "$needs" \
  hsm-compute-layer --layer "$layer" --device "$device" ${channel:+--channel "$channel"} "${arguments[0]}"
