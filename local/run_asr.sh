#!/usr/bin/env bash
# Train recognisers on transcribed speech, align it, and recognise a test set.
#
# Usage: local/run_asr.sh --train DATA [--test DATA] --exp EXP [...]
#
#   --train DATA               a Kaldi data directory with text and lexicon.txt
#   --test DATA                another, scored if it has a text; or a folder of recordings
#   --systems "NAME ..."       of ml, mmi, hybrid and prior; by default all
#   --lm FILE                  an ARPA language model; by default one is made from the training text
#   --boundaries FILE          start from these phones' times: a CTM, or TextGrid or ELAN files
#   --nj N  --cmd CMD          how many parallel jobs, and what launches them
#   --stage N  --stop-stage N  redo from one stage; stop after one
#   --config FILE              conf/asr.conf lists every setting; each is an option too
#
# Stages: 0 features, 1 maximum likelihood, 2 alignment, 3 graphs, 4 MMI, 5 hybrid, 6 from the prior,
# 7 the test's features, 8 recognition, 9 scores. The same command again resumes. Alignments are in
# EXP/align; each system's words and scores are in EXP/NAME/hyp.txt and scores.json.
#
#  e.g.: local/run_asr.sh --train data/an4/train --test data/an4/test --exp exp/an4
# shellcheck disable=SC2154  # the settings are read from conf/asr.conf
. "$(dirname "$0")/../steps/lib/common.sh"
. "$HSM_ROOT/steps/lib/config.sh"
. "$HSM_ROOT/steps/lib/environment.sh"
. "$HSM_ROOT/steps/lib/stages.sh"
. "$HSM_ROOT/local/lib/asr_settings.sh"

make_mfcc() { step make_mfcc --mel-bins "$mel_bins" --normalise "$normalise" --channel "$channel" "$1"; }

prepare_training() {
  local table
  rm -rf "$data"/{all,train,held_out}
  hsm-hold-out "$train" "$data"
  make_mfcc "$data/train"
  make_mfcc "$data/held_out"
  step make_feats --minutes "$minutes" "$data/train"
  step make_feats "$data/held_out"
  for table in feats.scp utt2num_frames; do
    merge_tables "$data/all/$table" "$data"/{train,held_out}/"$table"
  done
}

train_ml() {
  step train_ml --gaussians "$gaussians" --iterations "$ml_iterations" --lexicon "$lexicon" \
    --boundaries "$boundaries" --tier "$tier" --phone-map "$phone_map" "$data/train" "$exp/ml/train"
}

align() { step align "$aligner" "$data/all" "$exp/align"; }

# The graph for tuning knows nothing of the held-out text; the test's has all of it.
make_graphs() {
  local part
  for part in train all; do
    [ -n "$lm" ] || hsm-train-lm --order "$lm_order" --lexicon "$data/$part/lexicon.txt" \
      "$data/$part/text" "$exp/graph/$part.arpa"
    launch --mem 8G 1 "$exp/graph/log/$part" hsm-make-graph "$aligner" "$data/$part/lexicon.txt" \
      "${lm:-$exp/graph/$part.arpa}" "$exp/graph/$part"
    say "$(grep '^hsm-make-graph: ' "$exp/graph/log/$part.1.log")"
  done
  tune ml "$aligner"
}

# Sets $features to the folder of part $2's features for system $1, making them with model $3.
features_for() {
  features=$data/$2
  case $1 in ml | mmi) return ;; esac
  features=$exp/$1/data/$2
  [ -f "$features/feats.scp" ] || step make_feats --network "$3" --minutes "${4:-}" "$data/$2" "$features"
}

tune() {
  features_for "$1" held_out "$2"
  launch --mem 4G 1 "$exp/$1/log/tune" hsm-tune-search "$2" "$exp/graph/train" \
    "$data/held_out/text" "scp:$features/feats.scp" "$exp/$1/final.mdl"
  say "$1: $(grep '^hsm-tune-search: Chose' "$exp/$1/log/tune.1.log")"
}

train_mmi() {
  hsm-init-mmi --order "$mmi_order" --acoustic-scale "$mmi_acoustic_scale" "$aligner" \
    "$exp/align/phones.ctm" "$exp/mmi/train/0.mdl"
  step train --transcripts true --iterations "$mmi_iterations" "$data/train" "$exp/mmi/train"
  tune mmi "$exp/mmi/train/final.mdl"
}

train_hybrid() {
  local dir=$exp/hybrid/train epochs
  epochs=$(($(minutes_of "$data/train") + 1))
  epochs=$((epochs > 100 ? 3 : epochs < 32 ? 10 : 320 / epochs))
  [ -f "$dir/hybrid.mdl" ] || step train_network --hybrid true --epochs "${hybrid_epochs:-$epochs}" \
    --start "$prior" --seed "$seed" --device "$device" "$aligner" "$data/train" "$dir"
  tune hybrid "$dir/hybrid.mdl"
}

train_from_prior() {
  local dir=$exp/prior/train
  features_for prior train "$prior" "$minutes"
  # From a flat start, embeddings can settle on a poor alignment.
  nj=1 split_features "$features" "$dir/start" 15
  short_job "$dir/log/init" hsm-init-monophones --durations learned --prior "$prior" \
    --state-embeddings "$state_embeddings" --boundaries "$exp/align/phones.ctm" \
    "$lexicon" "scp:$dir/start/1.scp" "$dir/0.mdl"
  step train --transcripts true --iterations "$prior_iterations" --device "$device" \
    --subset-iterations "$((prior_iterations * 2 / 3))" --subset-minutes 30 "$features" "$dir"
  tune prior "$dir/final.mdl"
}

prepare_test() {
  step import_data --channel "$channel" "$test" "$data/test"
  make_mfcc "$data/test"
  step make_feats "$data/test"
}

recognise() {
  local system
  for system in $systems; do
    [ ! -f "$exp/$system/hyp.txt" ] || continue
    features_for "$system" test "$exp/$system/final.mdl"
    step recognise "$exp/$system/final.mdl" "$exp/graph/all" "$features" "$exp/$system"
  done
}

score() {
  local system scores
  for system in $systems; do
    scores=$(hsm-score-words --lexicon "$exp/graph/all/lexicon.txt" \
      ${test_lexicon:+--test-lexicon "$test_lexicon"} "$test/text" "$exp/$system/hyp.txt")
    write_file "$exp/$system/scores.json" <<<"$scores"
  done
}

read_asr_settings "$@"
lock_experiment
start_server
data=$exp/data
lexicon=$data/all/lexicon.txt
aligner=$exp/ml/train/final.mdl

run_stage 0 prepare_training "train_digest mel_bins normalise channel minutes" \
  data/all data/train data/held_out
run_stage 1 train_ml "gaussians ml_iterations boundaries_digest tier" ml/train
# Its TextGrid and ELAN files are not listed: the user may have edited them.
run_stage 2 align "" align/phones.ctm align/words.ctm
run_stage 3 make_graphs "lm_digest lm_order" ml/final.mdl graph
if chosen mmi; then
  run_stage 4 train_mmi "mmi_iterations mmi_order mmi_acoustic_scale" mmi/final.mdl mmi
fi
if chosen hybrid; then run_stage 5 train_hybrid "prior_digest hybrid_epochs seed" hybrid/final.mdl hybrid; fi
if chosen prior; then
  run_stage 6 train_from_prior "prior_digest prior_iterations state_embeddings" prior/final.mdl prior
fi
if [ -n "$test" ]; then
  run_stage 7 prepare_test test_digest data/test {hybrid,prior}/data/test
  run_stage 8 recognise systems {ml,mmi,hybrid,prior}/{hyp.txt,scores.json}
  if [ -f "$test/text" ]; then run_stage 9 score text_digest {ml,mmi,hybrid,prior}/scores.json; fi
fi
summarise_asr
