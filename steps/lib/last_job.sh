# shellcheck shell=bash
# last_job.sh DIR JOB JOBS LOG COUNT FIRST... SECOND...
#
# Runs the command FIRST, of COUNT words. The last of JOBS jobs to finish that, as the empty folder
# DIR tells, also tries the command SECOND. If none has, the caller must run it.
set -euo pipefail
dir=$1 job=$2 jobs=$3 log=$4 count=$5
shift 5
"${@:1:count}"
: >"$dir/done.$job"
finished=("$dir"/done.*)
if [ "${#finished[@]}" -eq "$jobs" ] && mkdir "$dir/claimed" 2>/dev/null; then
  "${@:count+1}" >"$log" 2>&1 || true
fi
