#!/usr/bin/env bash
# Align DATA/text with DATA/feats.scp: DIR/phones.ctm, DIR/words.ctm, DIR/textgrid and DIR/eaf.
#
# Usage: steps/align.sh [options] MODEL DATA DIR
#  e.g.: steps/align.sh exp/ml/final.mdl exp/data/all exp/align
. "$(dirname "$0")/lib/common.sh"
parse_options "" "model data dir" "$@"

step decode --transcripts true "$model" "$data" "$dir" "$dir/phones.ctm"
step export --words "$dir/words.ctm" "$model" "$data" "$dir/phones.ctm" "$dir"
