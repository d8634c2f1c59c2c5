# shellcheck shell=bash
# launch [--mem M] [--num-threads N] [--gpu N] NJ LOG_PREFIX command args...
#
# Runs NJ jobs through $cmd, with the logs LOG_PREFIX.1.log and so on. In the arguments, {job}
# becomes the job's number; all else reaches the command as it stands.
launch() {
  if declare -F _fork_jobs >/dev/null && _can_fork "$@"; then _fork_jobs "$@"; return; fi
  "${HSM_PYTHON:-python3}" -P -m hsm.cli.script "${cmd:-}" "" "$0" launch "${cmd:-hsm-launch}" "$@"
}
