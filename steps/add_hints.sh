#!/usr/bin/env bash
# Copy MODEL to NEW-MODEL with IPA hints for its units, from a sample of DATA/feats.scp.
#
# Usage: steps/add_hints.sh [--cmd CMD] [--ipa-map FILE] PRIOR MODEL DATA DIR NEW-MODEL
#  e.g.: steps/add_hints.sh exp/prior.mdl exp/units/final.mdl exp/data/target exp/units exp/final.mdl
. "$(dirname "$0")/lib/common.sh"

ipa_map=
option_names="nj cmd ipa_map"
parse_options 5 5 "$@"
data=${arguments[2]}
dir=${arguments[3]}

hsm-split-feats --minutes 15 "$data/feats.scp" "$data/utt2num_frames" 1 "$dir/hints" >/dev/null
short_job "$dir/log/hints" hsm-add-hints ${ipa_map:+--ipa-map "$ipa_map"} \
  "${arguments[0]}" "${arguments[1]}" "scp:$dir/hints/1.scp" "${arguments[4]}"
rm -r "$dir/hints"
