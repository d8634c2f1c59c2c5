# shellcheck shell=bash
# Source this file for `launch`, through which every parallel step runs:
#
#   launch [--mem M] [--num-threads N] [--gpu N] NJ LOG_PREFIX command args...
#
# It runs NJ jobs through $cmd, with the logs LOG_PREFIX.1.log and so on. In the arguments, {job}
# becomes the job's number; all else reaches the command as it stands.

# Sets $word to a bash word that means $1 and holds neither white space nor the letters JOB, which
# launchers would rewrite. Kaldi's also expand it in a here-document, so $ and ` are hidden too.
_launch_encode() {
  local LC_ALL=C rest=$1 plain code
  case $rest in
    '' | *[!A-Za-z0-9_./:,+@%=-]* | *JOB*) word= ;;
    *) word=$rest && return ;;
  esac
  while :; do
    plain=${rest%%[!A-Za-z0-9_./:,+@%=-]*}
    word=$word${plain//JOB/J\\x4fB}
    rest=${rest:${#plain}}
    [ -n "$rest" ] || break
    printf -v code %d "'${rest:0:1}"
    printf -v code '\\x%02x' "$((code & 255))"
    word=$word$code
    rest=${rest:1}
  done
  word="\$'$word'"
}

# Whether a path can stand unquoted in a shell command, and as a scheduler's output file.
_launch_is_plain() {
  local LC_ALL=C
  case $1 in *[!A-Za-z0-9_./+@=$'\200'-$'\377'-]*) return 1 ;; esac
}

# Kaldi's launchers paste the log's path, and on a cluster the working directory, into shell
# commands. Shortens $log_prefix if that makes it safe for launcher $1, and otherwise refuses.
_launch_check_paths() {
  local path
  _launch_is_plain "$log_prefix" || log_prefix=./${log_prefix#"$PWD"/}
  if ! _launch_is_plain "$log_prefix"; then
    path=${log_prefix#./}
  elif [ "${1##*/}" != run.pl ] && path=$(pwd -P) && ! _launch_is_plain "$path"; then
    :
  else
    return 0
  fi
  printf '%s\n' "${0##*/}: $path: ${1##*/} cannot take spaces or punctuation in this path;\
 choose a plainer one, or use hsm-launch" >&2
  return 1
}

launch() {
  local options=() launcher=() words=() threads=1 variable=JOB mark='{job}'
  local nj log_prefix name argument encoded word
  while :; do
    case $1 in
      --num-threads) threads=$2 ;;
      --mem | --gpu | --max-jobs-run) ;;
      *) break ;;
    esac
    options+=("$1" "$2")
    shift 2
  done
  nj=$1 log_prefix=$2
  shift 2

  IFS=$' \t' read -r -a launcher <<<"${cmd:-hsm-launch}"
  case $log_prefix in -*) log_prefix=./$log_prefix ;; esac
  case " ${launcher[*]} " in
    *[\ /]"hsm-launch "*) ;;
    *)
      _launch_check_paths "${launcher[0]}" || return
      # Other launchers do not cap threads, and pass on little of the environment.
      words=(export "OMP_NUM_THREADS=$threads")
      for name in PATH PYTHONPATH HSM_PYTHON NUMBA_CACHE_DIR; do
        [ -n "${!name:-}" ] || continue
        _launch_encode "${!name}"
        words+=("$name=$word")
      done
      words+=(';')
      ;;
  esac
  # A launcher takes any name for the job number; find one that the log's path does not hold.
  while [[ $log_prefix == *"$variable"* ]]; do variable=${variable}X; done

  words+=(exec)
  for argument in "$@"; do
    encoded=
    while [[ $argument == *"$mark"* ]]; do
      _launch_encode "${argument%%"$mark"*}"
      encoded=$encoded$word$variable
      argument=${argument#*"$mark"}
    done
    word=
    if [ -n "$argument" ] || [ -z "$encoded" ]; then _launch_encode "$argument"; fi
    words+=("$encoded$word")
  done
  "${launcher[@]}" ${options[@]+"${options[@]}"} "$variable=1:$nj" \
    "$log_prefix.$variable.log" "${words[@]}"
}
