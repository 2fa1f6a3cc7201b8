"""A file that cannot be saved whole stays as it was."""

import resource
import signal
import subprocess

import pytest

from program import TIMEOUT, command_line, environment

LOG = "; MaxProcs: 2\n" + "".join(
    f"{number} {number * 10} 0 60 1 -1 -1 1 {60 + number % 7 * 90} -1 1 1 1 1 1 1 -1 -1\n"
    for number in range(1, 60))
CONFIG = "site_factors: [{name: xfactor, policy: xfactor, weight: 10}]\n"


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))


@pytest.mark.parametrize("words", [
    "replay --report", "replay --jobs-csv", "tune --vary xfactor.weight=1..100 -o"])
def test_a_full_disk_leaves_the_old_file(write, tmp_path, words):
    command, *options = words.split()
    old = write("result", "the old content")
    arguments = (command, write("log.swf", LOG), "-c", write("site.yaml", CONFIG), *options, old)
    result = subprocess.run(command_line(*arguments), env=environment(), capture_output=True,
                            encoding="utf-8", timeout=TIMEOUT, check=False,
                            preexec_fn=limit_file_size)
    assert result.returncode == 1 and f"cannot write {old}" in result.stderr, result.stderr
    assert old.read_text() == "the old content"
    assert {path.name for path in tmp_path.iterdir()} == {"result", "log.swf", "site.yaml"}
