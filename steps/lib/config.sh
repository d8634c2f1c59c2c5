# shellcheck shell=bash
# Config files: one `name=value` a line, and comments after #. They are read, never run.

# Calls function $1 with the name, the value and the place of each setting on standard input,
# which comes from the file named $2.
each_setting() {
  local line number=0 value
  local pattern='^[[:space:]]*(--)?([a-z_-]+)[[:space:]]*=[[:space:]]*(.*[^[:space:]])?[[:space:]]*$'
  local quoted="^([^#=]*=[[:space:]]*(\"[^\"]*\"|'[^']*'))[[:space:]]*(#.*)?\$"
  while IFS= read -r line || [ -n "$line" ]; do
    number=$((number + 1))
    line=" ${line#$'\357\273\277'}"
    [[ $line != *$'\r'*[^[:space:]]* ]] || die "$2: has old Mac line ends (CR); save it with LF"
    line=${line//$'\302\240'/ } # no-break spaces, as pasted from a page
    if [[ $line =~ $quoted ]]; then line=${BASH_REMATCH[1]}; else line=${line%%[[:space:]]#*}; fi
    [[ $line =~ [^[:space:]] ]] || continue
    [[ $line =~ $pattern ]] || die "$2:$number: expected name=value, in a UTF-8 text file"
    value=${BASH_REMATCH[3]}
    case $value in \"*\" | \'*\') value=${value:1:${#value}-2} ;; esac
    "$1" "${BASH_REMATCH[2]//-/_}" "$value" "$2:$number"
  done
}

# Calls function $1 for each setting of the file $2.
read_config() {
  require_file "$2" "it should hold settings, one name=value a line"
  # shellcheck disable=SC2094  # the name is only for messages
  each_setting "$1" "$2" <"$2"
}

was_given() { [[ ${given:-} == *" $1 "* ]]; }

# The three sources of a setting, for each_setting. Each yields to the command line.
take_default() {
  printf -v "$1" %s "$2"
  option_names="${option_names:-} $1"
}

take_from_config() {
  is_option "$1" || die "$3: unknown setting \"$1\"; conf/${defaults:-default.conf} lists them all"
  [[ ${on_command_line:-} == *" $1 "* ]] || set_option "$1" "$2"
}

take_from_model() {
  if was_given "$1" && [ "${!1}" != "$2" ]; then
    die "${3%:*}: was trained with $1=$2, not ${!1}; train a prior that fits with --sources"
  fi
  printf -v "$1" %s "$2"
}
