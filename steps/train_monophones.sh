#!/usr/bin/env bash
# Train monophones on transcribed DATA from a flat start, splitting them twice: DIR/final.mdl.
#
# Usage: steps/train_monophones.sh [options] DATA DIR
#  e.g.: steps/train_monophones.sh --nj 8 exp/data/sources exp/monophones
. "$(dirname "$0")/lib/common.sh"
parse_options "iterations=monophone_iterations states gaussians silence_states silence_gaussians" "data dir" "$@"

start_server
quarter=$(((iterations + 3) / 4))
hsm-init-monophones --durations fixed --states "$states" --silence-states "$silence_states" \
  "$data/lexicon.txt" "scp:$data/feats.scp" "$dir/single/0.mdl"
train_transcribed "$data" "$dir/single" "$((iterations / 2))" "$iterations"
hsm-split-gaussians --gaussians "$(((gaussians + 1) / 2))" \
  --silence-gaussians "$(((silence_gaussians + 1) / 2))" "$dir/single/final.mdl" "$dir/half/0.mdl"
train_transcribed "$data" "$dir/half" "$quarter" "$quarter"
hsm-split-gaussians --gaussians "$gaussians" --silence-gaussians "$silence_gaussians" \
  "$dir/half/final.mdl" "$dir/full/0.mdl"
train_transcribed "$data" "$dir/full" "$quarter" 0
write_file "$dir/final.mdl" <"$dir/full/final.mdl"
