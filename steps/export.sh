#!/usr/bin/env bash
# Write OUT/textgrid and OUT/eaf, with a file for each recording, from the units of utterances.
# An earlier folder in which anything has been saved since is kept, as OUT/eaf.edited.1 and so on.
#
# Usage: steps/export.sh [--nj N] [--cmd CMD] [--words CTM] MODEL DATA CTM OUT
#  e.g.: steps/export.sh exp/final.mdl exp/data/target exp/decode/utterances.ctm exp
. "$(dirname "$0")/lib/common.sh"

nj=1
words=
option_names="nj cmd words"
parse_options 4 4 "$@"
out=$(absolute "${arguments[3]}")

# A listing that changes when a file is added, or saved with other contents.
checksums() { (cd "$1" && find . -type f ! -name '.*' -exec cksum {} + | LC_ALL=C sort); }

clear_partial() { rm -rf "$out/textgrid.partial" "$out/eaf.partial"; }
trap clear_partial EXIT
clear_partial
launch --mem "$(memory_for "${arguments[2]}" 400)" "$nj" "$out/export/log/export" \
  hsm-export-annotations --job "{job}" "$nj" \
  ${words:+--words "$words"} "${arguments[0]}" "${arguments[1]}" "${arguments[2]}" \
  "$out/textgrid.partial" "$out/eaf.partial"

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
