"""Tools for the tests that install moonrank and build against it from outside the tree."""

import os
import re
import subprocess

from manual import blocks, text_of
from program import EXAMPLE, EXAMPLE_NOW, PROGRAM, TIMEOUT, XFACTOR, environment, run
from skips import not_under_sanitizers

BUILD = PROGRAM.parent
MANUAL = blocks("docs/reference/library.md", "c")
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


def run_manual_block(heading, number, directory, prefix, replacements, **env):
    """Runs a block of commands from that section of docs/install.md, and returns its output.

    `replacements` moves the system's directories into the test's own, so sudo is left out.
    """
    section = text_of("docs/install.md").split(f"\n## {heading}\n")[1]
    script = re.findall(r"```sh\n(.*?)```", section.split("\n## ")[0], re.DOTALL)[number]
    assert all(old in script for old in replacements)
    replacements = {"sudo ": "", **replacements}
    script = re.sub("|".join(map(re.escape, replacements)),
                    lambda match: str(replacements[match[0]]), script)
    path = f"{prefix}/bin:" * bool(prefix) + os.environ["PATH"]
    return call("bash", "-ec", script, cwd=directory, PATH=path, **env)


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
