# shellcheck shell=bash disable=SC2154  # the variables are the calling script's
# For scripts that call run.sh many times. The array $rest holds the options for all of those calls.

run_recipe() {
  "$HSM_ROOT/run.sh" --nj "$nj" --cmd "$cmd" --device "$device" ${rest[@]+"${rest[@]}"} "$@" >/dev/null
}

# Prints the options for run.sh, each followed by the digest of the file that it names, if any.
_fingerprint() {
  local word
  for word in ${rest[@]+"${rest[@]}"}; do
    printf '%s\n' "$word"
    word=${word#--*=}
    [ -f "$word" ] || word=$HSM_ROOT/$word
    [ ! -f "$word" ] || cksum <"$word"
  done
}

# keep_settings FOLDER TEXT: what FOLDER holds must all come from the same inputs and options.
keep_settings() {
  local settings
  settings=$(printf '%s\n' "$2" && _fingerprint)
  mkdir -p "$1"
  [ -f "$1/settings" ] || write_file "$1/settings" <<<"$settings"
  [ "$(cat "$1/settings")" = "$settings" ] ||
    die "$1: holds results of other inputs or options; choose another folder"
}
