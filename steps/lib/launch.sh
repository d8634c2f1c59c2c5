# shellcheck shell=bash
# launch [--mem M] [--num-threads N] [--gpu N] NJ LOG_PREFIX command args...
#
# Runs NJ jobs through $cmd, with the logs LOG_PREFIX.1.log and so on. In the arguments, {job}
# becomes the job's number; all else reaches the command as it stands.
launch() { "${HSM_PYTHON:-python3}" -P -m hsm.cli.script "$0" launch "${cmd:-hsm-launch}" "$@"; }
