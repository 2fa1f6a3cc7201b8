"""The systemd units. No systemd runs here, so they are verified, and their commands are run."""

import re
import shlex
import subprocess

import pytest

from daemon import Daemon
from mock_slurm import MockSlurm
from program import PROGRAM, ROOT, TIMEOUT
from tools import find_tool
from waiting import wait_for_value

PACKAGING = ROOT / "packaging"


@pytest.mark.parametrize("name", ["moonrank.service", "moonrank-write-back.service"])
def test_systemd_has_no_complaint(write, name):
    unit = write(name, (PACKAGING / name).read_text().replace("/usr/bin/moonrank", str(PROGRAM)))
    result = subprocess.run([find_tool("systemd-analyze"), "verify", "--man=no", unit],
                            capture_output=True, text=True, timeout=TIMEOUT, check=False)
    # An unknown key or value leaves the status 0, and other units may draw complaints too.
    assert result.returncode == 0 and name not in result.stderr, result.stderr


def test_the_command_of_the_write_back_unit_writes_back(tmp_path, write):
    unit = re.sub("/(etc|var/lib)/moonrank", str(tmp_path),
                  (PACKAGING / "moonrank-write-back.service").read_text())
    variable, value = re.search(r'(?m)^Environment="(\w+)=(.*)"', unit).groups()
    command = re.search("(?m)^ExecStart=/usr/bin/moonrank serve (.*)", unit)[1]
    slurm = MockSlurm(tmp_path)
    slurm.submit(3)
    write("moonrank.yaml", f"slurm: {{state_dir: {tmp_path}}}\n"
                           "site_factors: [{name: size, formula: job.cpus}]")
    with Daemon(*shlex.split(command.replace("$" + variable, value)), env=slurm.env) as daemon:
        wait_for_value(slurm.sites, {3: 3})
        assert daemon.get("status")["has_history"]
