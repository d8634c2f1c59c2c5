#!/usr/bin/env bash
# Make the data directory DATA from another, or from a folder of recordings, cut at their pauses.
#
# Usage: steps/import_data.sh [options] SOURCE DATA
#  e.g.: steps/import_data.sh --nj 8 --speakers folder recordings exp/data/target
. "$(dirname "$0")/lib/common.sh"
parse_options "channel tier speakers exclude_speakers min_speech=least_speech" "source data" "$@"

find_speech "$source" "$data"
options_for tier speakers exclude_speakers min_speech
here hsm-import-data "${options[@]}" ${files[@]+"${files[@]}"} "$source" "$data"
