#!/usr/bin/env bash
# fetch-libraries.sh DIRECTORY: makes DIRECTORY, with the sources of the libraries that the RPM and the
# archive have linked in, their licences and their versions. They are Debian's source packages, with
# Debian's security patches, from the mirrors that apt already uses.
set -euo pipefail

release=trixie # Debian 13.
# Each source package, with the file in which its authors give the licence, if there is one.
declare -A license_files=([libcsv]=COPYING.LESSER [libcyaml]=LICENSE [libmicrohttpd]=COPYING
    [libyaml]=License [lua5.4]='' [sqlite3]=LICENSE.md [yajl]=COPYING [zlib]=LICENSE)
mapfile -t names < <(printf '%s\n' "${!license_files[@]}" | sort)

die() {
    echo "fetch-libraries.sh: $*" >&2
    exit 1
}

# mirror LABEL: the first of apt's repositories that has that label.
mirror() {
    # shellcheck disable=SC2016 # apt fills in this field.
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | sed -n 1p
}

write_source_list() {
    local main security options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
    main=$(mirror Debian) security=$(mirror Debian-Security)
    [[ -n $main && -n $security ]] ||
        die "apt knows of no Debian mirror with security updates: run apt-get update on Debian 12 or later"
    echo "deb-src $options $main $release main"
    echo "deb-src $options $security $release-security main"
}

# SQLite is meant to be compiled as one generated file. Keeping only that spares later builds Tcl.
amalgamate_sqlite() {
    mv "$1" "$work/sqlite-tree"
    mkdir "$1" "$work/sqlite-build"
    make -s -C "$work/sqlite-build" -f ../sqlite-tree/Makefile.linux-gcc TOP=../sqlite-tree OPTS= \
        sqlite3.c >/dev/null
    mv "$work"/sqlite-build/sqlite3.[ch] "$1"
}

mkdir -p "$(dirname "$1")"
work=$(mktemp -d "$1.XXXXXX")
trap 'rm -rf "$work"' EXIT
libraries=$work/libraries
mkdir "$work/lists"
write_source_list >"$work/lists/debian.list"
"$(dirname "${BASH_SOURCE[0]}")/../unpack-sources.sh" "$work/lists" "$libraries" "${names[@]}"

for name in "${names[@]}"; do
    echo "$name $(dpkg-parsechangelog -l "$libraries/$name/debian/changelog" -S Version)"
    mkdir -p "$libraries/licenses/$name"
    (cd "$libraries/$name" && cp debian/copyright ${license_files[$name]:+"${license_files[$name]}"} \
        "../licenses/$name")
done >"$libraries/versions.txt"
amalgamate_sqlite "$libraries/sqlite3"
mv -T "$libraries" "$1"
