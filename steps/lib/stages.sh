# shellcheck shell=bash
# Which stages run, resume or are refused. Needs $exp, $stage and $stop_stage.
#
# EXP/stages/N.started records the settings and input digests of stage N, and is renamed N.done
# when the stage ends. Starting a stage renames the records of all later ones N.stale.

_last_stage=20

lock_experiment() {
  mkdir -p "${exp:?}/stages"
  exec 9>>"$exp/stages/lock"
  hsm-lock-folder "$exp/stages/lock" 9 "$$"
  # What the tools of a killed run were writing.
  find "$exp" -type f -name '.*.????????.partial' -exec rm -f {} + 2>/dev/null || true
}

# No input folder may hold the experiment, nor lie where its stages clear their data.
check_folders_apart() {
  local folder part
  for folder in "$@"; do
    for part in ${data_parts:-target sources}; do
      case $(physical "$folder")/ in
        "$(physical "$exp")/data/$part"/*) die "$folder: would be overwritten; choose another --exp" ;;
      esac
    done
    case $(physical "$exp")/ in
      "$(physical "$folder")"/*) die "$exp: lies inside the input $folder; choose another --exp" ;;
    esac
  done
}

# run_stage NUMBER FUNCTION "SETTING ..." OUTPUT...
# The settings are the variables that the result depends on. The outputs, relative to EXP, are
# removed when the stage starts afresh; the first must exist for it to count as finished.
run_stage() {
  local number=$1 name=$2 settings='' record=$exp/stages/$1 variable
  [ "$number" -le "${stop_stage:-99}" ] || return 0
  for variable in $3; do settings="$settings$variable=${!variable}"$'\n'; done
  shift 3
  [ "$1" != final.mdl ] || _model_stage=$number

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
    _protect_results "$number" "$name" "$settings" "$@"
    say "stage $number: $name"
    _clear_stage "$number" "$@"
    printf %s "$settings" | write_file "$record.started"
  fi
  "$name"
  mv "$record.started" "$record.done"
}

# Refuses to start stage $1 (named $2, with settings $3) afresh over what is not its to replace.
_protect_results() {
  local record=$exp/stages/$1 later output
  if [ ! -f "$record.done" ] && [ ! -f "$record.started" ] && [ ! -f "$record.stale" ]; then
    for output in "${@:4}"; do
      [ ! -e "$exp/$output" ] ||
        die "$exp/$output: was not made by a run here; move it, or choose another --exp"
    done
  fi
  # Stages after the model's only derive files from it, and --stage asks for the rest to be redone.
  if [ "$1" -gt "${_model_stage:-99}" ] || [ -n "${stage:-}" ]; then return 0; fi
  if [ -f "$record.done" ] && _same_settings "$record.done" "$3"; then return 0; fi
  for ((later = $1; later <= _last_stage; later++)); do
    [ ! -f "$exp/stages/$later.done" ] || die "stage $1 ($2) would replace the finished stage" \
      "$later in $exp; give --stage $1 to do that, or another --exp"
  done
}

# The records go first, the latest first, so that no stage looks finished after a half-removed one.
_clear_stage() {
  local output
  clear_stages_from "$1"
  for output in "${@:2}"; do rm -rf "${exp:?}/$output"; done
}

clear_stages_from() {
  local later record
  for ((later = _last_stage; later >= $1; later--)); do
    for record in "$exp/stages/$later".{done,started}; do
      [ ! -f "$record" ] || mv "$record" "${record%.*}.stale"
    done
  done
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
  echo "$(grep -vxF -- "${2%$'\n'}" "$1" | head -n 1), which is no longer asked for"
}
