# shellcheck shell=bash disable=SC2034,SC2154  # these variables are run_asr.sh's
# The settings of run_asr.sh, and its inputs: checked before any work starts.

read_asr_settings() {
  train='' test='' exp='' config='' stage='' stop_stage='' nj=$(usable_cores) defaults=asr.conf
  option_names="train test exp config stage stop_stage nj cmd"
  read_config take_default "$HSM_ROOT/conf/$defaults"
  parse_options 0 0 "$@"
  on_command_line=$given
  [ -z "$config" ] || read_config take_from_config "$config"
  _check_values
  chosen ml || systems="ml $systems"

  ensure_environment asr
  exp=$(absolute "$exp")
  data_parts="all train held_out test"
  check_folders_apart "$train" ${test:+"$test"}
  # All the systems read the MFCCs that the prior needs.
  prior=${prior:-$HSM_PACKAGE/priors/default.mdl}
  local description
  description=$(hsm-describe-model "$prior")
  each_setting _take_mfcc_setting "$prior" <<<"$description"
  [[ $description == *front_end=network* ]] || die "$prior: has no network; train one with run.sh's defaults"
  _digest_inputs
}

chosen() { [[ " $systems " == *" $1 "* ]]; }

_take_mfcc_setting() { case $1 in mel_bins | normalise) printf -v "$1" %s "$2" ;; esac }

_check_values() {
  [ -n "$train" ] && [ -n "$exp" ] || die "give --train and --exp; see --help"
  systems=${systems//,/ }
  require_values '( *(ml|mmi|hybrid|prior)( +|$))+' "some of ml, mmi, hybrid and prior" systems
  require_values '[1-9][0-9]{0,4}' "a positive whole number" nj gaussians ml_iterations \
    mmi_iterations prior_iterations
  require_values '([1-9][0-9]{0,4})?' "a positive whole number, or empty" minutes hybrid_epochs channel
  require_values '0|[1-9][0-9]{0,8}' "a whole number" seed
  require_values '[12]?[0-9]|3[0-2]' "from 0 to 32" state_embeddings
  require_values '[1-6]' "from 1 to 6" lm_order
  require_values '[2-4]' "from 2 to 4" mmi_order
  require_values '1(\.0*)?|0?\.0?[1-9][0-9]*' "from 0.01 to 1" mmi_acoustic_scale
  require_values '[0-9]?' "a stage from 0 to 9" stage stop_stage
  [ -d "$train" ] || die "$train: no such directory"
  [ -z "$test" ] || [ -d "$test" ] || die "$test: no such directory"
  [ -z "$lm" ] || require_file "$lm" "--lm names an ARPA file"
  [ -z "$prior" ] || require_file "$prior" "--prior names a trained prior"
  [ -z "$phone_map" ] || require_file "$phone_map" "--phone-map names a table of phones"
  [ -z "$boundaries" ] || [ -d "$boundaries" ] || require_file "$boundaries" "--boundaries names an alignment"
}

_digest_inputs() {
  lm_digest='' boundaries_digest='' test_lexicon=''
  train_digest=$(hsm-digest-inputs --transcribed --oov-list "$exp/log/oov.txt" "$train")
  prior_digest=$(hsm-digest-inputs "$prior")
  [ -z "$lm" ] || lm_digest=$(hsm-digest-inputs --arpa "$lm")
  [ -z "$boundaries" ] || boundaries_digest=$(hsm-digest-inputs "$boundaries" ${phone_map:+"$phone_map"})
  [ -n "$test" ] || return 0
  test_digest=$(hsm-digest-inputs "$test")
  [ ! -f "$test/lexicon.txt" ] || test_lexicon=$test/lexicon.txt
  [ ! -f "$test/text" ] || text_digest=$(hsm-digest-inputs "$test/text" ${test_lexicon:+"$test_lexicon"})
}

summarise_asr() {
  local system
  list_skipped "$exp"/data/*/skipped{_files,}.txt "$exp/align/skipped.txt"
  [ ! -f "$exp/stages/2.done" ] || say "the alignments are in $exp/align"
  [ ! -f "$exp/stages/8.done" ] || say "each system's words are in $exp/NAME/hyp.txt"
  [ -f "$exp/stages/9.done" ] || return 0
  for system in $systems; do
    awk -F '[ ":,]+' -v name="$system" '{ of[$2] = $3 } END {
      printf "%-6s  WER %6.2f  PER %6.2f  OOV %5.2f\n", name, of["wer"], of["per"], of["oov"] }' \
      "$exp/$system/scores.json"
  done
}
