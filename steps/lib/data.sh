# shellcheck shell=bash disable=SC2034  # the callers use what these set
# What the steps do with data directories.

# Sets the array $graph to the options that follow data directory $1's transcripts, if $transcripts.
graph_options() {
  require_values 'true|false' "true or false" transcripts
  graph=()
  [ "${transcripts:-}" = false ] || graph=(--text "$1/text" --lexicon "$1/lexicon.txt")
}

# split_features DATA DIR [MINUTES]: shares DATA/feats.scp as DIR/1.scp and so on, and sets $jobs.
split_features() {
  require_file "$1/feats.scp" "run steps/make_feats.sh first"
  rm -rf "$2"
  jobs=$(hsm-split-feats ${3:+--minutes "$3"} "$1/feats.scp" "$1/utt2num_frames" "${nj:-1}" "$2")
}

# How many whole minutes data directory $1's features last.
minutes_of() {
  awk 'NR == FNR { listed[$1]; next } $1 in listed { frames += $2 } END { print int(frames / 6000) }' \
    "$1/feats.scp" "$1/utt2num_frames"
}

# Small mixtures need little of a data directory's speech: a third, or an hour if that is more.
minutes_for_few_gaussians() { minutes_of "$1" | awk '{ print $1 < 180 ? 60 : int($1 / 3) }'; }

# memory_for TABLE BYTES: the --mem of a job that holds so many bytes for each line of the table.
memory_for() {
  local lines=0
  [ ! -f "$1" ] || lines=$(wc -l <"$1")
  echo "$((2 + lines * $2 / 1000000000))G"
}

# Shows the start of each of these lists that exists and is not empty.
list_skipped() {
  local list
  for list in "$@"; do
    [ -s "$list" ] || continue
    say "skipped $(grep -c '' "$list"), listed in $list:"
    head -n 20 "$list" | sed 's/^/  /' >&2
  done
}

# place_units DATA CTM OUT: for a folder of recordings, times count from each one's start.
place_units() {
  if [ -f "$1/recordings.json" ]; then hsm-place-units "$@"; else write_file "$3" <"$2"; fi
}

# Sets the array $folders from the option named $1, whose value $2 lists data directories.
# Words are joined until they name one, so names may hold spaces.
split_folders() {
  local words word folder=''
  folders=()
  read -r -d '' -a words <<<"$2" || true
  for word in ${words[@]+"${words[@]}"}; do
    folder=${folder:+$folder }$word
    if [ -f "$folder/wav.scp" ]; then folders+=("$folder") && folder=''; fi
  done
  [ -z "$folder" ] || die "--$1: no data directory with a wav.scp at \"$folder\""
  [ "${#folders[@]}" -gt 0 ] || die "--$1 is empty"
}
