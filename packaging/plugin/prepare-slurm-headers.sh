#!/bin/sh
# prepare-slurm-headers.sh TREE DIRECTORY: checks that TREE is the source of a release of Slurm that the
# plugin supports, and prints that release. A tree that has not been configured lacks two headers, so
# it writes those into DIRECTORY. The structures that the plugin reads do not depend on config.h.
set -eu

oldest=22.05 newest=26.05
tree=$1 directory=$2

die() {
    echo "$*" >&2
    exit 1
}

meta() {
    awk -v key="$1:" '$1 == key { print $2 + 0; exit }' "$tree/META"
}

# is_before A B, for releases such as 24.11.
is_before() {
    [ "${1%.*}${1#*.}" -lt "${2%.*}${2#*.}" ]
}

for file in META src/slurmctld/slurmctld.h; do
    [ -f "$tree/$file" ] ||
        die "$tree is not Slurm's source, as it has no $file." \
            "Name Slurm's source archive, or the directory that has META and src/ in it." \
            "The installed headers are not enough."
done
major=$(meta Major) minor=$(meta Minor) micro=$(meta Micro)
if [ -z "$major" ] || [ -z "$minor" ] || [ -z "$micro" ]; then
    die "$tree/META does not give Slurm's release."
fi
series=$(printf %d.%02d "$major" "$minor")
if is_before "$series" $oldest; then
    die "$tree is Slurm $series.$micro, and the plugin needs $oldest or later."
elif is_before $newest "$series"; then
    echo "warning: this moonrank knows Slurm up to $newest. Try the plugin on a test cluster first." >&2
fi

# A header that is already right keeps its time, so that nothing is rebuilt for it.
mkdir -p "$directory/slurm"
[ -e "$directory/config.h" ] || : >"$directory/config.h"
header=$(sed "s/^#undef SLURM_VERSION_NUMBER/#define SLURM_VERSION_NUMBER \
$(((major << 16) + (minor << 8) + micro))/" "$tree/slurm/slurm_version.h.in")
[ "$header" = "$(cat "$directory/slurm/slurm_version.h" 2>/dev/null)" ] ||
    printf '%s\n' "$header" >"$directory/slurm/slurm_version.h"
echo "$series.$micro"
