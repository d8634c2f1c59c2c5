#!/usr/bin/env bash
# Discover the phone-like units of a language in untranscribed speech.
#
# Usage: ./run.sh                                the whole recipe on a synthetic demo corpus
#        ./run.sh --target DIR --exp EXP [...]   DIR is a Kaldi data directory
#
#   --model hshmm|shmm|hmm     default hshmm
#   --sources "DIR DIR ..."    train the prior on these transcribed languages
#   --prior FILE               or take a trained one
#   --ref FILE                 score against this alignment
#   --nj N  --cmd CMD          how many parallel jobs, and what launches them
#   --stage N  --stop-stage N  redo from one stage; stop after one
#   --seed N  --config FILE    conf/default.conf lists every setting; each is an option too
#
# Stages: 0 sources, 1 monophones, 2 front end, 3 prior, 4 target, 5 features, 6 units, 7 decode,
# 8 score. The same command again resumes. The units are in EXP/units.ctm.
#
#  e.g.: ./run.sh --sources "data/swahili data/wolof" --target data/mboshi --exp exp/mboshi
# shellcheck disable=SC2154  # the settings are read from conf/default.conf
. "$(dirname "$0")/steps/lib/common.sh"
. "$HSM_ROOT/steps/lib/config.sh"
. "$HSM_ROOT/steps/lib/environment.sh"
. "$HSM_ROOT/steps/lib/stages.sh"
. "$HSM_ROOT/steps/lib/settings.sh"

step() { "$HSM_ROOT/steps/$1.sh" --nj "$nj" --cmd "$cmd" "${@:2}"; }

prepare_sources() {
  rm -rf "$source_data"
  hsm-pool-data "${source_folders[@]}" "$source_data"
  step make_mfcc --mel-bins "$mel_bins" --normalise "$normalise" "$source_data"
  step make_feats "$source_data"
}

train_monophones() {
  step train_monophones --iterations "$monophone_iterations" --states "$states" \
    --gaussians "$gaussians" --silence-states "$silence_states" \
    --silence-gaussians "$silence_gaussians" "$source_data" "$exp/monophones"
}

train_prior() {
  hsm-init-prior --unit-dimension "$unit_dimension" --language-dimension "$language_dimension" \
    --mapping "$mapping" "$exp/monophones/final.mdl" "$exp/prior/0.mdl"
  step train --transcripts true --iterations "$prior_iterations" --steps "$prior_steps" \
    --samples "$samples" --device "$device" "$source_data" "$exp/prior"
  write_file "$exp/prior.mdl" <"$exp/prior/final.mdl"
}

prepare_target() {
  hsm-import-data "$target" "$data"
  step make_mfcc --mel-bins "$mel_bins" --normalise "$normalise" --channel "$channel" "$data"
}

make_features() {
  step make_feats "$data"
}

discover_units() {
  hsm-init-units ${prior:+--prior "$prior"} --units "$units" --states "$states" \
    --gaussians "$gaussians" --silence-states "$silence_states" \
    --silence-gaussians "$silence_gaussians" --acoustic-scale "$acoustic_scale" --seed "$seed" \
    "scp:$data/feats.scp" "$exp/units/0.mdl"
  step train --iterations "$iterations" --subset-iterations "$subset_iterations" \
    --subset-minutes "$subset_minutes" --steps "$steps" --samples "$samples" --seed "$seed" \
    --device "$device" "$data" "$exp/units"
  write_file "$exp/final.mdl" <"$exp/units/final.mdl"
}

decode() {
  step decode "$exp/final.mdl" "$data" "$exp/decode" "$exp/units.ctm"
}

score() {
  local scores
  scores=$(hsm-score "$ref" "$exp/units.ctm")
  write_file "$exp/scores.json" <<<"$scores"
}

read_settings "$@"
lock_experiment
source_data=$exp/data/sources
data=$exp/data/target
shape="states gaussians silence_states silence_gaussians"

if [ -n "$sources" ]; then
  run_stage 0 prepare_sources "sources_digest mel_bins normalise" data/sources
  run_stage 1 train_monophones "monophone_iterations $shape" monophones
  run_stage 3 train_prior \
    "unit_dimension language_dimension mapping prior_iterations prior_steps samples" prior.mdl prior
fi
if [ -n "$target" ]; then
  run_stage 4 prepare_target "target_digest mel_bins normalise channel" data/target
  run_stage 5 make_features "front_end prior_digest" data/target/feats.scp
  run_stage 6 discover_units "model $shape units acoustic_scale iterations subset_iterations \
    subset_minutes steps samples seed" final.mdl units
  run_stage 7 decode "" units.ctm decode scores.json
  if [ -n "$ref" ]; then run_stage 8 score ref_digest scores.json; fi
fi
summarise
