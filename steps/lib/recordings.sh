# shellcheck shell=bash disable=SC2034  # the calling script shares these variables
# The jobs that read a user's recordings, and those that write annotations for them.

# find_speech SOURCE DATA: for a folder of recordings, sets $files to the options that give its pauses.
find_speech() {
  local parts jobs=$nj
  parts=$(absolute "$2")/log/speech files=()
  [ -d "$1" ] && [ ! -e "$1/wav.scp" ] && [ ! -e "$1/feats.scp" ] || return 0
  launch --mem 1G "$nj" "$parts" hsm-find-speech --job "{job}" "$nj" --channel "$channel" \
    --known "$(absolute "$2")/surveys.json" "$(absolute "$1")" "$parts.{job}.json"
  job_files "--speech=$parts.{job}.json"
}

_checksums() { (cd "$1" && find . -type f ! -name .DS_Store -exec cksum {} + | LC_ALL=C sort); }

# export_annotations OUT CTM tool arguments...: runs the tool for OUT/textgrid and OUT/eaf.
export_annotations() {
  local out kind folder record number
  out=$(absolute "$1")
  rm -rf "$out"/{textgrid,eaf}.partial && mkdir -p "$out"/{textgrid,eaf}.partial
  launch --mem "$(memory_for "$2" 400)" "$nj" "$out/export/log/export" \
    "${@:3}" --job "{job}" "$nj" "$out"/{textgrid,eaf}.partial || { rm -rf "$out"/{textgrid,eaf}.partial && exit 1; }
  for kind in textgrid eaf; do
    folder=$out/$kind record=$out/export/$kind.cksum
    if [ -d "$folder" ] && ! _checksums "$folder" | cmp -s - "$record"; then
      for ((number = 1; ; number++)); do [ -e "$folder.edited.$number" ] || break; done
      mv "$folder" "$folder.edited.$number"
      say "$folder had been edited, and is kept as $folder.edited.$number"
    fi
    rm -rf "$folder"
    _checksums "$folder.partial" | write_file "$record"
    mv "$folder.partial" "$folder"
  done
}
