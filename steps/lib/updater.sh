# shellcheck shell=bash
# run_update LOG_PREFIX ARGUMENT...: hsm-update, for the iteration loop.
#
# Importing torch takes longer than an update, so on this machine one process serves them all.
# It ends with the script, or if that is killed, when its input closes.

run_update() {
  if [[ ! ${cmd:-} =~ ^hsm-launch( --max-jobs-run [0-9]+)?$ ]]; then
    launch_torch 2G "$1" hsm-update "${@:2}"
    return
  fi
  [ -n "${_updater:-}" ] || _start_updater "$1.1.log"
  (printf '%s\0' "${@:2}" '' >&7) || true
  read -r _ <&8 && return
  local cause
  cause=$(tail -n 1 "$_updater_log" | grep -v ': iteration [0-9]*: ') ||
    cause="it was killed, most likely for lack of memory"
  die "the update failed: $cause (log: $_updater_log)"
}

_start_updater() {
  local pipes
  _updater_log=$1
  pipes=$(mktemp -d)
  mkfifo "$pipes/requests" "$pipes/replies"
  # One thread, as under the launcher, so that results are the same to the bit.
  OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 \
    hsm-serve-updates <"$pipes/requests" >"$pipes/replies" 2>"$1" &
  _updater=$!
  trap 'kill "$_updater" 2>/dev/null || true; wait' EXIT
  exec 7>"$pipes/requests" 8<"$pipes/replies"
  rm -r "$pipes"
}
