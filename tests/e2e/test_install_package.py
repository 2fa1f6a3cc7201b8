"""The Debian package, unpacked."""

import re

import pytest

from installed import BUILD, assert_ranks_alone, call, without_sanitizers
from program import run

pytestmark = without_sanitizers


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    directory = tmp_path_factory.mktemp("package")
    call("cpack", "-B", directory, cwd=BUILD)
    [package] = directory.glob("moonrank_*.deb")
    call("dpkg-deb", "--raw-extract", package, directory / "root")
    return directory / "root"


def commands():
    """Each command's words, with the options of its help."""
    listed = re.findall(r"^  (\w+(?: \w+)?)  ", run("--help").stdout, re.MULTILINE)
    assert {"rank", "slurm capture"} <= set(listed)
    for words in (name.split() for name in listed if name != "help"):
        options = run(*words, "--help").stdout.split("\nOptions:")[1].split("\n\n")[0]
        yield words, re.findall(r"^  (?:-., )?(--[\w-]+)", options, re.MULTILINE)


def test_the_command_runs_in_any_directory(root, tmp_path):
    assert_ranks_alone(root / "usr", tmp_path)


def test_every_configuration_finds_its_files(root, tmp_path):
    examples = list((root / "usr/share/moonrank").rglob("*.yaml"))
    assert len(examples) > 1
    for config in [root / "etc/moonrank/moonrank.yaml", *examples]:
        call(root / "usr/bin/moonrank", "check", "-c", config, cwd=tmp_path)


def test_what_dpkg_is_told(root):
    depends = re.search("^Depends: (.*)", (root / "DEBIAN/control").read_text(), re.MULTILINE)[1]
    assert all(name in depends for name in ("liblua5.4", "libmicrohttpd", "libsqlite3"))
    in_etc = {f"/{path.relative_to(root)}" for path in (root / "etc").rglob("*") if path.is_file()}
    assert set((root / "DEBIAN/conffiles").read_text().split()) == in_etc
    assert "ldconfig" in (root / "DEBIAN/postinst").read_text()


@pytest.mark.parametrize("name", [
    "include/moonrank/moonrank.h", "share/doc/moonrank/copyright",
    "share/doc/moonrank/docs/reference/library.md", "share/moonrank/policies/xfactor.lua",
    "share/moonrank/definitions/moonrank.lua", "share/moonrank/examples/sample.swf"])
def test_it_holds(root, name):
    assert (root / "usr" / name).is_file()


@pytest.mark.parametrize("name", ["moonrank", "moonrank-write-back"])
def test_the_unit_names_the_packaged_command(root, name):
    unit = (root / f"usr/lib/systemd/system/{name}.service").read_text()
    assert 'ExecStart="/usr/bin/moonrank" serve --config /etc/moonrank/moonrank.yaml' in unit


def test_the_man_pages_have_every_command_and_option(root):
    def render(name):
        source = call("zcat", root / f"usr/share/man/man1/{name}.1.gz")
        assert call("sh", "-c", "groff -man -ww -z -Tutf8 2>&1", stdin=source) == ""
        return call("groff", "-man", "-Tascii", "-P-cbou", "-rLL=300n", stdin=source)

    overview = render("moonrank")
    for words, options in commands():
        name = "-".join(["moonrank", *words])
        assert f"{name}(1)" in overview
        page = render(name)
        assert re.findall(r"^ {7}(?:-., )?(--[\w-]+)", page.split("\nOPTIONS\n")[1].split(
            "\nEXAMPLES\n")[0], re.MULTILINE) == options
        assert set(run(*words, "--help").stdout.split()) - set(page.split()) == {
            "Usage:", "Options:", "Examples:"}


def test_completion(root):
    def complete(*words):
        script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
                  '_moonrank "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        return call("bash", "-c", script, "-", root / "usr/share/bash-completion/completions"
                    / "moonrank", root / "usr/bin/moonrank", *words).split()

    for words, options in commands():
        assert words[-1] in complete(*words[:-1], "")
        assert complete(*words, "--") == options
    assert complete("ran") == complete("help", "ran") == ["rank"]
    assert complete("rank", "--jobs", "queue.csv", "--form") == ["--format"]
    assert complete("rank", "--jobs", "") == complete("rank", "--jobs", "-") == []
    assert complete("absent", "") == []
