#!/usr/bin/env bash
# Find the units on a subset of DATA, from a random start: DIR/final.mdl. A prior's network is
# then adapted to them, in rounds with an iteration between. Without --prior, it is the plain HMM.
#
# Usage: steps/find_units.sh [options] DATA DIR [-- options for hsm-init-units]
#  e.g.: steps/find_units.sh --prior exp/prior.mdl --max-units 80 exp/data/target exp/search
. "$(dirname "$0")/lib/common.sh"
start="prior front_end_of max_units units merge_threshold acoustic_scale durations decays finetune seed
  states gaussians silence_states silence_gaussians"
parse_options "minutes=subset_minutes iterations=subset_iterations adaptations steps samples device $start" \
  "data dir rest" "$@"

make_feats() { [ -f "$round/data/feats.scp" ] || step make_feats --minutes "$minutes" --network "$1" "$data" "$round/data"; }
train() {
  step train --iterations "$@" "$round/data" "$round"
  model=$round/final.mdl logs+=("$round/elbo.txt")
}

start_server
round=$dir/0 logs=()
make_feats "${prior:-$front_end_of}"
# shellcheck disable=SC2086  # a list of names
options_for $start
[ -f "$round/0.mdl" ] || short_job "$round/log/init" hsm-init-units "${options[@]}" \
  --subset-iterations "$iterations" ${rest[@]+"${rest[@]}"} "scp:$round/data/feats.scp" "$round/0.mdl"
# While the units are still rough, a part of the speech tells as much.
train "$iterations" --subset-iterations "$((iterations * 2 / 5))" --subset-minutes 15

[ -f "$round/data/cmvn.scp" ] && grep -q '"network":' "$round/data/feats.1.ark.json" 2>/dev/null || adaptations=0
for ((number = 1; number <= adaptations; number++)); do
  subset=$round/data round=$dir/$number
  say "adapting the front end, round $number of $adaptations"
  [ -f "$round/0.mdl" ] || short_job "$round/log/adapt" hsm-adapt-network --seed "$seed" \
    --device "$device" "$model" "scp:$subset/"{feats,cmvn,mfcc}.scp "$round/0.mdl"
  model=$round/0.mdl
  [ "$number" -lt "$adaptations" ] || break
  make_feats "$model"
  train 1
done
cat -- "${logs[@]}" | write_file "$dir/elbo.txt"
write_file "$dir/final.mdl" <"$model"
