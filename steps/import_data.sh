#!/usr/bin/env bash
# Make the data directory DATA from another, or from a folder of recordings, cut at their pauses.
#
# Usage: steps/import_data.sh [options] SOURCE DATA
#  e.g.: steps/import_data.sh --nj 8 --speakers folder recordings exp/data/target
. "$(dirname "$0")/lib/common.sh"
parse_options "channel tier speakers exclude_speakers min_speech=least_speech" "source data" "$@"

source=$(absolute "$source") data=$(absolute "$data") jobs=$nj files=()
if [ ! -e "$source/wav.scp" ]; then
  launch --mem 1G "$nj" "$data/log/speech" \
    hsm-find-speech --job "{job}" "$nj" --channel "$channel" "$source" "$data/log/speech.{job}.json"
  job_files "--speech=$data/log/speech.{job}.json"
fi
options_for tier speakers exclude_speakers min_speech
hsm-import-data "${options[@]}" ${files[@]+"${files[@]}"} "$source" "$data"
