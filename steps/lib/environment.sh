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
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    die "needs Python 3.11 or later as python3"

  say "installing the Python packages into $venv; this happens once"
  rm -f "$venv/complete"
  python3 -m venv "$venv" || die "cannot make $venv; on Debian or Ubuntu, install python3-venv"
  "$venv/bin/python" -m pip install --constraint "$HSM_ROOT/constraints.txt" \
    --editable "$HSM_ROOT${extra:+[$extra]}" >"$venv/install.log" 2>&1 ||
    die "could not install the Python packages (log: $venv/install.log)"
  touch "$venv/complete"
  export HSM_PYTHON=$venv/bin/python
}
