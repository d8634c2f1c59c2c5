# shellcheck shell=bash
# For scripts that call run.sh many times. The array $rest holds the options for all of those calls.
. "$(dirname "${BASH_SOURCE[0]}")/../../steps/lib/recipe.sh"

run_recipe() { "$HSM_ROOT/run.sh" --nj "$nj" --cmd "$cmd" --device "$device" ${rest[@]+"${rest[@]}"} "$@" >/dev/null; }

# keep_settings FOLDER TEXT: what FOLDER holds must all come from the same inputs, options and configs.
keep_settings() {
  local word wanted=$2
  for word in ${rest[@]+"${rest[@]}"}; do
    wanted+=$'\n'$word word=${word#--*=}
    [ -f "$word" ] || word=$HSM_ROOT/$word
    [ ! -f "$word" ] || wanted+=$'\n'$(cksum <"$word")
  done
  [ -f "$1/settings" ] || { mkdir -p "$1" && write_file "$1/settings" <<<"$wanted"; }
  [ "$(cat "$1/settings")" = "$wanted" ] || die "$1: holds results of other inputs or options; choose another folder"
}
