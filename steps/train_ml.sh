#!/usr/bin/env bash
# Train a recogniser on transcribed DATA by maximum likelihood, transitions included: DIR/final.mdl.
# Its Gaussians grow in rounds to the total, if the speech supports so many.
#
# Usage: steps/train_ml.sh [options] DATA DIR
#  e.g.: steps/train_ml.sh --nj 8 --gaussians 2000 exp/data/train exp/ml/train
. "$(dirname "$0")/lib/common.sh"
parse_options "gaussians=total_gaussians iterations=ml_iterations lexicon boundaries tier=ref_tier phone_map" \
  "data dir" "$@"

start_server
options_for boundaries tier phone_map
hsm-init-monophones "${options[@]}" "${lexicon:-$data/lexicon.txt}" "scp:$data/feats.scp" "$dir/0/0.mdl"
eighth=$(((iterations + 7) / 8)) round=0
for percent in 20 35 60 100; do
  train_transcribed "$data" "$dir/$round" "$((round ? eighth : 2 * eighth))" "$iterations"
  hsm-split-gaussians --total "$(((gaussians * percent + 99) / 100))" "$dir/$round/final.mdl" "$dir/$((round + 1))/0.mdl"
  round=$((round + 1))
done
train_transcribed "$data" "$dir/$round" "$((3 * eighth))" "$eighth"
write_file "$dir/final.mdl" <"$dir/$round/final.mdl"
