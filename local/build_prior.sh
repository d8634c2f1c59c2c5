#!/usr/bin/env bash
# Build the priors that ship, from the public originals of their sources: WORK/encoder/prior.mdl,
# and with --front-end network, the light one as WORK/network/prior.mdl.
#
# Usage: local/build_prior.sh [options] WORK
#  e.g.: local/build_prior.sh exp/shipped && cp exp/shipped/encoder/prior.mdl hsm/priors/encoder.mdl
. "$(dirname "$0")/../steps/lib/recipe.sh"
ensure_environment "" "$@"
parse_options "from front_end encoder device" work "$@"

[ -f "$work/sources.done" ] || "$HSM_ROOT/local/prepare_prior_sources.sh" --from "$from" "$work/sources"
touch "$work/sources.done"
noises=''
if [ "${front_end:=encoder}" = encoder ]; then
  noises=$work/noises/clips
  [ -f "$work/noises.done" ] || "$HSM_ROOT/local/noises/prepare.py" ${from:+--from "$from"} "$work/noises"
  touch "$work/noises.done"
fi
options_for front_end encoder device cmd nj
"$HSM_ROOT/run.sh" --sources "$(printf '%s ' "$work"/sources/*)" --exp "$work/$front_end" \
  --noises "$noises" "${options[@]}"
