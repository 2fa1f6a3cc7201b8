"""The code calls nothing that glibc 2.28 lacks, as the RPM and the archive need.

`./dev test-packages` shows that in full, but takes minutes.
"""

import re

from installed import BUILD, call, without_sanitizers
from program import PROGRAM

pytestmark = without_sanitizers

OLDEST = 28
# Before glibc 2.33, these were in a static part of it.
WERE_STATIC = re.compile(r"(f|l)?stat(at)?(64)?|mknod(at)?")


def first_versions():
    """Maps glibc's symbols to the N of the oldest version 2.N that it has of each.

    A symbol that has only moved or changed since then keeps that version beside the newer one.
    """
    first = {}
    for name in ("libc.so.6", "libm.so.6"):
        library = call("cc", f"-print-file-name={name}").strip()
        listing = call("nm", "-D", "--defined-only", library)
        for symbol, version in re.findall(r"(\w+)@+GLIBC_2\.(\d+)", listing):
            first[symbol] = min(int(version), first.get(symbol, int(version)))
    return first


def too_new(*files):
    first = first_versions()
    # From 2.38, the headers give strtol and its like this prefix.
    used = set(re.findall(r" U (?:__isoc23_)?(\w+)", call("nm", "--undefined-only", *files)))
    return {name for name in used
            if first.get(name, 0) > OLDEST and not WERE_STATIC.fullmatch(name)}


def test_no_call_is_newer():
    assert too_new(PROGRAM, BUILD / "libmoonrank.a", BUILD / "libmoonrank-plugin.a") == set()


def test_a_newer_call_is_noticed(tmp_path):
    source = "int gettid(), stat(), pow(); int f(void) { return gettid() + stat() + pow(); }"
    call("cc", "-w", "-xc", "-c", "-o", tmp_path / "new.o", "-", stdin=source)
    assert too_new(tmp_path / "new.o") == {"gettid"}
