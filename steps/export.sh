#!/usr/bin/env bash
# Write OUT/textgrid and OUT/eaf, with a file for each recording, from the units of utterances.
# An earlier folder in which anything has been saved since is kept, as OUT/eaf.edited.1 and so on.
#
# Usage: steps/export.sh [options] MODEL DATA CTM OUT
#  e.g.: steps/export.sh exp/final.mdl exp/data/target exp/decode/utterances.ctm exp
. "$(dirname "$0")/lib/common.sh"
parse_options words "model data ctm out" "$@"

export_annotations "$out" "$ctm" hsm-export-annotations --words "$words" "$model" "$data" "$ctm"
