"""A private Slurm cluster for a test. tests/lab/lab.sh starts it, in namespaces of its own."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from program import PROGRAM, ROOT, TIMEOUT, environment
from waiting import wait_for, wait_for_value, wait_until_idle

SCRIPT = ROOT / "tests" / "lab" / "lab.sh"
STATE_SAVE_LOCATION = "/var/spool/slurm/ctld"
COMMANDS = ("sacct", "sacctmgr", "scontrol", "sprio", "squeue", "sshare")
# Ten hours between passes: no pass interrupts a test, which calls `skip` when it wants one.
NO_PERIODIC_PASS = "PriorityCalcPeriod=600"
# Slurm rejects updates of a job while it waits for slurmdbd to index that job. A controller that
# is restarted during the wait goes on rejecting them. With this line it indexes no job.
NO_JOB_RECORDS = "AccountingStorageEnforce=nojobs"


def slurm_release():
    """Returns the installed release, such as (22, 5), without starting a cluster."""
    program = shutil.which("slurmctld")
    if not program:
        pytest.skip("Slurm is not installed")
    version = subprocess.check_output([program, "-V"], text=True, timeout=TIMEOUT)
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", version).groups()))


def with_defaults(conf, lines):
    """Puts before `conf` each of the `lines` whose key it does not set."""
    keys = {line.split("=")[0] for line in conf.splitlines()}
    return "\n".join([*(line for line in lines if line.split("=")[0] not in keys), conf, ""])


class Lab:
    """A context manager. `options` are those of `lab.sh up`, and `conf` adds to slurm.conf.

    sacct shows jobs only with `records_jobs`. Such a test should not update a job.
    """

    def __init__(self, *options, conf="", records_jobs=False):
        if os.geteuid() != 0:
            pytest.skip("a private Slurm needs root")
        if subprocess.run(["unshare", "--net", "--mount", "--pid", "--fork", "true"],
                          capture_output=True, check=False).returncode:
            pytest.skip("a private Slurm needs namespaces, which are not allowed here")
        # Not under pytest's own directory, which the lab's users cannot enter.
        self.scratch = Path(tempfile.mkdtemp(prefix="moonrank-lab-"))
        self.scratch.chmod(0o755)
        self.directory = self.scratch / "lab"
        self.state = self.directory / "spool" / "slurm" / "ctld"
        self.program = shutil.copy(PROGRAM, self.scratch)  # Nor perhaps the build's.
        has_database = "--light" not in options
        defaults = [NO_PERIODIC_PASS] + [NO_JOB_RECORDS] * (has_database and not records_jobs)
        (self.scratch / "extra.conf").write_text(with_defaults(conf, defaults))
        try:
            self.script("up", *options, self.directory, self.scratch / "extra.conf")
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.directory.exists():
            self.script("down", self.directory)
        shutil.rmtree(self.scratch)

    def script(self, *words, status=0, stdin="", timeout=TIMEOUT):
        result = subprocess.run(
            [str(word) for word in (SCRIPT, *words)], cwd=self.scratch, env=environment(),
            input=stdin, capture_output=True, encoding="utf-8", errors="replace", timeout=timeout,
            check=False)
        assert status is None or result.returncode == status, result.stderr or result.stdout
        return result

    def run(self, *command, user=None, **options):
        """Runs a command inside, and returns the finished process."""
        return self.script("run", *(("-u", user) if user else ()), self.directory, *command,
                           **options)

    def moonrank(self, *arguments, **options):
        return self.run(self.program, *arguments, **options)

    def submit(self, *options, user="alice", script="sleep infinity"):
        """Returns the job's id."""
        return self.run("sbatch", "--parsable", "-o", "/dev/null", *options, "--wrap", script,
                        user=user).stdout.strip()

    def skip(self, seconds):
        """Restarts the controller that much later, and waits until it has calculated priorities."""
        self.script("skip", self.directory, seconds)

    def signal_controller(self, name):
        self.run("sh", "-c", f"kill -{name} $(cat /run/slurmctld.pid)")

    def controller_pid(self):
        return (self.directory / "run" / "slurmctld.pid").read_text().strip()

    def controller(self):
        """Returns the controller's directory in the lab's /proc."""
        init = (self.directory / "pid").read_text().split()[0]
        return Path(f"/proc/{init}/root/proc/{self.controller_pid()}")

    def wait_until_idle(self):
        wait_until_idle(self.controller())

    def add_to_conf(self, line):
        """Appends to slurm.conf. Commands see that at once, and the controller when it restarts."""
        with open(self.directory / "etc" / "slurm.conf", "a", encoding="utf-8") as conf:
            conf.write(line + "\n")

    def add_users(self, account, *users):
        """Adds an account with its users, and waits until slurmdbd has told the controller."""
        self.run("sacctmgr", "-i", "add", "account", account)
        self.run("sacctmgr", "-i", "add", "user", ",".join(users), f"account={account}")
        wait_for(lambda: set(users) <= set(
            self.run("sshare", "-anP", "-A", account, "-o", "User").stdout.split()))

    def path_for(self, user):
        """An environment in which a program outside runs Slurm's commands inside, as `user`."""
        directory = self.scratch / f"bin-{user}"
        directory.mkdir(exist_ok=True)
        for name in COMMANDS:
            words = (SCRIPT, "run", "-u", user, self.directory, shutil.which(name))
            (directory / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
            (directory / name).chmod(0o755)
        return {"PATH": f"{directory}:{os.environ['PATH']}",
                "SLURM_CONF": str(self.directory / "etc" / "slurm.conf")}

    def sites(self):
        """Slurm's SITE, by raw job id."""
        lines = self.run("sprio", "-h", "-o", "%i %S").stdout.splitlines()
        return {line.split()[0]: int(line.split()[1]) for line in lines}

    def wait_for_sites(self, wanted):
        wait_for_value(self.sites, wanted)

    def log(self):
        return (self.directory / "log" / "slurmctld.log").read_text(errors="replace")

    def wait_for_log(self, pattern, start=0):
        """Waits for a match in the controller's log, after its first `start` characters."""
        return wait_for(lambda: re.search(pattern, self.log()[start:]))
