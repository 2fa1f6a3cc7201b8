#!/usr/bin/env bash
# fetch-source.sh CACHE: prints the directory, under CACHE, that holds the source of the installed
# Slurm. It asks the repositories that apt already uses, and leaves apt's own set-up as it is.
set -euo pipefail

die() {
    echo "fetch-source.sh: $*: give a Slurm source tree instead, as in ./dev plugin TREE" >&2
    exit 1
}

source=$(dpkg-query -W -f '${source:Package}=${source:Version}' libslurm-dev 2>/dev/null) ||
    die "libslurm-dev is not installed"
tree=$1/${source//[=:]/_}
if [[ ! -d $tree ]]; then
    echo "fetch-source.sh: fetching $source" >&2
    mkdir -p "$1"
    work=$(mktemp -d "$1/fetching.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    mkdir -p "$work/lists"

    # Only the repositories that offer Slurm: others may have no source at all.
    sites=$(apt-cache madison libslurm-dev | awk '{ print $5 }')
    [[ -n $sites ]] || die "apt knows of no repository with Slurm (try apt-get update)"
    for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
        grep -qsF -e "$sites" -e mirror+file: "$file" || continue
        sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$work/lists/${file##*/}"
    done
    "$(dirname "${BASH_SOURCE[0]}")/../../../packaging/unpack-sources.sh" "$work/lists" "$work" "$source" ||
        die "cannot get $source"
    # Another run may have been quicker.
    mv -T "$work/${source%%=*}" "$tree" 2>/dev/null || [[ -d $tree ]]
fi
echo "$tree"
