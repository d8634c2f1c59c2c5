#!/usr/bin/env bash
# Train a network on at most 20 hours of DATA, aligned by MONOPHONES: DIR/network or DIR/hybrid.mdl.
#
# Usage: steps/train_network.sh [options] MONOPHONES DATA DIR
#  e.g.: steps/train_network.sh exp/monophones/final.mdl exp/data/sources exp/front_end
. "$(dirname "$0")/lib/common.sh"
parse_options "epochs=network_epochs device hybrid start seed" "monophones data dir" "$@"

work=$dir/.work out=("$dir/network")
if "$hybrid"; then out=(--hybrid "$dir/hybrid.mdl"); fi
nj=1 split_features "$data" "$work" 1200
hsm-split-feats "$data/mfcc.scp" "$data/utt2num_frames" 1 "$work/all" >/dev/null
awk 'NR == FNR { listed[$1]; next } $1 in listed' "$work/1.scp" "$work/all/1.scp" >"$work/mfcc.scp"
options_for epochs device start seed
launch --mem 8G --gpu "$(gpus)" 1 "$dir/log/network" hsm-train-network "${options[@]}" "$monophones" \
  "$data/text" "$data/lexicon.txt" "scp:$work/1.scp" "scp:$data/cmvn.scp" "scp:$work/mfcc.scp" "${out[@]}"
rm -r "$work"
