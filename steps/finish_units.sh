#!/usr/bin/env bash
# Make NEW-MODEL, with MODEL's units numbered u1 to uN. With --prior, they get IPA hints too.
#
# Usage: steps/finish_units.sh [options] MODEL DATA DIR NEW-MODEL
#  e.g.: steps/finish_units.sh --prior light exp/units/final.mdl exp/data/target exp/units exp/final.mdl
. "$(dirname "$0")/lib/common.sh"
parse_options "prior ipa_map groups minutes=subset_minutes" "model data dir new" "$@"

start_server
if [ -n "$prior" ]; then
  step add_hints "$prior" "$model" "$data" "$dir" "$dir/hinted.mdl"
  model=$dir/hinted.mdl
fi
nj=1 split_features "$data" "$dir/.work" "$minutes"
short_job "$dir/log/number" hsm-number-units "$model" "scp:$dir/.work/1.scp" "$new"
rm -rf "$dir/.work" "$dir/hinted.mdl"
