#!/usr/bin/env bash
# Build the prior that ships, from the public originals of its sources: WORK/exp/prior.mdl.
#
# Usage: local/build_prior.sh [--from DIR] [--nj N] [--cmd CMD] WORK
#   --from DIR   a folder that holds the corpora already; without it they are downloaded
#  e.g.: local/build_prior.sh exp/shipped && cp exp/shipped/exp/prior.mdl hsm/priors/default.mdl
. "$(dirname "$0")/../steps/lib/common.sh"
. "$HSM_ROOT/steps/lib/environment.sh"

from=
nj=
option_names="from nj cmd"
parse_options 1 1 "$@"
work=${arguments[0]}

ensure_environment
if [ ! -f "$work/sources.done" ]; then
  "$HSM_ROOT/local/prepare_prior_sources.sh" ${from:+--from "$from"} "$work/sources"
  touch "$work/sources.done"
fi
sources=("$work"/sources/*)
"$HSM_ROOT/run.sh" --sources "${sources[*]}" --exp "$work/exp" --cmd "$cmd" ${nj:+--nj "$nj"}
