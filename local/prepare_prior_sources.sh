#!/usr/bin/env bash
# Prepare every language that the shipped prior is trained on, as OUT/<language>/.
set -euo pipefail

languages=(amharic arabic french greek italian kinyarwanda malayalam nigerian_pidgin polish
  russian spanish swahili)

usage() {
  cat <<USAGE
Usage: local/prepare_prior_sources.sh [--from DIR] [--minutes N] OUT

  --from DIR   a folder that holds the repositories and .deb files under their published
               names; without it they are downloaded
  --minutes N  the most speech to keep of each language

Example:
  local/prepare_prior_sources.sh data/sources
USAGE
}

case ${1:-} in -h | --help) usage && exit ;; esac
options=()
while [ $# -gt 2 ] && { [ "$1" = --from ] || [ "$1" = --minutes ]; }; do
  options+=("$1" "$2")
  shift 2
done
if [ $# -ne 1 ] || [ "${1#-}" != "$1" ]; then
  usage >&2
  exit 2
fi

. "$(dirname "$0")/../path.sh"
for language in "${languages[@]}"; do
  "$HSM_ROOT/local/$language/prepare.py" ${options[@]+"${options[@]}"} "$1/$language"
done
