"""Says where the packages and their compiler are, and runs programs with only glibc 2.28."""

import platform

from program import ROOT, run

MACHINE = platform.machine()
VERSION = run("--version").stdout.split()[-1]
PACKAGES = ROOT / "build"
RPM = PACKAGES / f"moonrank-{VERSION}-1.{MACHINE}.rpm"
ARCHIVE = PACKAGES / f"moonrank-{VERSION}-linux-{MACHINE}.tar.gz"
SOURCES = PACKAGES / f"moonrank-{VERSION}-sources.tar.gz"
TOOLCHAIN = ROOT / "build-portable" / "toolchain"
# It sees the headers of glibc 2.28, and of no other library.
BARE_COMPILER = TOOLCHAIN / "bin" / f"{MACHINE}-conda-linux-gnu-gcc"
GLIBC = TOOLCHAIN / f"{MACHINE}-conda-linux-gnu" / "sysroot" / "lib64"


def in_bare_root(prefix, directory):
    """The start of a command line. Its root has only glibc, the package as /opt, and `directory`.

    The loader of aarch64 is expected in /lib, and that of x86-64 in /lib64.
    """
    return ["bwrap", "--unshare-pid", "--as-pid-1", "--die-with-parent", "--ro-bind", GLIBC,
            "/lib64", "--symlink", "lib64", "/lib", "--ro-bind", prefix, "/opt",
            "--bind", directory, directory, "--chdir", directory]
