#!/usr/bin/env bash
# Train monophones on transcribed DATA from a flat start, splitting their Gaussians twice.
# The result is DIR/final.mdl. Run again, it goes on from the last finished iteration.
#
# Usage: steps/train_monophones.sh [--nj N] [--cmd CMD] [--iterations N] [--states N]
#            [--gaussians N] [--silence-states N] [--silence-gaussians N] DATA DIR
#  e.g.: steps/train_monophones.sh --nj 8 exp/data/sources exp/monophones
. "$(dirname "$0")/lib/common.sh"

nj=1
iterations=16
states=3
gaussians=4
silence_states=5
silence_gaussians=10
option_names="nj cmd iterations states gaussians silence_states silence_gaussians"
parse_options 2 2 "$@"
data=${arguments[0]}
dir=${arguments[1]}

train() {
  step train --transcripts true --iterations "$2" --subset-iterations "$3" \
    --subset-minutes "$(minutes_for_few_gaussians "$data")" "$data" "$dir/$1"
}
quarter=$(((iterations + 3) / 4))

mkdir -p "$dir"
start_server
hsm-init-monophones --states "$states" --silence-states "$silence_states" \
  "$data/lexicon.txt" "scp:$data/feats.scp" "$dir/single/0.mdl"
train single "$((iterations / 2))" "$iterations"

hsm-split-gaussians --gaussians "$(((gaussians + 1) / 2))" \
  --silence-gaussians "$(((silence_gaussians + 1) / 2))" "$dir/single/final.mdl" "$dir/half/0.mdl"
train half "$quarter" "$quarter"

hsm-split-gaussians --gaussians "$gaussians" --silence-gaussians "$silence_gaussians" \
  "$dir/half/final.mdl" "$dir/full/0.mdl"
train full "$quarter" 0
write_file "$dir/final.mdl" <"$dir/full/final.mdl"
