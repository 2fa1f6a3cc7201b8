"""Tools for the tests that install moonrank and build against it from outside the tree."""

import os
import re
import subprocess

from program import EXAMPLE, EXAMPLE_NOW, PROGRAM, ROOT, TIMEOUT, XFACTOR, environment, run
from skips import not_under_sanitizers

BUILD = PROGRAM.parent
MANUAL = re.findall(r"```c\n(.*?)```", (ROOT / "docs/reference/library.md").read_text(), re.DOTALL)
SIX_CALLS, ENGINE_ONLY = (block for block in MANUAL if "int main" in block)
MANUAL_FUNCTIONS = "".join(block for block in MANUAL if "int main" not in block)
STRICT = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic-errors", "-Werror")
JOBS = f"-j{os.cpu_count()}"

without_sanitizers = not_under_sanitizers("a sanitized library does not link into a plain program")


def call(*words, cwd=None, stdin="", **env):
    """The output of a command that must succeed. It may be a whole build, so it has longer."""
    result = subprocess.run([str(word) for word in words], cwd=cwd, input=stdin, text=True,
                            env=environment(**env), capture_output=True, timeout=4 * TIMEOUT,
                            check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def needed(program):
    """The shared libraries that a file names, without their versions."""
    return set(re.findall(r"\(NEEDED\).*\[lib(.*?)\.so", call("readelf", "-d", program)))


def assert_ranks_alone(prefix, directory):
    """The installed command, on the installed examples, does what the one in the tree does."""
    share = prefix / "share" / "moonrank"
    assert "moonrank" not in needed(prefix / "bin" / "moonrank")
    assert call(prefix / "bin" / "moonrank", "rank", "--jobs", share / "examples" / "queue.csv",
                "-c", share / "conf" / "xfactor.yaml", "--now", EXAMPLE_NOW, "--format", "csv",
                cwd=directory) == run("rank", *EXAMPLE, *XFACTOR, "--format", "csv").stdout
