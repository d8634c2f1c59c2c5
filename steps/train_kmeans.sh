#!/usr/bin/env bash
# Cluster a sample of the frames of DATA/feats.scp: DIR/final.mdl.
#
# Usage: steps/train_kmeans.sh [options] DATA DIR
#  e.g.: steps/train_kmeans.sh --centroids 100 exp/data/target exp/units
. "$(dirname "$0")/lib/common.sh"
parse_options "centroids switch_cost front_end_of seed" "data dir" "$@"

options_for centroids switch_cost front_end_of seed
launch --mem 4G 1 "$dir/log/kmeans" hsm-train-kmeans "${options[@]}" "scp:$data/feats.scp" "$dir/final.mdl"
