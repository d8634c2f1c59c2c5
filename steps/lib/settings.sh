# shellcheck shell=bash disable=SC2034,SC2154  # these variables are run.sh's
# The settings of run.sh: read, checked, and reconciled with the prior before any work starts.

read_settings() {
  target='' exp='' sources='' prior='' trained='' ref='' config='' stage='' stop_stage=''
  nj=$(usable_cores)
  option_names="target exp sources prior trained ref config stage stop_stage nj cmd"
  read_config take_default "$HSM_ROOT/conf/default.conf"
  parse_options 0 0 "$@"
  on_command_line=$given
  [ -n "$target$sources" ] || read_config take_from_config "$HSM_ROOT/conf/demo.conf"
  # The examples in conf/ can be named from any folder.
  if [ ! -e "$config" ] && [ -f "$HSM_ROOT/$config" ]; then config=$HSM_ROOT/$config; fi
  [ -z "$config" ] || read_config take_from_config "$config"
  _check_values

  ensure_environment
  source_folders=()
  if [ -n "$sources" ]; then split_folders sources "$sources" && source_folders=("${folders[@]}"); fi
  [ -n "$target$sources" ] || _use_demo
  exp=$(absolute "${exp:-exp/$model}")
  [ "$subset_iterations" -lt "$iterations" ] || subset_iterations=$((iterations - 1))
  [ -z "$units" ] || [ "$subset_iterations" -gt 0 ] || die "--units needs at least 2 iterations"
  _choose_prior
  _digest_inputs
  scoring=()
  [ -z "$ref_tier" ] || scoring+=(--tier "$ref_tier")
  [ -z "$phone_map" ] || scoring+=(--phone-map "$phone_map")
}

_check_values() {
  require_values 'hshmm|shmm|hmm|vqvae' "hshmm, shmm, hmm or vqvae" model
  require_values 'speaker|utterance' "speaker or utterance" normalise
  require_values 'network|deltas' "network or deltas" front_end
  require_values 'direct|natural' "direct or natural" mapping
  require_values '[1-9][0-9]{0,5}' "a positive whole number" nj mel_bins states gaussians \
    silence_states silence_gaussians unit_dimension monophone_iterations prior_iterations \
    network_epochs prior_steps max_units iterations subset_minutes steps vqvae_width vqvae_epochs
  require_values '0|[1-9][0-9]{0,8}' "a whole number" seed language_dimension adaptations \
    subset_iterations samples
  require_values '([1-9][0-9]?|[1-4][0-9][0-9])?' "a number below 500, or empty" units
  require_values 'fixed|learned' "fixed or learned" durations
  require_values '[0-9]+(\.[0-9]*)?|\.[0-9]+' "a number such as 0.7" merge_threshold
  require_values '[0-9]?|10' "a stage from 0 to 10" stage stop_stage
  require_values '[0-9]{1,6}' "a whole number of seconds" min_speech
  require_values 'auto|recording|folder|tier|label' "auto, recording, folder, tier or label" speakers
  require_values 'true|false' "true or false" report_speech decays finetune
  require_values '([1-9][0-9]?)?' "counted from 1" channel
  require_values '1(\.0*)?|0?\.0*[1-9][0-9]*' "above 0 and at most 1" acoustic_scale
  [ "${stage:-0}" -le "${stop_stage:-99}" ] || die "--stage $stage comes after --stop-stage $stop_stage"
  [ -z "$sources" ] || [ -z "$prior" ] || die "give --sources or --prior, not both"
  [ -z "$target" ] || [ -d "$target" ] || die "$target: no such directory"
  [ -z "$ref" ] || [ -d "$ref" ] || require_file "$ref" "--ref names a reference alignment"
  [ -z "$prior" ] || require_file "$prior" "--prior names a trained prior"
  [ -z "$ipa_map" ] || require_file "$ipa_map" "--ipa-map names a table of phones"
  [ -z "$phone_map" ] || require_file "$phone_map" "--phone-map names a table of phones"
  if [ -n "$trained" ]; then
    require_file "$trained" "--trained names an earlier run's final.mdl"
    [ -z "$sources$prior" ] || die "--trained needs neither --sources nor --prior"
    [ -n "$target" ] || die "--trained needs --target, the recordings to apply it to"
  fi
  if was_given target && [ -z "$target" ]; then die "--target is empty"; fi
}

_use_demo() {
  exp=${exp:-exp/demo}
  say "no --target given: running the demo, on synthetic speech"
  if [ ! -f "$exp/corpus/complete" ]; then
    hsm-make-demo "$exp/corpus"
    touch "$exp/corpus/complete"
  fi
  target=$exp/corpus/target
  ref=${ref:-$target/phones.ctm}
  if [ -z "$prior" ]; then sources=demo source_folders=("$exp"/corpus/sources/*); fi
}

_choose_prior() {
  prior_digest=''
  [ "$model" != shmm ] || language_dimension=0
  if [ -n "$trained" ]; then
    case $(physical "$(dirname "$trained")")/ in
      "$(physical "$exp")"/ | "$(physical "$exp")"/units/ | "$(physical "$exp")"/search/*)
        die "$trained: would be overwritten; choose another --exp" ;;
    esac
    min_speech=0
    _follow_model "$trained"
  elif [[ $model != *shmm ]] && [ -z "$prior" ]; then
    [ -n "$target" ] || die "--model $model has no prior to train; give --target"
    [ "$finetune" = false ] || die "--model $model has no subspace to fine-tune"
    # The baselines have no sources to learn a front end from, and the HMM's ELBO never falls.
    if was_given front_end && [ "$front_end" = network ]; then die "--model $model has no network"; fi
    sources='' front_end=deltas
    was_given merge_threshold || merge_threshold=0
    was_given acoustic_scale || acoustic_scale=1
  elif [ -n "$sources" ]; then
    [ "$model" = shmm ] || [ "$language_dimension" -gt 0 ] || die "that is --model shmm"
    prior=$exp/prior.mdl
  else
    prior=${prior:-$HSM_PACKAGE/priors/default.mdl}
    _follow_model "$prior"
  fi
}

# Takes the settings that a prior or a trained model fixes.
_follow_model() {
  local description
  description=$(hsm-describe-model "$1")
  each_setting take_from_model "$1" <<<"$description"
  prior_digest=$(hsm-digest-inputs "$1")
}

# These also check the inputs, so that a fault in the last one is not found hours later.
_digest_inputs() {
  check_folders_apart ${target:+"$target"} ${source_folders[@]+"${source_folders[@]}"}
  [ -z "$target" ] || target_digest=$(hsm-digest-inputs "$target")
  [ -z "$ref" ] || ref_digest=$(hsm-digest-inputs "$ref" ${phone_map:+"$phone_map"})
  ipa_map_digest=''
  [ -z "$ipa_map" ] || ipa_map_digest=$(hsm-digest-inputs "$ipa_map")
  [ -z "$sources" ] || sources_digest=$(hsm-digest-inputs --transcribed \
    --oov-list "$exp/log/oov.txt" "${source_folders[@]}")
}

summarise() {
  list_skipped "$exp"/data/*/skipped{_files,}.txt "$exp"/{prior,decode}/skipped.txt
  if [ -f "$exp/stages/8.done" ] && [ -n "$ref" ]; then cat "$exp/scores.json"; fi
  if [ -f "$exp/stages/7.done" ]; then say "the units are in $exp/units.ctm"; fi
  if [ -f "$exp/stages/10.done" ]; then
    say "open $exp/report.html; files for Praat and ELAN are beside it, in textgrid/ and eaf/"
  fi
}
