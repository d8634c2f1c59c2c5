#!/usr/bin/env bash
# Train the VQ-VAE on DATA/feats.scp: DIR/final.mdl. Run again, it goes on from the last epoch.
# It holds its frames in memory, so it takes at most 20 hours, from all through DATA.
#
# Usage: steps/train_vqvae.sh [--cmd CMD] [--centroids N] [--width N] [--epochs N] [--seed N]
#                             [--device D] DATA DIR
#  e.g.: steps/train_vqvae.sh --device cuda --width 256 exp/data/target exp/units
. "$(dirname "$0")/lib/common.sh"

centroids=
width=
epochs=
seed=0
device=cpu
option_names="nj cmd centroids width epochs seed device"
parse_options 2 2 "$@"
data=${arguments[0]}
dir=${arguments[1]}

nj=1 split_features "$data" "$dir/split" 1200
launch_torch 8G "$dir/log/vqvae" hsm-train-vqvae ${centroids:+--centroids "$centroids"} \
  ${width:+--width "$width"} ${epochs:+--epochs "$epochs"} --seed "$seed" --device "$device" \
  "$data/utt2spk" "scp:$dir/split/1.scp" "$dir/final.mdl"
rm -r "$dir/split"
