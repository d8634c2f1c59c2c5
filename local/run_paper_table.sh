#!/usr/bin/env bash
# Run the systems of Table 1 of Yusuf et al. 2021 on one corpus: EXP/table.md, EXP/table.csv, and
# each run's files in EXP/results/NAME/SEED. The same command resumes; more seeds or systems add to it.
#
# Usage: local/run_paper_table.sh --sources "DIR ..." --target DIR --ref FILE --exp EXP [...]
#            [-- options for every run.sh]
#  e.g.: local/run_paper_table.sh --sources "data/swahili data/wolof" --target data/mboshi/all \
#          --ref data/mboshi/dev/limsi.ctm --exp exp/table -- --config conf/paper.conf
. "$(dirname "$0")/lib/experiments.sh"
ensure_environment "" "$@"
parse_options "sources target ref ref_tier phone_map exp priors systems=table_rows seeds vqvae_seeds
  pretrained layer device" rest "$@"
[ -n "$target" ] && [ -n "$ref" ] && [ -n "$exp" ] || die "give --target, --ref and --exp; see --help"
exp=$(absolute "$exp") && priors=$(absolute "${priors:-$exp/priors}") work=$exp/work

# Sets the row's $label, the name of its $prior, the options of run.sh for both, and any $extra.
describe() {
  prior=$1 kind=(--model shmm) extra=(--seed "$seed")
  case $1 in
    vqvae) label=VQ-VAE prior='' kind=(--model vqvae) ;;
    hmm) label=HMM prior='' kind=(--model hmm) ;;
    shmm) label=SHMM ;;
    shmm-finetune) label=SHMM+finetune prior=shmm extra+=(--finetune true) ;;
    shmm-300d) label=SHMM+300d kind+=(--unit-dimension 300) ;;
    hshmm) label=H-SHMM kind=(--model hshmm) ;;
    kmeans) label="k-means on layer $layer of $pretrained" prior='' ;;
  esac
}

cluster_layer() {
  local data=$work/data/target
  finished=$exp/layer
  run_recipe --exp "$work" --redo-changed true --target "$target" --model hmm --stop-stage 4
  [ -f "$finished/feats.scp" ] || step make_layer \
    --channel "$(sed -n 's/^channel=//p' "$work/stages/4.done")" "$pretrained" "$data" "$finished"
  launch --mem 4G 1 "$finished/log/kmeans" hsm-train-kmeans --seed "$seed" "scp:$finished/feats.scp" "$finished/final.mdl"
  step decode "$finished/final.mdl" "$finished" "$finished" "$finished/utterances.ctm"
  write_file "$finished/units.ctm" <"$finished/utterances.ctm"
  [ ! -f "$data/recordings.json" ] || hsm-place-units "$data" "$finished"/{utterances,units}.ctm
  save_output "$finished/scores.json" hsm-score --tier "$ref_tier" --phone-map "$phone_map" "$ref" "$finished/units.ctm"
}

open_experiment
start_server
digest=$(hsm-digest-inputs "$target" "$ref" ${phone_map:+"$phone_map"})
keep_settings "$exp" "$digest $ref_tier"
[[ $systems != *kmeans* ]] || keep_settings "$exp/layer" "$pretrained $layer"
if [[ $systems == *shmm* ]]; then
  ask folders "$exp" sources "$sources"
  digest=$(hsm-digest-inputs --transcribed "${folders[@]}")
  for folder in "$priors" "$exp/results"; do keep_settings "$folder" "$digest"; done
fi

# Seed by seed, so that a table that is not finished is still even. Runs share a folder and its stages.
for ((seed = 0; seed < seeds || seed < ${vqvae_seeds:-0}; seed++)); do
  rows=()
  for system in $systems; do
    describe "$system"
    result=$exp/results/$system/$seed finished=$work limit=$seeds rows+=("$exp/results/$system")
    [ "$system" != vqvae ] || limit=${vqvae_seeds:-$seeds}
    [ "$seed" -lt "$limit" ] && [ ! -f "$result/scores.json" ] || continue
    if [ -n "$prior" ] && [ ! -f "$priors/$prior.mdl" ]; then
      say "training the prior $prior"
      run_recipe --exp "$priors/work" --redo-changed true --sources "$sources" "${kind[@]}"
      write_file "$priors/$prior.mdl" <"$priors/work/prior.mdl"
    fi
    say "$label, seed $seed"
    if [ "$system" = kmeans ]; then cluster_layer; else
      run_recipe --exp "$work" --redo-changed true --target "$target" --ref "$ref" --ref-tier "$ref_tier" \
        --phone-map "$phone_map" --stop-stage 8 --prior "${prior:+$priors/$prior.mdl}" "${kind[@]}" "${extra[@]}"
    fi
    mkdir -p "$result" && write_file "$exp/results/$system/label" <<<"$label"
    for file in final.mdl units.ctm scores.json; do write_file "$result/$file" <"$finished/$file"; done
  done
  hsm-make-table "${rows[@]}" "$exp/table.md" "$exp/table.csv"
done
cat "$exp/table.md"
