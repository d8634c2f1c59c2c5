# shellcheck shell=bash
# Every recipe sources this: its Python, the lock on $exp, and its stages.
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# ensure_environment EXTRA "$@": finds a Python with hsm's packages and the extra's, or makes one.
ensure_environment() {
  local venv=$HSM_ROOT/.venv python found
  for python in "$HSM_PYTHON" python3 python3.15; do
    found=$("$python" "$HSM_ROOT/steps/lib/check_packages.py" "$1" 2>/dev/null) && HSM_PYTHON=$found && return
  done
  [ -f "$HSM_ROOT/pyproject.toml" ] || die "$HSM_PYTHON lacks hsm's packages; install hsm again"
  for HSM_PYTHON in python3 python3.15 ''; do
    if "$HSM_PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null; then break; fi
  done
  [ -n "$HSM_PYTHON" ] || die "needs Python 3.15 or later, as python3 or python3.15"
  case " $* " in *" --help "* | *" -h "*) return ;; esac
  say "installing the Python packages into $venv; this happens once"
  # What another Python or an interrupted install left is of no use.
  { [ -e "$venv/complete-3.15" ] && "$venv/bin/python" -c 'import pip' 2>/dev/null; } ||
    "$HSM_PYTHON" -m venv --clear "$venv" || die "cannot make $venv; on Debian, install python3-venv"
  HSM_PYTHON=$venv/bin/python
  "$HSM_PYTHON" -m pip install --editable "$HSM_ROOT${1:+[$1]}" >"$venv/install.log" 2>&1 ||
    die "could not install the Python packages (log: $venv/install.log)"
  touch "$venv/complete-3.15"
}

open_experiment() {
  mkdir -p "$exp/stages"
  exec 9>>"$exp/stages/lock"
  ask open_experiment "$exp" $$ "${run:-}"
}

# Whether stage $1 is to run; if so, the one before is recorded as done. hsm/experiment says what
# each stage depends on and writes. `finish` comes after the last.
stage() { [[ " $planned " == *" $1 "* ]] && finish "$1"; }
finish() {
  local summary=''
  ask advance "$run" "${running:-}" "${1:-}"
  printf %s "$summary"
  running=${1:-}
}

# save_output FILE command...
save_output() { local output && output=$("${@:2}") || exit; write_file "$1" <<<"$output"; }

score_units() {
  save_output "$exp/scores.json" here hsm-score --tier "$ref_tier" --phone-map "$phone_map" \
    ${exclude_speakers:+--analysed-only} --any-length --data "$exp/data/target" "$ref" "$exp/units.ctm"
}

write_report() {
  launch --mem "$(memory_for "$exp/units.ctm" 400)" 1 "$exp/log/report" hsm-make-report --speech "$report_speech" \
    --ref "$ref" --tier "$ref_tier" --phone-map "$phone_map" "$exp" "$exp/report.html"
}
