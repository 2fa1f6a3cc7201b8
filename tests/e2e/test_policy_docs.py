"""Runs what the tutorial and the policy reference show, and the example configurations."""

import re
import shlex

import pytest

from program import EXAMPLE, ROOT, run, run_csv, run_json

BLOCK = re.compile(r"^```(\w+) ?([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks_of(page):
    return BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))


def words_of(output):
    """Less the time that the pass took, which differs from run to run."""
    return re.sub(r"pass [\d.]+ ms", "pass", output).split()


def save_titled(attributes, text, directory):
    title = re.search(r'title="(.+)"', attributes)
    if title:
        (directory / title[1]).write_text(text, encoding="utf-8")


def assert_passes_natively(subject, directory):
    policies = run_json("check", *subject, cwd=directory)["policies"]
    assert policies
    for policy in policies:
        assert policy["mode"] == "native", policy
        assert all(finding["kind"] != "warning" for finding in policy["findings"]), policy


def test_the_tutorial_gives_the_output_that_it_shows(tmp_path):
    commands = 0
    for language, attributes, text in blocks_of("tutorial.md"):
        save_titled(attributes, text, tmp_path)
        if language != "console":
            continue
        command, shown = text.split("\n", 1)
        result = run(*shlex.split(command.removeprefix("$ moonrank ")), cwd=tmp_path,
                     status=1 if attributes == "fails" else 0)
        assert words_of(result.stdout + result.stderr) == words_of(shown), command
        commands += 1
    assert commands


REFERENCE = blocks_of("reference/policy-interface.md")
CHECKABLE = [(language, text) for language, _, text in REFERENCE if language in ("lua", "yaml")]


@pytest.mark.parametrize("language, text", CHECKABLE, ids=[language for language, _ in CHECKABLE])
def test_the_reference_examples_pass(language, text, tmp_path):
    for _, attributes, other in REFERENCE:
        save_titled(attributes, other, tmp_path)
    (tmp_path / f"example.{language}").write_text(text, encoding="utf-8")
    assert_passes_natively([f"example.{language}"], tmp_path)


@pytest.mark.parametrize("site", ["university", "capability", "gpu-farm"])
def test_the_example_sites_pass_and_rank(site, tmp_path):
    config = ["-c", ROOT / "conf" / f"{site}.yaml"]
    assert_passes_natively(config, tmp_path)
    native = run_csv("rank", *config, *EXAMPLE)
    assert native
    assert run_csv("rank", *config, *EXAMPLE, "--interpret") == native
