"""The Debian package, unpacked."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from installed import BUILD, assert_ranks_alone, call, run_manual_block, without_sanitizers
from plugin_lab import assert_plugin_scores, slurm_tree
from program import ROOT, run, run_json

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


def test_the_configuration_keeps_slurm_s_order_until_its_example_is_uncommented(root, tmp_path):
    def rank(*config):
        return run_json("rank", "--slurm-dir", ROOT / "examples/cluster", *config)["jobs"]

    packaged, edited = root / "etc/moonrank/moonrank.yaml", tmp_path / "edited.yaml"
    assert rank("-c", packaged) == rank()
    edited.write_text(re.sub(r"(?m)^#(?=\w|  )", "", packaged.read_text()))
    assert max(job["site_factors"]["xfactor"] for job in rank("-c", edited)) > 0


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
    assert "SOURCE [DIRECTORY]" in render("moonrank-build-plugin")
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


@pytest.fixture(scope="module")
def slurm_headers(tmp_path_factory):
    """All that the plugin needs of Slurm's source, as it is before it has been configured."""
    def unneeded(directory, names):
        return [name for name in names if name in ("config.h", "slurm_version.h", "testsuite")
                or not (name.endswith((".h", ".h.in", "META")) or Path(directory, name).is_dir())]

    copy = tmp_path_factory.mktemp("source") / "slurm"
    return shutil.copytree(slurm_tree(), copy, ignore=unneeded)


def test_the_manual_s_commands_build_a_plugin_that_slurm_loads(root, slurm_headers, tmp_path):
    call("tar", "-cjf", tmp_path / "slurm-25.11.7.tar.bz2", "slurm", cwd=slurm_headers.parent)
    plugins = tmp_path / "plugins"
    plugins.mkdir()
    printed = run_manual_block("The Slurm plugin", 0, tmp_path, root / "usr", {})
    assert f"for Slurm {call('slurmctld', '-V').split()[-1]}." in printed
    run_manual_block("The Slurm plugin", 1, tmp_path, None, {"/usr/lib64/slurm": plugins})
    assert_plugin_scores(plugins / "site_factor_moonrank.so")


def test_the_plugin_s_sources_need_no_other_library_s_headers(root):
    [directory] = (root / "usr/lib").rglob("moonrank/source")
    text = "".join(path.read_text() for path in directory.rglob("*.[ch]"))
    assert "#include <src/slurmctld/slurmctld.h>" in text
    assert not re.findall(r"#include <(?:lua|laux|c?yaml|yajl|csv|zlib|microhttpd|sqlite).*", text)


@pytest.mark.parametrize("meta, words", [
    (None, "is not Slurm's source, as it has no META. Name Slurm's source archive"),
    ("Name: slurm", "does not give Slurm's release"),
    ("Major: 21\nMinor: 08\nMicro: 8", "is Slurm 21.08.8, and the plugin needs 22.05"),
    ("Major: 99\nMinor: 05\nMicro: 0", "did not compile against Slurm 99.05.0"),
])
def test_a_wrong_source_tree_is_explained(root, tmp_path, meta, words):
    tree = tmp_path / "my slurm"
    for name in ("src/slurmctld/slurmctld.h", "slurm/slurm_version.h.in"):
        (tree / name).parent.mkdir(parents=True)
        (tree / name).touch()
    if meta:
        (tree / "META").write_text(meta)
    result = subprocess.run([root / "usr/bin/moonrank-build-plugin", tree], cwd=tmp_path, text=True,
                            capture_output=True, check=False)
    assert result.returncode == 1 and words in result.stderr
    assert list(tmp_path.iterdir()) == [tree]
