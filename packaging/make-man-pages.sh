#!/usr/bin/env bash
# make-man-pages.sh PROGRAM DIRECTORY: fills DIRECTORY with a man page for the program and one for each of
# its commands, from their help.
set -euo pipefail

program=$1 directory=$2
converter=$(dirname "${BASH_SOURCE[0]}")/help-to-man.awk
version=$("$program" --version)
pages=()

# commands [GROUP]: the lines of that help that list commands, one for each first word.
commands() {
    "$program" help "$@" |
        awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on && $1 !~ /^(help$|-)/ && !seen[$1]++'
}

# write_page SUMMARY SEE-ALSO [WORD...]
write_page() {
    local name
    name=$(IFS=- && set -- moonrank "${@:3}" && echo "$*")
    "$program" help "${@:3}" |
        awk -v name="$name" -v summary="$1" -v see_also="$2" -v version="$version" -f "$converter" |
        gzip -9n >"$directory/$name.1.gz"
    pages+=("$name")
}

# write_commands [GROUP]
write_commands() {
    local word summary list
    list=$(commands "$@")
    while read -r word summary; do
        if [[ -n $(commands "$@" "$word") ]]; then
            write_commands "$@" "$word"
        else
            write_page "$summary" moonrank "$@" "$word"
        fi
    done <<<"$list"
}

mkdir -p "$directory"
rm -f "$directory"/moonrank*.1.gz
write_commands
write_page "decide which waiting batch job goes next, and show why" "${pages[*]}"
