"""What the packages hold, and the manual's commands for them."""

import re
import shutil

from installed import assert_ranks_alone, call, run_manual_block
from portable import ARCHIVE, RPM, SOURCES
from program import ROOT

LGPL = ("libcsv", "libmicrohttpd")


def test_rpmlint_finds_no_error():
    report = call("rpmlint", "-r", ROOT / "packaging/rpm/moonrank.rpmlintrc", RPM)
    assert "1 packages and 0 specfiles checked; 0 errors" in report


def test_the_rpm_requires_only_glibc_2_28_and_a_shell():
    required = call("rpm", "-qp", "--requires", RPM)
    assert set(re.findall(r"(?m)^[^( \n]+", required)) <= {
        "/bin/sh", "config", "rpmlib", "rtld", "libc.so.6", "libm.so.6", "libpthread.so.0",
        "ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", required))) <= 28
    assert "bundled(libmicrohttpd) = " in call("rpm", "-qp", "--provides", RPM)


def test_rpm_installs_it_and_an_upgrade_keeps_an_edited_configuration(tmp_path):
    rpm = ("rpm", "--root", tmp_path, "--nodeps", "--noscripts")
    call(*rpm, "--install", RPM)
    printed = run_manual_block("RHEL and Rocky", 1, tmp_path, tmp_path / "usr", {
        "/usr/share": tmp_path / "usr/share", "/etc": tmp_path / "etc"})
    assert "PRIORITY" in printed and "xfactor" not in printed.lower()
    config = tmp_path / "etc/moonrank/moonrank.yaml"
    config.write_text("version: 1\n")
    call(*rpm, "--upgrade", "--force", RPM)
    assert config.read_text() == "version: 1\n"
    call(*rpm, "--erase", "moonrank")
    assert not [path for path in (tmp_path / "usr").rglob("*moonrank*")]


def test_the_manual_s_commands_install_the_archive(tmp_path):
    prefix = tmp_path / "local"
    prefix.mkdir()
    shutil.copy(ARCHIVE, tmp_path)
    printed = run_manual_block("The archive", 0, tmp_path, prefix,
                               {"/usr/local": prefix, "/etc": tmp_path / "etc"})
    assert "PRIORITY" in printed and "xfactor" not in printed.lower()
    assert_ranks_alone(prefix, tmp_path)


def test_units_man_pages_and_completion(prefix):
    place = "/usr" if prefix.name == "usr" else "/usr/local"
    for unit in (ROOT / "packaging").glob("*.service"):
        installed = (prefix / "lib/systemd/system" / unit.name).read_text()
        assert f'ExecStart="{place}/bin/moonrank" ' in installed
    for name in ("man/man1/moonrank.1.gz", "man/man1/moonrank-rank.1.gz",
                 "bash-completion/completions/moonrank", "doc/moonrank/docs/install.md"):
        assert (prefix / "share" / name).is_file()


def test_every_library_has_its_licence(prefix):
    licenses = prefix / "share/licenses/moonrank"
    names = (licenses / "versions.txt").read_text().split()[::2]
    assert sorted(re.findall(r"(?m)^    (\S+)   ", (licenses / "NOTICE").read_text())) == names
    assert len(names) == 8
    for name in names:
        text = "".join(path.read_text() for path in (licenses / name).iterdir())
        assert "Copyright" in text
        assert ("GNU LESSER GENERAL PUBLIC LICENSE" in text) == (name in LGPL)


def test_a_changed_lgpl_library_can_be_linked_in(tmp_path):
    """With the system's own compiler, and by the manual's commands."""
    shutil.copy(SOURCES, tmp_path)
    marks = {"libcsv/libcsv.c": "changed libcsv",
             "libmicrohttpd/src/microhttpd/daemon.c": "changed libmicrohttpd"}
    edits = "".join(f"echo 'const char mark_{number}[] = \"{mark}\";' >>libraries/{path}\n"
                    for number, (path, mark) in enumerate(marks.items()))
    # The edits come between unpacking and building. The build is unoptimised, to be quick.
    run_manual_block("From source", 1, tmp_path, None, {"cmake -S": edits + "cmake -S"},
                     CMAKE_BUILD_TYPE="None")
    [program] = tmp_path.glob("moonrank-*-sources/build/moonrank")
    assert all(mark.encode() in program.read_bytes() for mark in marks.values())
    assert "moonrank" in call(program, "--version")
