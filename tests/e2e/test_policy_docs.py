"""Runs what the tutorial and the policy reference show, and the example configurations."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("MOONRANK", ROOT / "build" / "moonrank")).resolve()
BLOCK = re.compile(r"^```(\w+) ?([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run(arguments, folder):
    """Standard error is mixed in, as on a terminal."""
    return subprocess.run(
        [PROGRAM, *arguments], cwd=folder, env={**os.environ, "TZ": "UTC"}, text=True, timeout=120,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)


def blocks_of(page):
    return BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))


def save_titled(attributes, text, folder):
    title = re.search(r'title="(.+)"', attributes)
    if title:
        (folder / title[1]).write_text(text, encoding="utf-8")


def assert_passes_natively(subject, folder):
    result = run(["check", *subject, "--format", "json"], folder)
    assert result.returncode == 0, result.stdout
    policies = json.loads(result.stdout)["policies"]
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
        result = run(shlex.split(command.removeprefix("$ moonrank ")), tmp_path)
        assert result.stdout.split() == shown.split(), command
        assert result.returncode == (1 if attributes == "fails" else 0), command
        commands += 1
    assert commands


REFERENCE = blocks_of("policies.md")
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
    rank = ["rank", *config, "--jobs", ROOT / "examples" / "queue.csv", "--format", "csv",
            "--now", "2025-03-03T12:00:00Z"]
    native = run(rank, tmp_path)
    assert native.returncode == 0, native.stdout
    assert run([*rank, "--interpret"], tmp_path).stdout == native.stdout
