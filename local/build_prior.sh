#!/usr/bin/env bash
# Build the prior that ships, from the public originals of its sources: WORK/exp/prior.mdl.
#
# Usage: local/build_prior.sh [options] WORK
#  e.g.: local/build_prior.sh exp/shipped && cp exp/shipped/exp/prior.mdl hsm/priors/default.mdl
. "$(dirname "$0")/../steps/lib/recipe.sh"
ensure_environment "" "$@"
parse_options from work "$@"

[ -f "$work/sources.done" ] || "$HSM_ROOT/local/prepare_prior_sources.sh" --from "$from" "$work/sources"
touch "$work/sources.done"
"$HSM_ROOT/run.sh" --sources "$(printf '%s ' "$work"/sources/*)" --exp "$work/exp" --cmd "$cmd" --nj "$nj"
