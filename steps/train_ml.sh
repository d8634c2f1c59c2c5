#!/usr/bin/env bash
# Train a recogniser on transcribed DATA by maximum likelihood, transitions included: DIR/final.mdl.
# Its Gaussians grow in rounds to the total, if the speech supports so many.
# Run again, it goes on from the last finished iteration.
#
# Usage: steps/train_ml.sh [--nj N] [--cmd CMD] [--gaussians TOTAL] [--iterations N] [--lexicon FILE]
#            [--boundaries FILE [--tier NAME] [--phone-map FILE]] DATA DIR
#  e.g.: steps/train_ml.sh --nj 8 --gaussians 2000 exp/data/train exp/ml/train
. "$(dirname "$0")/lib/common.sh"

nj=1
gaussians=1000
iterations=32
lexicon=
boundaries=
tier=
phone_map=
option_names="nj cmd gaussians iterations lexicon boundaries tier phone_map"
parse_options 2 2 "$@"
data=${arguments[0]}
dir=${arguments[1]}
require_values '[1-9][0-9]{0,4}' "a positive whole number" gaussians iterations

# train ROUND ITERATIONS SUBSET-ITERATIONS
train() {
  step train --transcripts true --iterations "$2" --subset-iterations "$3" \
    --subset-minutes "$(minutes_for_few_gaussians "$data")" "$data" "$dir/$1"
}
eighth=$(((iterations + 7) / 8))

start_server
hsm-init-monophones --durations learned ${boundaries:+--boundaries "$boundaries"} \
  ${tier:+--tier "$tier"} ${phone_map:+--phone-map "$phone_map"} \
  "${lexicon:-$data/lexicon.txt}" "scp:$data/feats.scp" "$dir/0/0.mdl"
train 0 "$((2 * eighth))" "$iterations"
round=0
for percent in 20 35 60 100; do
  [ "$round" -eq 0 ] || train "$round" "$eighth" "$iterations"
  hsm-split-gaussians --total "$(((gaussians * percent + 99) / 100))" \
    "$dir/$round/final.mdl" "$dir/$((round + 1))/0.mdl"
  round=$((round + 1))
done
train "$round" "$((3 * eighth))" "$eighth"
write_file "$dir/final.mdl" <"$dir/$round/final.mdl"
