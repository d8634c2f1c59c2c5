#!/usr/bin/env bash
# Find the units on a subset of DATA, from a random start: DIR/final.mdl. If the prior has a
# network, it is then adapted to them, in rounds with one more iteration between each two.
# Run again, it goes on from the last finished iteration.
#
# Usage: steps/find_units.sh [--nj N] [--cmd CMD] [--prior FILE] [--minutes M] [--iterations N]
#            [--merge-threshold X] [--units N] [--adaptations N] [--seed N] [--steps N]
#            [--samples N] [--device D] DATA DIR [-- options for hsm-init-units]
#  e.g.: steps/find_units.sh --prior exp/prior.mdl exp/data/target exp/search -- --max-units 80
. "$(dirname "$0")/lib/common.sh"

nj=1
prior=
minutes=45
iterations=11
merge_threshold=0
units=
adaptations=0
seed=0
steps=15
samples=0
device=cpu
option_names="nj cmd prior minutes iterations merge_threshold units adaptations seed steps samples device"
parse_options_then_rest 2 2 "$@"
data=${arguments[0]}
dir=${arguments[1]}

make_feats() { [ -f "$1/feats.scp" ] || step make_feats --minutes "$minutes" --network "$2" "$data" "$1"; }
train() {
  step train --iterations "$2" --steps "$steps" --samples "$samples" --seed "$seed" \
    --device "$device" "$1/data" "$1"
}

network=
if [ -n "$prior" ] && hsm-describe-model "$prior" | grep -x front_end=network >/dev/null; then
  network=$prior
else
  adaptations=0
fi
merging=()
if [ -n "$units" ] || [[ $merge_threshold == *[1-9]* ]]; then
  for percent in 50 70 90; do merging+=(--merge-at "$((1 + iterations * percent / 100))"); done
fi

start_server
round=$dir/0
make_feats "$round/data" "$network"
[ -f "$round/0.mdl" ] || short_job "$round/log/init" hsm-init-units \
  ${prior:+--prior "$prior"} ${units:+--units "$units"} \
  ${merging[@]+"${merging[@]}"} --merge-threshold "$merge_threshold" --seed "$seed" \
  ${rest[@]+"${rest[@]}"} "scp:$round/data/feats.scp" "$round/0.mdl"
train "$round" "$iterations"
model=$round/final.mdl
logs=("$round/elbo.txt")

for ((number = 1; number <= adaptations; number++)); do
  subset=$round/data round=$dir/$number
  if [ ! -f "$round/0.mdl" ]; then
    say "adapting the front end, round $number of $adaptations"
    short_job "$round/log/adapt" hsm-adapt-network --seed "$seed" --device "$device" \
      "$model" "scp:$subset/feats.scp" "scp:$subset/cmvn.scp" "scp:$subset/mfcc.scp" "$round/0.mdl"
  fi
  model=$round/0.mdl
  [ "$number" -lt "$adaptations" ] || break
  make_feats "$round/data" "$model"
  train "$round" 1
  model=$round/final.mdl
  logs+=("$round/elbo.txt")
done
cat -- "${logs[@]}" | write_file "$dir/elbo.txt"
write_file "$dir/final.mdl" <"$model"
