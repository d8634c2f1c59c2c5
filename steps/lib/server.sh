# shellcheck shell=bash
# Importing numba or torch takes longer than most jobs that need them. So when jobs run on this
# machine, one process serves a script and the steps that it calls, through the descriptors 7 and 8.
# It runs short tools itself, and forks the parallel jobs.

_is_local() { [[ ${cmd:-} =~ ^hsm-launch( --max-jobs-run [0-9]+)?$ ]]; }

start_server() {
  _is_local && [ -z "${HSM_SERVER:-}" ] || return 0
  export HSM_SERVER && HSM_SERVER=$(mktemp -d)
  mkfifo "$HSM_SERVER/requests" "$HSM_SERVER/replies"
  # One thread, as under the launcher, so that results are the same to the bit.
  { OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 hsm-serve ||
    echo "died $?"; } <"$HSM_SERVER/requests" >"$HSM_SERVER/replies" &
  exec 7>"$HSM_SERVER/requests" 8<"$HSM_SERVER/replies"
  trap 'exec 7>&-; wait' EXIT # it ends when its input closes
  rm -r "$HSM_SERVER"
}

# Assigns the names and values on standard input, up to a status, which it returns.
_assign() {
  local _name _value
  while IFS= read -r -d '' _name && IFS= read -r -d '' _value; do
    case $_name in
      status) return "$_value" ;;
      *+) eval "${_name%+}+=(\"\$_value\")" ;;
      *) printf -v "$_name" %s "$_value" ;;
    esac
  done
  [ "${_name:0:8}" != "died 137" ] || say "was killed by SIGKILL, most likely for lack of memory"
  return 1
}

_request() { (printf '%s\0' "$(($# + 1))" '' "$@" >&7) 2>/dev/null && _assign <&8; }

# here hsm-TOOL ARGUMENT...: as that command, but without its start-up if there is a server.
here() {
  local output=''
  [ -n "${HSM_SERVER:-}" ] || { "$@"; return; }
  _request "${1#hsm-}" "${@:2}" && printf %s "$output"
}

# Both take the arguments of `launch`. Only on Linux are the libraries safe to fork.
_can_fork() {
  [ -n "${HSM_SERVER:-}" ] && _is_local && [[ $OSTYPE == linux* ]] || return 1
  while [ "$1" = --mem ] || [ "$1 $2" = "--gpu 0" ]; do shift 2; done
  local _module=${3#hsm-}
  [[ $1 != -* && $3 == hsm-* && -f $HSM_PACKAGE/cli/${_module//-/_}.py ]]
}
_fork_jobs() {
  local output
  while [[ $1 == --* ]]; do shift 2; done
  _request jobs "${cmd//[!0-9]/}" "$@"
}

# short_job LOG_PREFIX hsm-TOOL ARGUMENT...: one job of some seconds, which may need torch.
short_job() {
  _is_local || { launch --mem 2G --gpu "$(gpus_of "$@")" 1 "$@"; return; }
  local log=$1.1.log reply=''
  start_server
  mkdir -p "${log%/*}"
  (printf '%s\0' "$#" "$log" "${2#hsm-}" "${@:3}" >&7) 2>/dev/null || true
  read -r reply <&8 || true
  case $reply in
    0) ;;
    "died 137") die "$2 was killed by SIGKILL, most likely for lack of memory (log: $log)" ;;
    died* | '') die "$2 ended with status ${reply#died }: $(tail -n 1 "$log") (log: $log)" ;;
    *) die "job 1 failed: $(tail -n 1 "$log" | grep . || echo "is the disk full?") (log: $log)" ;;
  esac
}
