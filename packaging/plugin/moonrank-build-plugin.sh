#!/bin/sh
# Builds the Slurm plugin from an installed moonrank. CMake fills in the two values below.
set -eu

# The directory with the plugin's archive and sources, and the shared libraries that it needs.
parts=$(dirname "$(readlink -f "$0")")/'@bin_to_plugin_parts@'
libraries='@plugin_runtime_libraries@'

usage() {
    cat <<'END'
Usage: moonrank-build-plugin SOURCE [DIRECTORY]

Builds the plugin for slurmctld, site_factor_moonrank.so, into DIRECTORY or
else the current directory. SOURCE is the source of the very release of Slurm
that the controller runs: a directory, configured or not, or a tar archive.

It needs only a C compiler, which is cc unless CC names another. It installs
nothing. Slurm rejects a plugin that was built for another release, so run it
again for every upgrade of Slurm.

Options:
  -h, --help  Print this help.

Examples:
  # Build from the archive that Slurm was installed from.
  moonrank-build-plugin slurm-25.11.7.tar.bz2
END
}

die() {
    echo "moonrank-build-plugin: $*" >&2
    exit 1
}

case $#:${1-} in
1:-h | 1:--help) usage && exit ;;
[12]:[!-]*) ;;
*) usage >&2 && exit 2 ;;
esac
tree=$1 output=${2-.} compiler=${CC:-cc}
command -v "${compiler%% *}" >/dev/null || die "there is no C compiler '$compiler': install gcc, or set CC"
[ -e "$tree" ] || die "$tree does not exist"
if [ ! -d "$output" ] || [ ! -w "$output" ]; then
    die "$output is not a directory that you can write to"
fi
plugin=$(readlink -f "$output")/site_factor_moonrank.so

work=$(mktemp -d)
trap 'rm -rf "$work" "$plugin.new"' EXIT
trap 'exit 1' HUP INT TERM
if [ ! -d "$tree" ]; then
    tree=$work/$(basename "$1")
    mkdir "$tree"
    tar -xf "$1" -C "$tree" --strip-components=1 || die "cannot unpack $1"
fi
release=$(sh "$parts/prepare-slurm-headers.sh" "$tree" "$work/headers")

# slurmctld may load other copies of Lua and libyaml, so only the plugin's hooks are exported. The
# code stays mapped for a worker thread that outlasts the plugin's `fini`.
# shellcheck disable=SC2086 # CC and the libraries may have several words.
$compiler -std=gnu11 -O2 -DNDEBUG -D_GNU_SOURCE -ffp-contract=off -fPIC -fvisibility=hidden -pthread \
    -isystem "$tree" -isystem "$work/headers" -I "$parts/source" -I "$parts/source/include" \
    -shared -o "$plugin.new" "$parts"/source/sources/slurm/plugin/slurmctld/*.c \
    "$parts/libmoonrank-plugin.a" $libraries -lm -Wl,--exclude-libs,ALL -Wl,-z,nodelete ||
    die "the plugin did not compile against Slurm $release"
# By renaming, as a running controller would crash if its plugin were overwritten.
chmod 755 "$plugin.new"
mv -f "$plugin.new" "$plugin"

cat <<END
Built $plugin for Slurm $release.

On each controller, install it in a directory that this command lists:
    scontrol show config | grep PluginDir
Then add these lines to slurm.conf, and restart slurmctld:
    PrioritySiteFactorPlugin=site_factor/moonrank
    PrioritySiteFactorParameters=config=/etc/moonrank/moonrank.yaml
END
installed=$(slurmctld -V 2>/dev/null) || installed=$release
[ "${installed##* }" = "$release" ] ||
    echo "warning: this machine's slurmctld is ${installed##* }, which will reject this plugin." >&2
