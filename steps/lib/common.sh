# shellcheck shell=bash disable=SC2034  # the calling script shares these variables
# Every step sources this: the tools, the launcher, options and failure.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../path.sh"
[ -n "${cmd:-}" ] || . "$HSM_ROOT/cmd.sh"
export cmd
. "$HSM_ROOT/steps/lib/launch.sh"
. "$HSM_ROOT/steps/lib/server.sh"
. "$HSM_ROOT/steps/lib/recordings.sh"

on_terminal() { [ -t 2 ] && [ "${TERM:-}" != dumb ]; }
say() {
  if on_terminal; then printf '\r\033[K' >&2; fi # over any progress bar
  printf '%s\n' "${0##*/}: $*" >&2
}
die() { say "$@" || true; exit 1; }
require_file() { [ -f "$1" ] || die "$1: no such file; $2"; }
absolute() { case $1 in /*) printf '%s\n' "$1" ;; *) printf '%s\n' "$PWD/$1" ;; esac }

# Assigns the variables with which hsm/cli/script.py answers.
ask() {
  local help='' request=("$cmd" "${HSM_INHERITED:-}" "$0" "$@")
  if [ -n "${HSM_SERVER:-}" ] && [ "$1" != open_experiment ]; then _request ask "${request[@]}"; else
    _assign < <("$HSM_PYTHON" -P -m hsm.cli.script "${request[@]}" && printf 'status\0%s\0' 0)
  fi || exit 1
  [ -z "$help" ] || { printf %s "$help" && exit; }
}

# parse_options "OPTION OPTION=SETTING ..." "ARGUMENT ..." "$@": sets a variable for each, and $nj.
# The defaults, ranges and help are those of hsm/settings/table.py.
parse_options() { rest=() && ask step "$@" && unset HSM_INHERITED; }

# Runs steps/$1.sh, whose options default to the caller's settings.
step() { HSM_INHERITED=$inherited "$HSM_ROOT/steps/$1.sh" "${@:2}"; }

# small_step LOG_PREFIX NAME ARGUMENT...: a step of many short jobs on the subset of the speech.
# On a cluster it is one job, so that it waits in the queue once.
small_step() {
  if _is_local || [ "${subset_minutes%.*}" -gt 120 ]; then step "${@:2}"; return; fi
  launch --mem 3G --gpu "$(gpus_of "$@")" 1 "$1" \
    env -u HSM_SERVER "HSM_INHERITED=$inherited" "$HSM_ROOT/steps/$2.sh" --cmd hsm-launch --nj 1 "${@:3}"
}

# Sets the array $options to those that pass the named variables on to a tool.
options_for() {
  local name
  options=()
  for name; do options+=("--${name//_/-}=${!name}"); done
}

# Sets the array $files to the template $1 for each of the $jobs jobs.
job_files() {
  local job
  files=()
  for ((job = 1; job <= jobs; job++)); do files+=("${1%"{job}"*}$job${1##*"{job}"}"); done
}

# Writes standard input to a file, whole or not at all.
write_file() {
  cat 2>/dev/null >"$1.partial" || { rm -f "$1.partial" && die "$1: cannot write; is the disk full?"; }
  mv "$1.partial" "$1"
}

# merge_tables OUT TABLE...: sorts them by key, keeping the order of each key's lines.
merge_tables() {
  LC_ALL=C sort -s -k1,1 -o "$1.partial" -- "${@:2}" || { rm -f "$1.partial" && die "$1: cannot write"; }
  mv "$1.partial" "$1"
}
merge_jobs() { job_files "$2" && merge_tables "$1" "${files[@]}"; }
check_skipped() { job_files "$2" && here hsm-check-skipped "$1" "${files[@]}" "$3"; }

# split_features DATA DIR [MINUTES]: shares DATA/feats.scp as DIR/1.scp and so on, and sets $jobs.
split_features() {
  require_file "$1/feats.scp" "run steps/make_feats.sh first"
  jobs=$(here hsm-split-feats --minutes "${3:-}" "$1/feats.scp" "$1/utt2num_frames" "$nj" "$2")
}

# Sets the array $graph to the options that follow data directory $1's text, if $transcripts.
graph_options() { graph=() && if "$transcripts"; then graph=(--text "$1/text" --lexicon "$1/lexicon.txt"); fi; }

# compute_frames MEMORY DATA OUT NAME tool options...: runs a tool that reads audio, for OUT/NAME.scp.
compute_frames() {
  local dir="$3/$4/{job}"
  require_file "$2/utt2spk" "make a complete data directory with hsm-import-data"
  rm -f "$3/$4.scp"
  jobs=$(here hsm-split-data "$2" "$nj" "$3/$4")
  launch --mem "$1" --gpu "$(gpus)" "$jobs" "$3/log/$4" "${@:5}" --channel "$channel" --skipped "$dir/skipped" \
    --utt2num-frames "$dir/utt2num_frames" "$dir" "ark,scp:$dir/$4.ark,$dir/$4.scp"
  check_skipped "$2/utt2spk" "$dir/skipped" "$3/skipped.txt"
  merge_jobs "$3/utt2num_frames" "$dir/utt2num_frames"
  merge_jobs "$3/$4.scp" "$dir/$4.scp"
}

# How many whole minutes a data directory's features last.
minutes_of() {
  awk -v shift="$(cat "$1/frame_shift" 2>/dev/null || echo 0.01)" \
    'NR == FNR { listed[$1]; next } $1 in listed { frames += $2 } END { print int(frames * shift / 60) }' \
    "$1/feats.scp" "$1/utt2num_frames"
}

# train_transcribed DATA DIR ITERATIONS QUICK: the QUICK first see a third, or an hour if that is more.
train_transcribed() {
  step train --transcripts true --iterations "$3" --subset-iterations "$4" \
    --subset-minutes "$(minutes_of "$1" | awk '{ print $1 < 180 ? 60 : int($1 / 3) }')" "$1" "$2"
}

# memory_for TABLE BYTES: the --mem of a job that holds so many bytes for each line of the table.
memory_for() { echo "$((2 + $(cat "$1" 2>/dev/null | wc -l) * $2 / 1000000000))G"; }
gpus() { [ "${device:-cpu}" = cpu ] && echo 0 || echo 1; }
# The GPUs that a command needs: one if it is given another --device than cpu.
gpus_of() { [[ " $* " =~ \ --device[=\ ] && ! " $* " =~ \ --device[=\ ](cpu)?\  ]] && echo 1 || echo 0; }
