# shellcheck shell=bash
# Finds a Python that has the project's packages, or makes one in .venv.

# ensure_environment [EXTRA]: sets HSM_PYTHON to a Python with the dependencies, and the extra's.
ensure_environment() {
  local extra=${1:-} venv=$HSM_ROOT/.venv candidate found
  for candidate in "$HSM_PYTHON" python3; do
    if found=$("$candidate" "$HSM_ROOT/steps/lib/check_packages.py" "$extra" 2>/dev/null); then
      export HSM_PYTHON=$found
      return
    fi
  done
  [ -f "$HSM_ROOT/pyproject.toml" ] || die "$HSM_PYTHON lacks hsm's packages; install hsm again"
  for candidate in python3 python3.15 ''; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null; then break; fi
  done
  [ -n "$candidate" ] || die "needs Python 3.15 or later, as python3 or python3.15"

  say "installing the Python packages into $venv; this happens once"
  # What another Python or an interrupted install left is of no use.
  if [ ! -e "$venv/complete-3.15" ] || ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
    "$candidate" -m venv --clear "$venv" || die "cannot make $venv; on Debian, install python3-venv"
  fi
  "$venv/bin/python" -m pip install --editable "$HSM_ROOT${extra:+[$extra]}" \
    >"$venv/install.log" 2>&1 || die "could not install the Python packages (log: $venv/install.log)"
  touch "$venv/complete-3.15"
  export HSM_PYTHON=$venv/bin/python
}
