#!/usr/bin/env bash
# Train the front end's network on transcribed DATA, aligned by MONOPHONES: DIR/network.
# It holds its frames in memory, so it takes at most 20 hours, from all through DATA.
#
# Usage: steps/train_network.sh [--cmd CMD] [--epochs N] [--device D] MONOPHONES DATA DIR
#  e.g.: steps/train_network.sh exp/monophones/final.mdl exp/data/sources exp/front_end
. "$(dirname "$0")/lib/common.sh"

epochs=5
device=cpu
option_names="nj cmd epochs device"
parse_options 3 3 "$@"
data=${arguments[1]}
dir=${arguments[2]}

resources=(--mem 8G)
if [ "$device" != cpu ]; then resources+=(--gpu 1); fi
for table in feats mfcc; do
  hsm-split-feats --minutes 1200 "$data/$table.scp" "$data/utt2num_frames" 1 "$dir/$table" >/dev/null
done
launch "${resources[@]}" 1 "$dir/log/network" hsm-train-network --epochs "$epochs" --device "$device" \
  "${arguments[0]}" "$data/text" "$data/lexicon.txt" \
  "scp:$dir/feats/1.scp" "scp:$data/cmvn.scp" "scp:$dir/mfcc/1.scp" "$dir/network"
rm -r "$dir/feats" "$dir/mfcc"
