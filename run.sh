#!/usr/bin/env bash
# Discover the phone-like units of a language in untranscribed speech.
#
# Usage: ./run.sh                                the whole recipe on a synthetic demo corpus
#        ./run.sh --target DIR --exp EXP [...]   DIR is a folder of recordings, or a Kaldi
#                                                data directory
# Once the package is installed, hsm-run is this script.
#
#   --model NAME               hshmm, which is the default, shmm, hmm or vqvae
#   --sources "DIR DIR ..."    train the prior on these transcribed languages
#   --prior FILE               or take a trained one; with neither, the one that ships
#   --units N                  about so many units; by default the speech decides
#   --trained FILE             learn nothing: apply an earlier run's final.mdl
#   --tier NAMES               take utterances from these ELAN or Praat tiers, not from pauses
#   --speakers HOW             auto, recording, folder, tier or label
#   --exclude-speakers NAMES   leave these out, such as the interviewer
#   --channel N                counted from 1; by default the mean of all
#   --report-speech false      keep all sound and spectrograms out of report.html
#   --ref FILE                 score against this CTM, TextGrid, ELAN file, or folder of them
#   --nj N  --cmd CMD          how many parallel jobs, and what launches them
#   --stage N  --stop-stage N  redo from one stage; stop after one
#   --seed N  --config FILE    conf/default.conf lists every setting; each is an option too
#
# Stages: 0 sources, 1 monophones, 2 front end, 3 prior, 4 target, 5 find units, 6 refine them,
# 7 decode, 8 score, 9 annotations, 10 report. The same command again resumes. Start with
# EXP/report.html; the units are in EXP/units.ctm, EXP/textgrid and EXP/eaf.
#
#  e.g.: ./run.sh --sources "data/swahili data/wolof" --target data/mboshi --exp exp/mboshi
# shellcheck disable=SC2154  # the settings are read from conf/default.conf
. "$(dirname "$0")/steps/lib/common.sh"
. "$HSM_ROOT/steps/lib/config.sh"
. "$HSM_ROOT/steps/lib/environment.sh"
. "$HSM_ROOT/steps/lib/stages.sh"
. "$HSM_ROOT/steps/lib/settings.sh"

prepare_sources() {
  rm -rf "$source_data"
  hsm-pool-data "${source_folders[@]}" "$source_data"
  step make_mfcc --mel-bins "$mel_bins" --normalise "$normalise" "$source_data"
  step make_feats "$source_data"
}

monophones() {
  step train_monophones --iterations "$monophone_iterations" --states "$states" \
    --gaussians "$gaussians" --silence-states "$silence_states" \
    --silence-gaussians "$silence_gaussians" "$@"
}

train_monophones() { monophones "$source_data" "$exp/monophones"; }

# The network, the sources' features through it, and monophones on those.
train_front_end() {
  local dir=$exp/front_end
  [ -f "$dir/network" ] || step train_network --epochs "$network_epochs" --device "$device" \
    "$exp/monophones/final.mdl" "$source_data" "$dir"
  [ -f "$dir/data/feats.scp" ] || step make_feats --network "$dir/network" "$source_data" "$dir/data"
  monophones "$dir/data" "$dir/monophones"
}

train_prior() {
  local start=$exp/monophones features=$source_data network=''
  if [ "$front_end" = network ]; then
    start=$exp/front_end/monophones features=$exp/front_end/data network=$exp/front_end/network
  fi
  hsm-init-prior --unit-dimension "$unit_dimension" --language-dimension "$language_dimension" \
    --mapping "$mapping" ${network:+--network "$network"} "$start/final.mdl" "$exp/prior/0.mdl"
  step train --transcripts true --iterations "$prior_iterations" --steps "$prior_steps" \
    --samples "$samples" --device "$device" "$features" "$exp/prior"
  write_file "$exp/prior.mdl" <"$exp/prior/final.mdl"
}

prepare_target() {
  step import_data --channel "$channel" --tier "$tier" --speakers "$speakers" \
    --exclude-speakers "$exclude_speakers" --min-speech "$min_speech" "$target" "$data"
  step make_mfcc --mel-bins "$mel_bins" --normalise "$normalise" --channel "$channel" "$data"
}

find_units() {
  step find_units --prior "$prior" --minutes "$subset_minutes" --iterations "$subset_iterations" \
    --merge-threshold "$merge_threshold" --units "$units" --adaptations "$adaptations" \
    --seed "$seed" --steps "$steps" --samples "$samples" --device "$device" "$data" "$exp/search" \
    -- --max-units "$max_units" --acoustic-scale "$acoustic_scale" --durations "$durations" \
    --decays "$decays" --finetune "$finetune" --states "$states" --gaussians "$gaussians" \
    --silence-states "$silence_states" --silence-gaussians "$silence_gaussians"
}

# The features of all the target's speech, as the model $1 reads them.
make_features() {
  local network=''
  [ "$front_end" != network ] || network=$1
  [ -f "$data/feats.scp" ] || step make_feats --network "$network" "$data"
}

refine_units() {
  make_features "$exp/search/final.mdl"
  mkdir -p "$exp/units"
  write_file "$exp/units/0.mdl" <"$exp/search/final.mdl"
  step train --iterations "$((iterations - subset_iterations))" --steps "$steps" \
    --samples "$samples" --seed "$seed" --device "$device" "$data" "$exp/units"
  cat "$exp/search/elbo.txt" "$exp/units/elbo.txt" | write_file "$exp/elbo.txt"
  if [ -n "$prior" ]; then
    step add_hints --ipa-map "$ipa_map" "$prior" "$exp/units/final.mdl" "$data" "$exp/units" \
      "$exp/final.mdl"
  else
    write_file "$exp/final.mdl" <"$exp/units/final.mdl"
  fi
}

train_vqvae() {
  make_features ''
  step train_vqvae --centroids "$units" --width "$vqvae_width" --epochs "$vqvae_epochs" \
    --seed "$seed" --device "$device" "$data" "$exp/units"
  write_file "$exp/final.mdl" <"$exp/units/final.mdl"
}

take_trained() {
  make_features "$trained"
  write_file "$exp/final.mdl" <"$trained"
}

decode() {
  step decode "$exp/final.mdl" "$data" "$exp/decode" "$utterance_units"
  place_units "$data" "$utterance_units" "$exp/units.ctm"
}

score() {
  local scores
  scores=$(hsm-score ${scoring[@]+"${scoring[@]}"} "$ref" "$exp/units.ctm")
  write_file "$exp/scores.json" <<<"$scores"
}

export_annotations() { step export "$exp/final.mdl" "$data" "$utterance_units" "$exp"; }

make_report() {
  launch --mem "$(memory_for "$utterance_units" 400)" 1 "$exp/log/report" \
    hsm-make-report --speech "$report_speech" \
    ${channel:+--channel "$channel"} ${ref:+--ref "$ref"} ${scoring[@]+"${scoring[@]}"} \
    "$exp" "$exp/report.html"
}

read_settings "$@"
lock_experiment
start_server
source_data=$exp/data/sources
data=$exp/data/target
utterance_units=$exp/decode/utterances.ctm
model_outputs=(final.mdl units elbo.txt data/target/feats.scp)
shape="states gaussians silence_states silence_gaussians"

if [ -n "$sources" ]; then
  run_stage 0 prepare_sources "sources_digest mel_bins normalise" data/sources
  run_stage 1 train_monophones "monophone_iterations $shape" monophones
  if [ "$front_end" = network ]; then run_stage 2 train_front_end network_epochs front_end; fi
  run_stage 3 train_prior "front_end unit_dimension language_dimension mapping prior_iterations \
    prior_steps samples" prior.mdl prior
fi
if [ -n "$target" ]; then
  run_stage 4 prepare_target "target_digest mel_bins normalise channel tier speakers \
    exclude_speakers" data/target
  if [ -n "$trained" ]; then
    run_stage 6 take_trained prior_digest "${model_outputs[@]}"
  elif [ "$model" = vqvae ]; then
    run_stage 6 train_vqvae "model units vqvae_width vqvae_epochs seed" "${model_outputs[@]}"
  else
    finetuning=''  # recorded only when on, so that runs of the first release resume
    [ "$finetune" = false ] || finetuning=finetune
    run_stage 5 find_units "model front_end prior_digest $shape max_units units merge_threshold \
      acoustic_scale durations decays subset_iterations subset_minutes adaptations steps samples \
      seed $finetuning" search
    run_stage 6 refine_units "iterations ipa_map_digest" "${model_outputs[@]}"
  fi
  run_stage 7 decode "" units.ctm decode scores.json report.html
  if [ -n "$ref" ]; then run_stage 8 score "ref_digest ref_tier" scores.json; fi
  # No output of this stage is ever removed unseen: the user may have edited it in ELAN or Praat.
  [ -d "$exp/eaf" ] && [ -d "$exp/textgrid" ] || rm -rf "$exp/export/log"
  run_stage 9 export_annotations "" export/log
  run_stage 10 make_report report_speech report.html
fi
summarise
