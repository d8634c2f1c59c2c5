#!/usr/bin/env bash
# Compute a layer of a pretrained wav2vec 2.0, HuBERT, WavLM or Whisper model over DATA: OUT/feats.scp.
# OUT then serves as the data directory of train.sh and decode.sh.
#
# Usage: steps/make_layer.sh [options] MODEL-NAME-OR-FOLDER DATA OUT
#  e.g.: steps/make_layer.sh --layer 6 facebook/wav2vec2-base-960h exp/data/target exp/layer6
. "$(dirname "$0")/lib/common.sh"
parse_options "layer device channel" "name data out" "$@"

compute_frames 4G "$data" "$(absolute "$out")" feats hsm-compute-layer --layer "$layer" --device "$device" "$name"
