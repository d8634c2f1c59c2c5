# shellcheck shell=bash
# compute_features DATA OUT NAME LAUNCH-OPTIONS tool options...
#
# Runs a tool that reads audio over DATA, in $nj jobs: OUT/NAME.scp, OUT/utt2num_frames, OUT/skipped.txt.
compute_features() {
  local data=$1 out=$2 name=$3 dir=$2/$3 jobs resources
  read -r -a resources <<<"$4"
  shift 4
  require_file "$data/utt2spk" "make a complete data directory with hsm-import-data"
  rm -rf "$dir" "$out/$name.scp"
  jobs=$(hsm-split-data "$data" "${nj:-1}" "$dir")
  launch "${resources[@]}" "$jobs" "$out/log/$name" "$@" \
    --utt2num-frames "$dir/{job}/utt2num_frames" --skipped "$dir/{job}/skipped" \
    "$dir/{job}" "ark,scp:$dir/{job}/$name.ark,$dir/{job}/$name.scp"

  job_files "$jobs" "$dir/{job}/skipped"
  hsm-check-skipped "$data/utt2spk" "${files[@]:?}" "$out/skipped.txt"
  job_files "$jobs" "$dir/{job}/utt2num_frames"
  merge_tables "$out/utt2num_frames" "${files[@]}"
  job_files "$jobs" "$dir/{job}/$name.scp"
  merge_tables "$out/$name.scp" "${files[@]}"
}
