#!/usr/bin/env bash
# make-packages.sh BUILD LIBRARIES OUTPUT: writes the RPM, the archive and the sources archive into
# OUTPUT. BUILD is a finished build of the sources in LIBRARIES, as `./dev package` makes it.
set -euo pipefail
umask 022

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "$1") libraries=$(realpath "$2") output=$(realpath "$3")
version=$("$build/moonrank" --version)
version=${version##* }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# install_into DESTDIR PREFIX LIBDIR
install_into() {
    cmake "-DCMAKE_INSTALL_LIBDIR:PATH=$3" "$build" >/dev/null
    DESTDIR=$1 cmake --install "$build" --prefix "$2" --strip >/dev/null
}

# pack NAME: the archive of the directory NAME in $work.
pack() {
    tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w,a+rX \
        -czf "$output/$1.tar.gz" "$1"
    echo "$output/$1.tar.gz"
}

make_rpm() {
    install_into "$work/rpm-root" /usr lib64
    DESTDIR=$work/rpm-root cmake --install "$build" --prefix /usr --component configuration >/dev/null
    # Security scanners look for "bundled(NAME) = VERSION", with the authors' own version.
    sed -E 's/^([^ ]+) (.*really|[0-9]+:)?([0-9.]*[0-9]).*/Provides: bundled(\1) = \3/' \
        "$libraries/versions.txt" >"$work/bundled.inc"
    rpmbuild -bb --quiet --define "_topdir $work/rpm" --define "_sourcedir $work" \
        --define "moonrank_version $version" "$root/packaging/rpm/moonrank.spec" >&2
    local rpm=("$work"/rpm/RPMS/*/*.rpm)
    mv "${rpm[0]}" "$output"
    echo "$output/${rpm[0]##*/}"
}

make_archive() {
    local name
    name=moonrank-$version-linux-$(uname -m)
    install_into "$work/archive-root" /usr/local lib
    mv "$work/archive-root/usr/local" "$work/$name"
    pack "$name"
}

make_sources_archive() {
    local name=moonrank-$version-sources
    mkdir "$work/$name"
    tar -C "$root" --exclude={./.git,./build,'./build-*',./libraries,__pycache__,.pytest_cache} -c . |
        tar -C "$work/$name" -x
    cp -a "$libraries" "$work/$name/libraries"
    pack "$name"
}

make_rpm
make_archive
make_sources_archive
