"""Finds and runs other people's programs, which are installed or which `./dev` has unpacked."""

import shutil
import subprocess

import pytest

from program import ROOT, TIMEOUT


def find_tool(name):
    path = shutil.which(name) or shutil.which(name, path=ROOT / "build" / "tools")
    if not path:
        pytest.skip(f"{name} is not installed")
    return path


def run_tool(name, *arguments, stdin=None):
    result = subprocess.run([find_tool(name), *arguments], input=stdin, capture_output=True,
                            text=True, timeout=TIMEOUT, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
