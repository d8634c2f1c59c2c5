#!/usr/bin/env bash
# Run the systems of Table 1 of Yusuf et al. 2021 on one corpus, and tabulate their scores.
#
# Usage: local/run_paper_table.sh --sources "DIR DIR ..." --target DIR --ref FILE --exp EXP [...]
#            [-- options for every run.sh, such as --config conf/paper.conf]
#
#   --systems "NAME ..."   default: vqvae hmm shmm shmm-finetune shmm-300d hshmm. Also kmeans
#   --seeds N              default 5
#   --vqvae-seeds N        default the same
#   --priors DIR           where priors are trained and kept, to share them; default EXP/priors
#   --pretrained NAME      the model whose --layer N kmeans clusters; default
#                          facebook/wav2vec2-base-960h and 6
#   --nj N  --cmd CMD  --device D  --ref-tier NAME  --phone-map FILE   as for run.sh
#
# It writes EXP/table.md and EXP/table.csv, and keeps each run's scores.json, units.ctm and
# final.mdl in EXP/results/NAME/SEED. The same command resumes; more seeds or systems add to it.
#
#  e.g.: local/run_paper_table.sh --sources "data/swahili data/wolof" --target data/mboshi/all \
#          --ref data/mboshi/dev/limsi.ctm --exp exp/table -- --config conf/paper.conf
. "$(dirname "$0")/../steps/lib/common.sh"
. "$HSM_ROOT/steps/lib/environment.sh"
. "$HSM_ROOT/steps/lib/stages.sh"
. "$HSM_ROOT/local/lib/experiments.sh"

sources='' target='' ref='' exp='' priors='' vqvae_seeds='' nj=$(usable_cores) device=cpu
systems="vqvae hmm shmm shmm-finetune shmm-300d hshmm" seeds=5
pretrained=facebook/wav2vec2-base-960h layer=6 ref_tier='' phone_map=''
option_names="sources target ref ref_tier phone_map exp priors systems seeds vqvae_seeds pretrained layer nj cmd device"
parse_options_then_rest 0 0 "$@"
[ -n "$target" ] && [ -n "$ref" ] && [ -n "$exp" ] || die "give --target, --ref and --exp; see --help"
systems=${systems//,/ }
require_values '( *(vqvae|hmm|shmm|shmm-finetune|shmm-300d|hshmm|kmeans)( +|$))+' \
  "some of vqvae, hmm, shmm, shmm-finetune, shmm-300d, hshmm and kmeans" systems
vqvae_seeds=${vqvae_seeds:-$seeds}
require_values '[1-9][0-9]{0,2}' "a number from 1 to 999" seeds vqvae_seeds
[ -n "$sources" ] || [[ $systems != *shmm* ]] || die "the subspace systems need --sources"
exp=$(absolute "$exp")
priors=$(absolute "${priors:-$exp/priors}")
work=$exp/work

# Sets the row's $label, the name of its $prior, and the options of run.sh for that and for it.
describe() {
  prior='' prior_options=(--model shmm) options=(--model shmm)
  case $1 in
    vqvae) label=VQ-VAE options=(--model vqvae) ;;
    hmm) label=HMM options=(--model hmm) ;;
    shmm) label=SHMM prior=shmm ;;
    shmm-finetune) label=SHMM+finetune prior=shmm options+=(--finetune true) ;;
    shmm-300d) label=SHMM+300d prior=$1 prior_options+=(--unit-dimension 300) options+=(--unit-dimension 300) ;;
    hshmm) label=H-SHMM prior=$1 prior_options=(--model hshmm) options=(--model hshmm) ;;
    kmeans) label="k-means on layer $layer of $pretrained" ;;
  esac
}

# run_in FOLDER NAME STAGE OPTION...: runs share one folder, and so the stages before STAGE.
run_in() {
  if [ "$(cat "$1/current" 2>/dev/null)" != "$2" ]; then
    exp=$1 clear_stages_from "$3"
    mkdir -p "$1"
    write_file "$1/current" <<<"$2"
  fi
  run_recipe --exp "$1" "${@:4}"
}

train_prior() {
  [ ! -f "$priors/$prior.mdl" ] || return 0
  say "training the prior $prior"
  run_in "$priors/work" "$prior" 3 --sources "$sources" "${prior_options[@]}"
  write_file "$priors/$prior.mdl" <"$priors/work/prior.mdl"
}

discover() {
  [ -z "$prior" ] || options+=(--prior "$priors/$prior.mdl")
  run_in "$work" "$system $seed" 5 --target "$target" --ref "$ref" --seed "$seed" \
    --ref-tier "$ref_tier" --phone-map "$phone_map" --stop-stage 8 "${options[@]}"
}

cluster_layer() {
  local features=$exp/layer data=$work/data/target scores
  run_recipe --exp "$work" --target "$target" --model hmm --stop-stage 4
  [ -f "$features/feats.scp" ] || step make_layer --layer "$layer" --device "$device" \
    --channel "$(sed -n 's/^channel=//p' "$work/stages/4.done")" "$pretrained" "$data" "$features"
  launch --mem 4G 1 "$features/log/kmeans" hsm-train-kmeans --seed "$seed" \
    "scp:$features/feats.scp" "$features/final.mdl"
  step decode "$features/final.mdl" "$features" "$features" "$features/utterances.ctm"
  place_units "$data" "$features/utterances.ctm" "$features/units.ctm"
  scores=$(hsm-score ${ref_tier:+--tier "$ref_tier"} ${phone_map:+--phone-map "$phone_map"} \
    "$ref" "$features/units.ctm")
  write_file "$features/scores.json" <<<"$scores"
  finished=$features
}

ensure_environment
check_folders_apart "$target"
lock_experiment
start_server
digest=$(hsm-digest-inputs "$target" "$ref" ${phone_map:+"$phone_map"})
keep_settings "$exp" "$digest $ref_tier"
if [[ $systems == *kmeans* ]]; then keep_settings "$exp/layer" "$pretrained $layer"; fi
if [[ $systems == *shmm* ]]; then
  split_folders sources "$sources"
  digest=$(hsm-digest-inputs --transcribed "${folders[@]}")
  keep_settings "$priors" "$digest"
  keep_settings "$exp/results" "$digest"
fi

# Seed by seed, so that a table that is not finished is still even.
for ((seed = 0; seed < seeds || seed < vqvae_seeds; seed++)); do
  rows=()
  for system in $systems; do
    describe "$system"
    result=$exp/results/$system/$seed finished=$work limit=$seeds
    [ "$system" != vqvae ] || limit=$vqvae_seeds
    rows+=("$exp/results/$system")
    [ "$seed" -lt "$limit" ] && [ ! -f "$result/scores.json" ] || continue
    [ -z "$prior" ] || train_prior
    say "$label, seed $seed"
    if [ "$system" = kmeans ]; then cluster_layer; else discover; fi
    mkdir -p "$result"
    write_file "$exp/results/$system/label" <<<"$label"
    for file in final.mdl units.ctm scores.json; do write_file "$result/$file" <"$finished/$file"; done
  done
  hsm-make-table "${rows[@]}" "$exp/table.md" "$exp/table.csv"
done
cat "$exp/table.md"
