#!/usr/bin/env bash
# unpack-sources.sh LISTS DIRECTORY SOURCE...: downloads Debian source packages, and unpacks each with
# its patches into DIRECTORY/NAME. A SOURCE is NAME or NAME=VERSION. LISTS is a directory of apt's
# source lists, with the repositories to ask. apt's own set-up stays as it is.
set -euo pipefail

die() {
    echo "unpack-sources.sh: $*" >&2
    exit 1
}

lists=$(realpath "$1") directory=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$directory" "$work"/{lists/partial,cache}

apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$lists"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update >&2 || true # What matters is whether the next step finds the sources.
(cd "$work" && "${apt[@]}" source --download-only --only-source "$@") >&2 ||
    die "apt-get source $* failed"
for name in "${@%%=*}"; do
    dpkg-source --no-check --no-copy -x "$work/${name}_"*.dsc "$directory/$name" &>"$work/log" ||
        die "cannot unpack $name: $(tail -n 1 "$work/log")"
done
