#!/usr/bin/env bash
# The experiment of Yusuf et al. 2021, section 5.4: divide each corpus in four, give every part its
# own language embedding of size 2, and see whether the parts of one language come together.
#
# Usage: local/run_language_embeddings.sh --sources "DIR DIR ..." [--targets "DIR DIR ..."] --exp EXP
#            [--nj N] [--cmd CMD] [--device D] [-- options for every run.sh]
#
# It writes EXP/languages.png and EXP/clustering.json. The same command again resumes.
#
#  e.g.: local/run_language_embeddings.sh --sources "data/swahili data/wolof" \
#          --targets data/mboshi/dev --exp exp/languages -- --config conf/paper.conf
. "$(dirname "$0")/../steps/lib/common.sh"
. "$HSM_ROOT/steps/lib/environment.sh"
. "$HSM_ROOT/steps/lib/stages.sh"
. "$HSM_ROOT/local/lib/experiments.sh"

sources='' targets='' exp='' nj=$(usable_cores) device=cpu
option_names="sources targets exp nj cmd device"
parse_options_then_rest 0 0 "$@"
[ -n "$sources" ] && [ -n "$exp" ] || die "give --sources and --exp; see --help"
exp=$(absolute "$exp")

# divide sources|targets [--transcribed]
divide() {
  local parts=$exp/parts/$1 digest
  split_folders "$1" "${!1}"
  check_folders_apart "${folders[@]}"
  digest=$(hsm-digest-inputs "${@:2}" "${folders[@]}")
  keep_settings "$exp/$1" "$digest"
  [ ! -d "$parts" ] || return 0
  rm -rf "$parts.partial"
  hsm-divide-data "${@:2}" "${folders[@]}" 4 "$parts.partial"
  mv "$parts.partial" "$parts"
}

ensure_environment plot
lock_experiment
start_server
divide sources --transcribed
[ -z "$targets" ] || divide targets

run_recipe --exp "$exp/prior" --model hshmm --language-dimension 2 \
  --sources "$(printf '%s ' "$exp"/parts/sources/*)"
for part in ${targets:+"$exp"/parts/targets/*}; do
  say "the target ${part##*/}"
  run_recipe --exp "$exp/targets/${part##*/}" --target "$part" --prior "$exp/prior/prior.mdl" \
    --language-dimension 2 --stop-stage 6
done
clustering=$(hsm-plot-languages "$exp" "$exp/languages.png")
write_file "$exp/clustering.json" <<<"$clustering"
cat "$exp/clustering.json"
say "the plot is $exp/languages.png"
