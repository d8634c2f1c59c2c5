#!/usr/bin/env bash
# Prepare every language that the shipped prior is trained on, as OUT/<language>/.
#
# Usage: local/prepare_prior_sources.sh [options] OUT
#  e.g.: local/prepare_prior_sources.sh data/sources
. "$(dirname "$0")/../steps/lib/common.sh"
parse_options "from minutes=language_minutes" out "$@"

for language in amharic arabic french greek italian kinyarwanda malayalam nigerian_pidgin polish \
  russian spanish swahili; do
  "$HSM_ROOT/local/$language/prepare.py" ${from:+--from "$from"} --minutes "$minutes" "$out/$language"
done
