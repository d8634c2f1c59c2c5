#!/usr/bin/env bash
# Train the pretrained encoder's head on DATA, aligned by MONOPHONES: DIR/network.
#
# Usage: steps/train_encoder.sh [options] MONOPHONES DATA DIR
#  e.g.: steps/train_encoder.sh --noises data/noises exp/monophones/final.mdl exp/data/sources exp/front_end
. "$(dirname "$0")/lib/common.sh"
parse_options "epochs=network_epochs encoder encoder_layer noises device seed" "monophones data dir" "$@"

options_for epochs encoder encoder_layer noises device seed
launch --mem 8G --gpu "$(gpus)" 1 "$dir/log/network" \
  hsm-train-encoder "${options[@]}" "$monophones" "$data" "$dir/network"
