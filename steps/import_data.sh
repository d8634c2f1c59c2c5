#!/usr/bin/env bash
# Make the data directory DATA from another, or from a folder of recordings, cut at their pauses.
#
# Usage: steps/import_data.sh [--nj N] [--cmd CMD] [--channel N] [--tier NAMES] [--speakers HOW]
#                             [--exclude-speakers NAMES] [--min-speech SECONDS] SOURCE DATA
#  e.g.: steps/import_data.sh --nj 8 --speakers folder recordings exp/data/target
. "$(dirname "$0")/lib/common.sh"

nj=1
channel=
tier=
speakers=auto
exclude_speakers=
min_speech=0
option_names="nj cmd channel tier speakers exclude_speakers min_speech"
parse_options 2 2 "$@"
source=$(absolute "${arguments[0]}")
data=$(absolute "${arguments[1]}")

options=(--tier "$tier" --speakers "$speakers" --exclude-speakers "$exclude_speakers")
if [ ! -e "$source/wav.scp" ]; then
  launch --mem 1G "$nj" "$data/log/speech" hsm-find-speech --job "{job}" "$nj" \
    ${channel:+--channel "$channel"} "$source" "$data/log/speech.{job}.json"
  job_files "$nj" "--speech=$data/log/speech.{job}.json"
  options+=("${files[@]}")
fi
hsm-import-data "${options[@]}" --min-speech "$min_speech" "$source" "$data"
