# shellcheck shell=bash
# Source this file to put the hsm tools on PATH. Add your site's set-up at the end.
HSM_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)
HSM_PACKAGE=$HSM_ROOT/hsm
[ -d "$HSM_PACKAGE" ] || HSM_PACKAGE=${HSM_ROOT%/*} # installed, the scripts lie inside the package
if [ -z "${HSM_PYTHON:-}" ]; then
  HSM_PYTHON=python3
  if [ -e "$HSM_ROOT/.venv/complete-3.15" ]; then HSM_PYTHON=$HSM_ROOT/.venv/bin/python; fi
fi
case ":$PATH:" in *":$HSM_ROOT/bin:"*) ;; *) PATH=$HSM_ROOT/bin:$PATH ;; esac
case ":${PYTHONPATH:-}:" in
  *":$HSM_ROOT:"*) ;;
  *) PYTHONPATH=$HSM_ROOT${PYTHONPATH:+:$PYTHONPATH} ;;
esac
export HSM_ROOT HSM_PACKAGE HSM_PYTHON PATH PYTHONPATH
