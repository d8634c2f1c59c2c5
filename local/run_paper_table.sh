#!/usr/bin/env bash
# Run several systems with several seeds on one corpus: EXP/table.md, EXP/table.csv, and each run's
# files in EXP/results/NAME/SEED. The same command resumes; more seeds or systems add to it.
# With --sources, the systems are those of Table 1 of Yusuf et al. 2021.
#
# Usage: local/run_paper_table.sh --target DIR --ref FILE --exp EXP [...] [-- options for every run.sh]
#  e.g.: local/run_paper_table.sh --target data/mboshi/dev --ref data/mboshi/dev/limsi.ctm \
#          --exp exp/table --settings "--units 30; --units 60; --prior light"
. "$(dirname "$0")/lib/experiments.sh"
ensure_environment "" "$@"
parse_options "sources prior target ref ref_tier phone_map exp priors systems=table_rows
  settings=table_settings measures seeds vqvae_seeds pretrained layer vq_wav2vec resdavenet_1 resdavenet_2 device" rest "$@"
[ -n "$target" ] && [ -n "$ref" ] && [ -n "$exp" ] || die "give --target, --ref and --exp; see --help"
[ -z "$sources" ] || [ -z "$prior" ] || die "give --sources or --prior, not both"
exp=$(absolute "$exp") && priors=$(absolute "${priors:-$exp/priors}")
if [ -z "$systems$settings" ]; then
  systems="kmeans-encoder hmm-encoder hshmm"
  [ -z "$sources" ] || systems="vqvae hmm shmm shmm-finetune shmm-300d hshmm"
fi
read -ra rows <<<"$systems"
IFS=';' read -ra listed <<<"${settings//$'\n'/;}"
for row in ${listed[@]+"${listed[@]}"}; do
  read -ra kind <<<"$row"
  [ "${#kind[@]}" -eq 0 ] || rows+=("${kind[*]}")
done

# Sets the row's $label, the $name of its folder, that of the prior which it $needs, the options of
# run.sh for both as $kind, any $extra, its number of $runs, and for others' models their $codes.
describe() {
  name=$1 needs=$1 kind=(--model shmm) extra=(--seed "$seed") runs=$seeds codes=()
  case $1 in
    vqvae) label=VQ-VAE needs='' kind=(--model vqvae) runs=${vqvae_seeds:-$seeds} ;;
    hmm) label=HMM needs='' kind=(--model hmm) ;;
    shmm) label=SHMM ;;
    shmm-finetune) label=SHMM+finetune needs=shmm extra+=(--finetune true) ;;
    shmm-300d) label=SHMM+300d kind+=(--unit-dimension 300) ;;
    hshmm) label=H-SHMM kind=(--model hshmm) ;;
    kmeans) label="k-means on layer $layer of $pretrained" needs='' kind=(--model kmeans --front-end "$pretrained:$layer") ;;
    kmeans-encoder)
      label="k-means on the encoder" needs='' kind=(--model kmeans --front-end encoder --units 45 --switch-cost 100) ;;
    hmm-encoder)
      label="HMM on the encoder" needs='' kind=(--model hmm --front-end encoder --units 45 --acoustic-scale 0.45) ;;
    vq-wav2vec) label=VQ-wav2vec needs='' runs=1 codes=("$vq_wav2vec") ;;
    resdavenet-1) label=ResDAVEnet-VQ-I needs='' runs=1 codes=("$resdavenet_1" 2) ;;
    resdavenet-2) label=ResDAVEnet-VQ-II needs='' runs=1 codes=("$resdavenet_2" 3) ;;
    *)
      label=$1 name=${1//--/} && name=${name//[^A-Za-z0-9.]/_} && name=${name:0:60}-$(cksum <<<"$1" | cut -d ' ' -f 1)
      read -ra kind <<<"$1"
      case " ${kind[*]} ${rest[*]-} " in *--prior[\ =]* | *--model[\ =][kv]* | *--model[\ =]hmm*) needs='' ;; *) needs=$name ;; esac
      ;;
  esac
}

# Runs others' model with the options $codes, in $finished.
score_codes() {
  local data=$finished/data
  step import_data "$target" "$data"
  step write_codes ${codes[1]:+--layer "${codes[1]}"} "${codes[0]}" "$data" "$finished/units.ctm"
  save_output "$finished/scores.json" hsm-score --tier "$ref_tier" --phone-map "$phone_map" --data "$data" \
    "$ref" "$finished/units.ctm"
}

open_experiment
start_server
digest=$(hsm-digest-inputs "$target" "$ref" ${phone_map:+"$phone_map"})
[[ "$settings ${rest[*]-}" != *front-end?given* ]] || digest+=$(hsm-digest-inputs "$target/feats.scp")
keep_settings "$exp" "$digest $ref_tier${prior:+ $(hsm-digest-inputs "$prior")}"
[[ " $systems " != *" kmeans "* ]] || keep_settings "$exp/layer" "$pretrained $layer"
seed=0
for row in "${rows[@]}"; do
  describe "$row"
  [ "${#codes[@]}" -eq 0 ] || [ -e "${codes[0]}" ] || die "the system $row needs its checkpoint; give --$row PATH"
  [ -n "$sources$prior" ] || [[ $row != shmm* ]] || die "the system $row needs --sources, or such a --prior"
done
if [ -n "$sources" ]; then
  ask folders "$exp" sources "$sources"
  digest=$(hsm-digest-inputs --transcribed "${folders[@]}")
  for folder in "$priors" "$exp/results"; do keep_settings "$folder" "$digest"; done
fi

# Seed by seed, so that a table that is not finished is still even. Each row keeps a folder of
# work, and those share their features.
for ((seed = 0; seed < seeds || seed < ${vqvae_seeds:-0}; seed++)); do
  results=()
  for row in "${rows[@]}"; do
    describe "$row"
    result=$exp/results/$name/$seed finished=$exp/runs/$name results+=("$exp/results/$name")
    [ "$seed" -lt "$runs" ] && [ ! -f "$result/scores.json" ] || continue
    if [ -n "$needs" ] && [ -n "$sources" ]; then
      if [ ! -f "$priors/$needs.mdl" ]; then
        say "training the prior $needs"
        run_recipe --exp "$priors/work" --redo-changed true --sources "$sources" "${kind[@]}"
        write_file "$priors/$needs.mdl" <"$priors/work/prior.mdl"
      fi
      extra+=(--prior "$priors/$needs.mdl")
    elif [ -n "$needs" ] && [ -n "$prior" ]; then
      extra+=(--prior "$prior")
    fi
    say "$label, seed $seed"
    if [ "${#codes[@]}" -gt 0 ]; then score_codes; else
      run_recipe --exp "$finished" --redo-changed true --target "$target" --ref "$ref" --ref-tier "$ref_tier" \
        --phone-map "$phone_map" --stop-stage 8 "${kind[@]}" "${extra[@]}"
    fi
    mkdir -p "$result" && write_file "$exp/results/$name/label" <<<"$label"
    for file in final.mdl units.ctm scores.json; do [ ! -f "$finished/$file" ] || write_file "$result/$file" <"$finished/$file"; done
  done
  hsm-make-table --measures "$measures" "${results[@]}" "$exp/table.md" "$exp/table.csv"
done
cat "$exp/table.md"
