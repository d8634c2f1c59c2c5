#!/usr/bin/env bash
# Yusuf et al. 2021, section 5.4: give each quarter of each corpus a language embedding of size 2.
#
# Usage: local/run_language_embeddings.sh --sources "DIR ..." --exp EXP [...] [-- options for every run.sh]
#  e.g.: local/run_language_embeddings.sh --sources "data/swahili data/wolof" --exp exp/languages
. "$(dirname "$0")/lib/experiments.sh"
ensure_environment plot "$@"
parse_options "sources targets exp device" rest "$@"
[ -n "$sources" ] && [ -n "$exp" ] || die "give --sources and --exp; see --help"
exp=$(absolute "$exp")

divide() { # sources|targets [--transcribed]
  folders=() && ask folders "$exp" "$1" "${!1}"
  digest=$(hsm-digest-inputs "${@:2}" "${folders[@]}")
  keep_settings "$exp/$1" "$digest"
  [ -d "$exp/parts/$1" ] || hsm-divide-data "${@:2}" "${folders[@]}" 4 "$exp/parts/$1"
}

open_experiment
start_server
divide sources --transcribed
[ -z "$targets" ] || divide targets
run_recipe --exp "$exp/prior" --model hshmm --language-dimension 2 --sources "$(printf '%s ' "$exp"/parts/sources/*)"
for part in ${targets:+"$exp"/parts/targets/*}; do
  say "the target ${part##*/}"
  run_recipe --exp "$exp/targets/${part##*/}" --target "$part" --prior "$exp/prior/prior.mdl" \
    --language-dimension 2 --stop-stage 6
done
save_output "$exp/clustering.json" hsm-plot-languages "$exp" "$exp/languages.png"
cat "$exp/clustering.json" && say "the plot is $exp/languages.png"
