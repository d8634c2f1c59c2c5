#!/usr/bin/env bash
# Train the front end's network on transcribed DATA, aligned by MONOPHONES: DIR/network.
# With --hybrid true, make it a recogniser instead: DIR/hybrid.mdl.
# It holds its frames in memory, so it takes at most 20 hours, from all through DATA.
#
# Usage: steps/train_network.sh [--cmd CMD] [--epochs N] [--device D] [--hybrid true|false]
#            [--start NETWORK-OR-PRIOR] [--seed N] MONOPHONES DATA DIR
#  e.g.: steps/train_network.sh exp/monophones/final.mdl exp/data/sources exp/front_end
. "$(dirname "$0")/lib/common.sh"

epochs=5
device=cpu
hybrid=false
start=
seed=0
option_names="nj cmd epochs device hybrid start seed"
parse_options 3 3 "$@"
data=${arguments[1]}
dir=${arguments[2]}

out=("$dir/network")
[ "$hybrid" = false ] || out=(--hybrid "$dir/hybrid.mdl")
nj=1 split_features "$data" "$dir/feats" 1200
awk 'NR == FNR { listed[$1]; next } $1 in listed' "$dir/feats/1.scp" "$data/mfcc.scp" >"$dir/feats/mfcc.scp"
launch_torch 8G "$dir/log/network" hsm-train-network --epochs "$epochs" --device "$device" \
  ${start:+--start "$start"} --seed "$seed" "${arguments[0]}" "$data/text" "$data/lexicon.txt" \
  "scp:$dir/feats/1.scp" "scp:$data/cmvn.scp" "scp:$dir/feats/mfcc.scp" "${out[@]}"
rm -r "$dir/feats"
