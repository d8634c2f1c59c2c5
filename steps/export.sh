#!/usr/bin/env bash
# Write OUT/textgrid and OUT/eaf, with a file for each recording, from the units of utterances.
# An earlier folder in which anything has been saved since is kept, as OUT/eaf.edited.1 and so on.
#
# Usage: steps/export.sh [options] MODEL DATA CTM OUT
#  e.g.: steps/export.sh exp/final.mdl exp/data/target exp/decode/utterances.ctm exp
. "$(dirname "$0")/lib/common.sh"
parse_options words "model data ctm out" "$@"

out=$(absolute "$out")
checksums() { (cd "$1" && find . -type f ! -name .DS_Store -exec cksum {} + | LC_ALL=C sort); }
trap 'rm -rf "$out"/{textgrid,eaf}.partial' EXIT
rm -rf "$out"/{textgrid,eaf}.partial
launch --mem "$(memory_for "$ctm" 400)" "$nj" "$out/export/log/export" hsm-export-annotations \
  --job "{job}" "$nj" --words "$words" "$model" "$data" "$ctm" "$out"/{textgrid,eaf}.partial

for kind in textgrid eaf; do
  folder=$out/$kind record=$out/export/$kind.cksum
  if [ -d "$folder" ] && ! checksums "$folder" | cmp -s - "$record"; then
    for ((number = 1; ; number++)); do [ -e "$folder.edited.$number" ] || break; done
    mv "$folder" "$folder.edited.$number"
    say "$folder had been edited, and is kept as $folder.edited.$number"
  fi
  rm -rf "$folder"
  checksums "$folder.partial" | write_file "$record"
  mv "$folder.partial" "$folder"
done
