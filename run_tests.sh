#!/usr/bin/env bash
# Run the tests, first making an environment in .venv if the active one lacks the packages.
# Tests that need Kaldi, a scheduler, root or real speech are skipped without them.
#
# Usage: ./run_tests.sh [pytest's arguments]
#  e.g.: ./run_tests.sh -k inference
. "$(dirname "$0")/steps/lib/recipe.sh"
ensure_environment test
cd "$HSM_ROOT" || exit
exec "$HSM_PYTHON" -m pytest "$@"
