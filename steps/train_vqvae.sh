#!/usr/bin/env bash
# Train the VQ-VAE on at most 20 hours of DATA/feats.scp: DIR/final.mdl. Run again, it resumes.
#
# Usage: steps/train_vqvae.sh [options] DATA DIR
#  e.g.: steps/train_vqvae.sh --device cuda --width 256 exp/data/target exp/units
. "$(dirname "$0")/lib/common.sh"
parse_options "centroids front_end_of width=vqvae_width epochs=vqvae_epochs seed device" "data dir" "$@"

nj=1 split_features "$data" "$dir/.work" 1200
options_for centroids front_end_of width epochs seed device
launch --mem 8G --gpu "$(gpus)" 1 "$dir/log/vqvae" \
  hsm-train-vqvae "${options[@]}" "$data/utt2spk" "scp:$dir/.work/1.scp" "$dir/final.mdl"
rm -r "$dir/.work"
