# shellcheck shell=bash
# Which stages run, resume or are refused. Needs $exp, $stage and $stop_stage.
#
# EXP/stages/N.started records the settings and input digests of stage N, and is renamed N.done
# when the stage ends. Starting a stage removes the records of all later ones.

lock_experiment() {
  mkdir -p "${exp:?}/stages"
  exec 9>>"$exp/stages/lock"
  hsm-lock-folder "$exp/stages/lock" 9 "$$"
}

# run_stage NUMBER FUNCTION "SETTING ..." OUTPUT...
# The settings are the variables that the result depends on. The outputs, relative to EXP, are
# removed when the stage starts afresh; the first must exist for it to count as finished.
run_stage() {
  local number=$1 name=$2 settings='' record=$exp/stages/$1 variable later output
  [ "$number" -le "${stop_stage:-99}" ] || return 0
  for variable in $3; do settings="$settings$variable=${!variable}"$'\n'; done
  shift 3

  if [ -f "$record.done" ] && [ -e "$exp/$1" ]; then
    if [ -z "${stage:-}" ] || [ "$number" -lt "$stage" ]; then
      _same_settings "$record.done" "$settings" && return 0
      die "stage $number ($name) in $exp was finished with $(_change "$record.done" "$settings");" \
        "give --stage $number to redo it, or another --exp"
    fi
  elif [ "$number" -lt "${stage:-0}" ]; then
    die "stage $number ($name) has not been finished in $exp; start from --stage $number"
  fi

  if [ -f "$record.started" ] && _same_settings "$record.started" "$settings"; then
    say "stage $number: $name, resumed"
  else
    say "stage $number: $name"
    for ((later = 20; later >= number; later--)); do
      set -- "$@" "stages/$later.done" "stages/$later.started"
    done
    # The records go first, so that no half-removed stage looks finished.
    for ((output = $#; output >= 1; output--)); do
      [ ! -e "$exp/${!output}" ] || rm -rf "${exp:?}/${!output}"
    done
    printf %s "$settings" | write_file "$record.started"
  fi
  "$name"
  mv "$record.started" "$record.done"
}

_same_settings() { [ "$(cat "$1")" = "${2%$'\n'}" ]; }

# Describes the first setting in $2 that differs from the record $1.
_change() {
  local line
  while IFS= read -r line; do
    if ! grep -qxF -- "$line" "$1"; then
      case $line in
        *_digest=*) echo "a ${line%%_digest=*} that has changed since" ;;
        *) echo "$(grep -- "^${line%%=*}=" "$1" || echo other settings), not ${line#*=}" ;;
      esac
      return
    fi
  done <<<"$2"
}
