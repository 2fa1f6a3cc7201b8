"""A private Slurm cluster for a test. tests/lab/lab.sh starts it, in namespaces of its own."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from program import PROGRAM, ROOT, TIMEOUT, environment

SCRIPT = ROOT / "tests" / "lab" / "lab.sh"
STATE_SAVE_LOCATION = "/var/spool/slurm/ctld"
COMMANDS = ("sacctmgr", "scontrol", "sprio", "squeue", "sshare")


class Lab:
    """A context manager. `options` are those of `lab.sh up`, and `conf` adds to slurm.conf."""

    def __init__(self, *options, conf=""):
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
        (self.scratch / "extra.conf").write_text(conf + "\n")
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

    def run(self, *command, user=None, status=0, **options):
        """Runs a command inside, and returns the finished process."""
        words = ("run", *(("-u", user) if user else ()), self.directory, *command)
        for _ in range(50):
            result = self.script(*words, status=None, **options)
            # Slurm rejects to update a job while it enters that in its database.
            if "try again in a bit" not in result.stderr:
                break
            time.sleep(0.2)
        assert status is None or result.returncode == status, result.stderr or result.stdout
        return result

    def moonrank(self, *arguments, **options):
        return self.run(self.program, *arguments, **options)

    def submit(self, *options, user="alice", script="sleep 600"):
        """Returns the job's id."""
        return self.run("sbatch", "--parsable", "-o", "/dev/null", *options, "--wrap", script,
                        user=user).stdout.strip()

    def skip(self, seconds):
        """Restarts the controller that much later, which makes it calculate priorities."""
        self.script("skip", self.directory, seconds)

    def signal_controller(self, name):
        self.run("sh", "-c", f"kill -{name} $(cat /run/slurmctld.pid)")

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

    def log(self):
        return (self.directory / "log" / "slurmctld.log").read_text(errors="replace")
