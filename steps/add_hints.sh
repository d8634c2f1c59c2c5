#!/usr/bin/env bash
# Copy MODEL to NEW-MODEL with IPA hints for its units, from a sample of DATA/feats.scp.
#
# Usage: steps/add_hints.sh [options] PRIOR MODEL DATA DIR NEW-MODEL
#  e.g.: steps/add_hints.sh exp/prior.mdl exp/units/final.mdl exp/data/target exp/units exp/final.mdl
. "$(dirname "$0")/lib/common.sh"
parse_options "ipa_map groups" "prior model data dir new" "$@"

nj=1 split_features "$data" "$dir/.work" 15
short_job "$dir/log/hints" hsm-add-hints --ipa-map "$ipa_map" --groups "$groups" \
  "$prior" "$model" "scp:$dir/.work/1.scp" "$new"
rm -r "$dir/.work"
