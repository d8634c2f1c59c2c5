#!/usr/bin/env bash
# Train recognisers on transcribed speech, align it, and recognise a test set.
#
# Usage: local/run_asr.sh --train DATA [--test DATA] --exp EXP [...]
#  e.g.: local/run_asr.sh --train data/an4/train --test data/an4/test --exp exp/an4
#
# Stages: 0 features, 1 maximum likelihood, 2 alignment, 3 graphs, 4 MMI, 5 hybrid, 6 from the prior,
# 7 the test's features, 8 recognition, 9 scores. The same command again resumes.
. "$(dirname "$0")/../steps/lib/recipe.sh"
ensure_environment asr "$@"
ask recipe recognition "$@"
open_experiment
start_server
data=$exp/data aligner=$exp/ml/train/final.mdl
encoded=${feature_extractor_digest:+$prior} # the prior, if all the systems read its encoder's features

# prepare PART [MINUTES]
prepare() {
  step make_mfcc --front-end-of "$encoded" --encoder "$encoder" "$data/$1"
  step make_feats --network "$encoded" --minutes "${2:-}" "$data/$1"
}

# features_for SYSTEM PART MODEL [MINUTES]: sets $features to their folder, making them if need be.
features_for() {
  features=$data/$2
  [ -n "$encoded" ] || [ "$1" = ml ] || [ "$1" = mmi ] || features=$exp/$1/data/$2
  [ -f "$features/feats.scp" ] || step make_feats --network "$3" --minutes "${4:-}" "$data/$2" "$features"
}

tune() {
  features_for "$1" held_out "$2"
  launch --mem 4G 1 "$exp/$1/log/tune" hsm-tune-search "$2" "$exp/graph/train" \
    "$data/held_out/text" "scp:$features/feats.scp" "$exp/$1/final.mdl"
  say "$1: $(grep '^hsm-tune-search: Chose' "$exp/$1/log/tune.1.log")"
}

if stage 0; then
  hsm-hold-out --replace "$train" "$data"
  prepare train "$minutes"
  prepare held_out
  for table in utt2num_frames feats.scp; do merge_tables "$data/all/$table" "$data"/{train,held_out}/"$table"; done
fi

if stage 1; then step train_ml --lexicon "$data/all/lexicon.txt" "$data/train" "$exp/ml/train"; fi

if stage 2; then step align "$aligner" "$data/all" "$exp/align"; fi

if stage 3; then # The graph for tuning knows nothing of the held-out text; the test's has all of it.
  for part in train all; do
    graph=$exp/graph/$part lexicon=$data/$part/lexicon.txt
    [ -n "$lm" ] || hsm-train-lm --order "$lm_order" --lexicon "$lexicon" "$data/$part/text" "$graph.arpa"
    launch --mem 8G 1 "$exp/graph/log/$part" hsm-make-graph "$aligner" "$lexicon" "${lm:-$graph.arpa}" "$graph"
    say "$(grep '^hsm-make-graph: ' "$exp/graph/log/$part.1.log")"
  done
  tune ml "$aligner"
fi

if stage 4; then
  hsm-init-mmi --order "$mmi_order" --acoustic-scale "$mmi_acoustic_scale" "$aligner" \
    "$exp/align/phones.ctm" "$exp/mmi/train/0.mdl"
  step train --transcripts true --iterations "$mmi_iterations" "$data/train" "$exp/mmi/train"
fi
if stage 4.tune; then tune mmi "$exp/mmi/train/final.mdl"; fi

if stage 5; then
  length=$(($(minutes_of "$data/train") + 1))
  step train_network --epochs "${hybrid_epochs:-$((length > 100 ? 3 : length < 32 ? 10 : 320 / length))}" \
    --hybrid true --start "$prior" "$aligner" "$data/train" "$exp/hybrid/train"
fi
if stage 5.tune; then tune hybrid "$exp/hybrid/train/hybrid.mdl"; fi

if stage 6; then # From a flat start, embeddings can settle on a poor alignment.
  dir=$exp/prior/train
  features_for prior train "$prior" "$minutes"
  nj=1 split_features "$features" "$dir/start" 15
  short_job "$dir/log/init" hsm-init-monophones --prior "$prior" --state-embeddings "$state_embeddings" \
    --boundaries "$exp/align/phones.ctm" "$data/all/lexicon.txt" "scp:$dir/start/1.scp" "$dir/0.mdl"
  step train --transcripts true --iterations "$prior_iterations" \
    --subset-iterations "$((prior_iterations * 2 / 3))" --subset-minutes 30 "$features" "$dir"
fi
if stage 6.tune; then tune prior "$exp/prior/train/final.mdl"; fi

if stage 7; then
  step import_data "$test" "$data/test"
  prepare test
fi

for system in ml mmi hybrid prior; do
  stage "8.$system" || continue
  features_for "$system" test "$exp/$system/final.mdl"
  step recognise "$exp/$system/final.mdl" "$exp/graph/all" "$features" "$exp/$system"
done

for system in ml mmi hybrid prior; do
  stage "9.$system" || continue
  save_output "$exp/$system/scores.json" hsm-score-words --lexicon "$exp/graph/all/lexicon.txt" \
    ${test_lexicon:+--test-lexicon "$test_lexicon"} "$test/text" "$exp/$system/hyp.txt"
done
finish
