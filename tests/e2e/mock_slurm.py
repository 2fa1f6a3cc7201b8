"""Mock Slurm commands, which need no root and can reject, stall or delay the update of any job."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from served import replace

COMMANDS = Path(__file__).with_name("mock_slurm_commands.py")
CONFIG = """
AccountingStorageType = accounting_storage/none
PriorityType = priority/multifactor
PriorityCalcPeriod = 00:05:00
PriorityDecayHalfLife = 7-00:00:00
PriorityMaxAge = 7-00:00:00
PriorityFavorSmall = No
PriorityFlags =
PriorityWeightTRES = (null)
""" + "".join(f"PriorityWeight{factor} = 0\n"
              for factor in ("Age", "FairShare", "JobSize", "Partition", "QOS"))


def as_ordinary_user():
    """A runner under which the user is not root, whom Slurm exempts from its restrictions."""
    runner = (shutil.which("unshare"), "--user") if os.geteuid() == 0 else ()
    if subprocess.run([*runner, "true"], capture_output=True, check=False).returncode:
        pytest.skip("root cannot appear as another user without namespaces")
    return runner


class MockSlurm:
    """A cluster in a directory. Job N has N CPUs. Run moonrank with `env` to reach it."""

    def __init__(self, directory):
        self.directory, self.jobs = directory, {}
        for name in ("bin", "sites", "objections"):
            (directory / name).mkdir()
        for name in ("scontrol", "squeue", "sprio"):
            words = shlex.join(map(str, (sys.executable, "-IS", COMMANDS, name, directory)))
            (directory / "bin" / name).write_text(f'#!/bin/sh\nexec {words} "$@"\n')
            (directory / "bin" / name).chmod(0o755)
        (directory / "partition").write_text(
            "PartitionName=batch MaxTime=60 PriorityJobFactor=1 PriorityTier=1 TotalNodes=1")
        (directory / "node").write_text("NodeName=n CPUTot=999 RealMemory=1 Sockets=1 "
                                        "CoresPerSocket=999 CfgTRES=cpu=999 Partitions=batch")
        (directory / "reservation").write_text("No reservations in the system")
        (directory / "requests").touch()
        (directory / "slurm.conf").write_text("ClusterName=mock\n")
        self.env = {"PATH": f"{directory / 'bin'}:{os.environ['PATH']}",
                    "SLURM_CONF": str(directory / "slurm.conf")}
        self.configure()
        self.submit()

    def configure(self, lines=""):
        """Adds to what `scontrol show config` prints."""
        replace(self.directory / "config", CONFIG + lines)

    def submit(self, *jobs, site=0, **fields):
        """`fields` have the names of `squeue --Format`."""
        for job in jobs:
            (self.directory / "sites" / str(job)).write_text(str(site))
            self.jobs[job] = fields
        replace(self.directory / "jobs.json", json.dumps(self.jobs))

    def reject(self, job, message):
        replace(self.directory / "objections" / str(job), message)

    def stall(self, job):
        """scontrol answers an update of the job only after `accept` or `reject`."""
        self.reject(job, "")

    def accept(self, job):
        (self.directory / "objections" / str(job)).unlink()

    def sites(self):
        return {job: int((self.directory / "sites" / str(job)).read_text()) for job in self.jobs}

    def requests(self):
        """The job of each update that has arrived."""
        return [int(job) for job in (self.directory / "requests").read_text().split()]
