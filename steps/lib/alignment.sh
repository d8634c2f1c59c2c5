# shellcheck shell=bash
# The stages of hsm-align and hsm-transcribe, which sources this with its recipe's name in $recipe.
. "$(dirname "${BASH_SOURCE[0]}")/recipe.sh"
ensure_environment "" "$@"
ask recipe "$recipe" "$@"
open_experiment
start_server
placed=$exp/data/placed aligner=$exp/final.mdl dir=$exp/decode out=${exp%/*}
part="$dir/.work/{job}"

if stage 0; then
  find_speech "$target" "$data"
  options_for tier speakers exclude_speakers channel spelling lexicon drafting
  here hsm-import-transcripts "${options[@]}" ${files[@]+"${files[@]}"} "$target" "$data" "$out/letters.csv"
fi

if stage 1; then
  [ -f "$data/cmvn.scp" ] || step make_mfcc --front-end-of "$prior" --encoder "$encoder" --wide "$drafting" "$data"
  step make_feats --network "$prior" "$data"
fi

if stage 2; then # Long transcripts are placed again once the phones have been adapted.
  model=$exp/adapt/0.mdl rounds=1
  here hsm-init-aligner "$prior" "$data" "$model"
  grep -q '"whole":false' "$data/transcripts.json" && rounds="1 2"
  for round in $rounds; do
    short_job "$exp/adapt/$round/log/place" hsm-place-words "$model" "$data" "$placed"
    [ "$(minutes_of "$placed")" -gt 0 ] || break
    mkdir -p "$exp/adapt/$round" && write_file "$exp/adapt/$round/0.mdl" <"$model"
    step train --transcripts true --iterations "$iterations" --subset-iterations "$iterations" \
      --subset-minutes 30 "$placed" "$exp/adapt/$round"
    model=$exp/adapt/$round/final.mdl
  done
  write_file "$aligner" <"$model"
fi

if stage 3; then
  split_features "$placed" "$dir/.work"
  launch --mem 1G "$jobs" "$dir/log/align" hsm-align-words --skipped "$part.skipped" \
    "$aligner" "$data" "$placed/text" "scp:$part.scp" "$part".{phones.ctm,words.ctm,fits}
  check_skipped "$placed/utt2num_frames" "$part.skipped" "$dir/skipped.txt"
  for name in phones.ctm words.ctm fits; do merge_jobs "$dir/$name" "$part.$name"; done
  here hsm-gather-results --ctm {"$dir","$out"}/phones.ctm --ctm {"$dir","$out"}/words.ctm \
    --fits "$placed/text" "$dir/fits" "$out/fit.csv" "$data"
  rm -r "$dir/.work"
fi

if stage 4; then
  launch --mem "$(memory_for "$placed/text" 300000)" --gpu "$(gpus)" 1 "$exp/drafter/log/train" hsm-train-drafter \
    --seed "$seed" --device "$device" "$aligner" "$data" "$placed/text" "$exp"/drafter/{final.mdl,errors.json}
fi

if stage 5; then
  mkdir -p "$dir/.work" && : >"$dir/draft.ctm"
  awk 'NR == FNR { said[$1]; next } !($1 in said)' "$placed/text" "$data/mfcc.scp" >"$dir/.work/rest.scp"
  if [ -f "$exp/drafter/final.mdl" ] && [ -s "$dir/.work/rest.scp" ]; then
    jobs=$(here hsm-split-feats "$dir/.work/rest.scp" "$data/utt2num_frames" "$nj" "$dir/.work")
    launch --mem 2G "$jobs" "$dir/log/draft" hsm-draft-words \
      "$aligner" "$exp/drafter/final.mdl" "scp:$data/cmvn.scp" "scp:$part.scp" "$part.ctm"
    merge_jobs "$dir/draft.ctm" "$part.ctm"
  fi
  here hsm-gather-results --ctm {"$dir","$out"}/draft.ctm "$data"
  rm -r "$dir/.work"
fi

if stage 6; then export_annotations "$out" "$dir/phones.ctm" hsm-export-project "$out"; fi
finish
