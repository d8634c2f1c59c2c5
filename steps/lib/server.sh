# shellcheck shell=bash
# Importing torch takes longer than most jobs that need it. So when jobs run on this machine, one
# process serves a script and the steps that it calls, through the descriptors 7 and 8.
# It ends with the script, or if that is killed, when its input closes.

_is_local() { [[ ${cmd:-} =~ ^hsm-launch( --max-jobs-run [0-9]+)?$ ]]; }

start_server() {
  _is_local && [ -z "${HSM_SERVER:-}" ] || return 0
  local pipes
  pipes=$(mktemp -d)
  mkfifo "$pipes/requests" "$pipes/replies"
  # One thread, as under the launcher, so that results are the same to the bit.
  OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 \
    hsm-serve <"$pipes/requests" >"$pipes/replies" &
  export HSM_SERVER=$!
  trap 'kill "$HSM_SERVER" 2>/dev/null || true; wait' EXIT
  exec 7>"$pipes/requests" 8<"$pipes/replies"
  rm -r "$pipes"
}

# short_job LOG_PREFIX hsm-TOOL ARGUMENT...: one job of some seconds, which may need torch.
short_job() {
  if ! _is_local; then
    launch_torch 2G "$@"
    return
  fi
  local log=$1.1.log status
  start_server
  mkdir -p "$(dirname "$log")"
  (printf '%s\0' "$#" "$log" "${2#hsm-}" "${@:3}" >&7) 2>/dev/null || true
  read -r status <&8 || die "$2 ended without a reply, most likely for lack of memory (log: $log)"
  [ "$status" -eq 0 ] || die "job 1 failed: $(tail -n 1 "$log" | grep . || echo "is the disk full?") (log: $log)"
}
