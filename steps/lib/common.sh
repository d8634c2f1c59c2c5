# shellcheck shell=bash
# Every step sources this: the tools, the launcher, options and failure.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../path.sh"
[ -n "${cmd:-}" ] || . "$HSM_ROOT/cmd.sh"
. "$HSM_ROOT/steps/lib/launch.sh"
. "$HSM_ROOT/steps/lib/data.sh"
. "$HSM_ROOT/steps/lib/server.sh"

say() { printf '%s\n' "${0##*/}: $*" >&2; }
die() {
  say "$@" || true
  exit 1
}

# Prints the comment at the top of the script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# Sets a variable for each `--some-name value` that $option_names lists as some_name, and leaves the
# other arguments in the array $arguments. Call as: parse_options FEWEST MOST "$@"
parse_options() {
  local _fewest=$1 _most=$2 _name
  shift 2
  arguments=()
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) usage && exit 0 ;;
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
      --*)
        _name=${1#--}
        _name=${_name//-/_}
        is_option "$_name" || die "unknown option $1; see --help"
        [ $# -ge 2 ] || die "$1 needs a value; see --help"
        set_option "$_name" "$2"
        shift 2
        ;;
      *) arguments+=("$1") && shift ;;
    esac
  done
  [ "${#arguments[@]}" -le "$_most" ] || die "unexpected argument \"${arguments[$_most]}\"; see --help"
  [ "${#arguments[@]}" -ge "$_fewest" ] || die "expected $_fewest arguments; see --help"
}

# As parse_options, but what follows a lone -- goes to the array $rest.
parse_options_then_rest() {
  local _own=()
  while [ $# -gt 0 ] && [ "$1" != -- ]; do _own+=("$1") && shift; done
  # shellcheck disable=SC2034  # for the caller
  rest=("${@:2}")
  parse_options "${_own[@]}"
}

is_option() { [[ $1 =~ ^[a-z_]+$ && " ${option_names:-} " == *" $1 "* ]]; }

# Sets option $1 to $2, and adds its name to $given.
given=" "
set_option() {
  printf -v "$1" %s "$2"
  given="$given$1 "
}

# Each named option must match the regular expression $1, which $2 describes.
require_values() {
  local pattern="^($1)\$" description=$2 name
  shift 2
  for name in "$@"; do
    [[ ${!name} =~ $pattern ]] || die "--${name//_/-} must be $description, not \"${!name}\""
  done
}

require_file() { [ -f "$1" ] || die "$1: no such file; $2"; }

# Writes standard input to a file, whole or not at all.
write_file() {
  cat 2>/dev/null >"$1.partial" || _cannot_write "$1"
  mv "$1.partial" "$1"
}

_cannot_write() {
  rm -f "$1.partial"
  die "$1: cannot write; is the disk full?"
}

# Joins tables and sorts them by key, keeping the order of each key's lines.
merge_tables() {
  local out=$1
  shift
  LC_ALL=C sort -s -k1,1 -o "$out.partial" -- "$@" || _cannot_write "$out"
  mv "$out.partial" "$out"
}

# Sets the array $files to template $2 for each of $1 jobs.
job_files() {
  local job
  files=()
  for ((job = 1; job <= $1; job++)); do files+=("${2%"{job}"*}$job${2##*"{job}"}"); done
}

# Runs steps/$1.sh with the caller's jobs and launcher.
step() { "$HSM_ROOT/steps/$1.sh" --nj "${nj:-1}" --cmd "$cmd" "${@:2}"; }

# launch_torch MEMORY LOG_PREFIX command args...: one job, with a GPU unless $device is cpu.
launch_torch() {
  local gpu=(--gpu 1)
  [ "${device:-cpu}" != cpu ] || gpu=()
  launch --mem "$1" ${gpu[@]+"${gpu[@]}"} 1 "${@:2}"
}

absolute() { case $1 in /*) printf '%s\n' "$1" ;; *) printf '%s\n' "$PWD/$1" ;; esac }

# A folder's real path, whether or not it exists yet.
physical() {
  if [ -d "$1" ]; then (cd "$1" && pwd -P); else echo "$(physical "$(dirname "$1")")/${1##*/}"; fi
}

usable_cores() { OMP_NUM_THREADS='' nproc 2>/dev/null || getconf _NPROCESSORS_ONLN; }
