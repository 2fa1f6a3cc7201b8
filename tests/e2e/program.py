"""Runs the program under test, and says where its inputs are."""

import csv
import fcntl
import io
import json
import os
import pty
import re
import struct
import subprocess
import termios
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("MOONRANK", ROOT / "build" / "moonrank")).resolve()
SITES = ROOT / "tests" / "slurm" / "sites"
SNAPSHOTS = sorted(directory for directory in SITES.iterdir() if directory.is_dir())
UNIVERSITY = ("--slurm-dir", SITES / "university")
XFACTOR = ("-c", ROOT / "conf" / "xfactor.yaml")
EXAMPLE_NOW = 1741003200
EXAMPLE = ("--jobs", ROOT / "examples" / "queue.csv", "--now", EXAMPLE_NOW)
# Only against a hang. A shorter one, from the environment, helps while a test is being written.
TIMEOUT = int(os.environ.get("MOONRANK_TEST_TIMEOUT") or re.search(
    r"#define TEST_TIMEOUT (\d+)", (ROOT / "tests" / "support" / "timeout.h").read_text())[1])
SANITIZED = PROGRAM.exists() and bool(re.search(b"__[at]san_init", PROGRAM.read_bytes()))
STYLE = re.compile("\033\\[\\d+m")


def command_line(*arguments):
    return [str(word) for word in (PROGRAM, *arguments)]


def environment(**changes):
    """Ours, without what would make the output differ between machines."""
    return {**os.environ, "TZ": "UTC", "TERM": "xterm", "NO_COLOR": "", **changes}


def run(*arguments, status=0, cwd=None, stdin="", env=None, runner=()):
    """Returns the finished process. Output that is not UTF-8 fails, as does another status."""
    result = subprocess.run(
        [*runner, *command_line(*arguments)], cwd=cwd, env=environment(**env or {}), input=stdin,
        capture_output=True, encoding="utf-8", timeout=TIMEOUT, check=False)
    assert result.returncode == status, result.stderr or result.stdout
    return result


def run_json(*arguments, **options):
    def reject(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(run(*arguments, "--format", "json", **options).stdout, parse_constant=reject)


def run_csv(*arguments, **options):
    text = run(*arguments, "--format", "csv", **options).stdout
    return list(csv.DictReader(io.StringIO(text), strict=True))


def rejection(*arguments, **options):
    """The one line with which bad input is rejected. Nothing else may be printed."""
    result = run(*arguments, status=1, **options)
    assert result.stdout == ""
    assert re.fullmatch("moonrank: [^\n]+\n", result.stderr), result.stderr
    return result.stderr


def run_on_terminal(columns, *arguments, status=0, env=None):
    """What a terminal of that width receives on standard output, styles included."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    received = b""
    with subprocess.Popen(command_line(*arguments), env=environment(**env or {}),
                          stdin=subprocess.DEVNULL, stdout=theirs) as process:
        os.close(theirs)
        try:
            while chunk := os.read(ours, 65536):
                received += chunk
        except OSError:  # How Linux says that the other end has closed.
            pass
        os.close(ours)
    assert process.returncode == status
    return received.decode().replace("\r\n", "\n")
