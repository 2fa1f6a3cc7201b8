#!/usr/bin/env bash
# make-man-pages.sh PROGRAM DIRECTORY: fills DIRECTORY with a man page for the program, one for each of
# its commands and one for moonrank-build-plugin, from their help.
set -euo pipefail

program=$1 directory=$2
here=$(dirname "${BASH_SOURCE[0]}")
version=$("$program" --version)
pages=()

# commands [GROUP]: the lines of that help that list commands, one for each first word.
commands() {
    "$program" help "$@" |
        awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on && $1 !~ /^(help$|-)/ && !seen[$1]++'
}

# convert NAME SUMMARY SEE-ALSO: writes the page for the help that is on standard input.
convert() {
    awk -v name="$1" -v summary="$2" -v see_also="$3" -v version="$version" -f "$here/help-to-man.awk" |
        gzip -9n >"$directory/$1.1.gz"
}

# write_page SUMMARY SEE-ALSO [WORD...]
write_page() {
    local name
    name=$(IFS=- && set -- moonrank "${@:3}" && echo "$*")
    "$program" help "${@:3}" | convert "$name" "$1" "$2"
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
sh "$here/plugin/moonrank-build-plugin.sh" --help |
    convert moonrank-build-plugin "build the plugin for a release of Slurm" moonrank
pages+=(moonrank-build-plugin)
write_page "decide which waiting batch job goes next, and show why" "${pages[*]}"
