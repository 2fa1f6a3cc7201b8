"""A private Slurm that loads site_factor/moonrank."""

import functools
import subprocess
import sysconfig
import time

import pytest

from lab import Lab
from program import PROGRAM, ROOT, TIMEOUT

SLURM_PLUGINS = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/slurm-wlm"
PLUGIN_DIR = f"PluginDir={SLURM_PLUGINS}:{ROOT / 'build'}"
# Tests are not timed, and a busy machine must not make them miss an update.
PARAMETERS = "config=/etc/slurm/moonrank.yaml,time_budget=5s"


@functools.cache
def build_plugin():
    if b"__asan_init" in PROGRAM.read_bytes():
        pytest.skip("slurmctld cannot load a plugin that is built with sanitizers")
    subprocess.run([ROOT / "dev", "plugin"], check=True)


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


class PluginLab(Lab):
    def __init__(self, *options, parameters=PARAMETERS, conf="", plugin="moonrank"):
        build_plugin()
        super().__init__(*options, conf=f"{PLUGIN_DIR}\n"
                         f"PrioritySiteFactorPlugin=site_factor/{plugin}\n"
                         f"PrioritySiteFactorParameters={parameters}\n{conf}")

    def write(self, name, text):
        """Saves a file in /etc/slurm."""
        (self.directory / "etc" / name).write_text(text)

    def reconfigure(self, yaml=None):
        if yaml:
            self.write("moonrank.yaml", yaml)
        # From 23.11 the controller starts again, and skips the update in the second of its last.
        time.sleep(1 - time.time() % 1)
        self.run("scontrol", "reconfigure")

    def use_formula(self, formula):
        self.reconfigure(f"site_factors: [{{name: test, formula: '{formula}'}}]")

    def update(self, job, *settings):
        self.run("scontrol", "update", f"JobId={job}", *settings)

    def recalculate(self, seconds=0):
        """Restarts the controller, and waits until it has run the update hook."""
        stamp = self.state / "priority_last_decay_ran"
        before = wait_for(lambda: stamp.exists() and stamp.read_bytes())
        self.skip(seconds)
        wait_for(lambda: stamp.exists() and stamp.read_bytes() != before)

    def crash(self):
        """Kills the controller once it has saved its jobs, and starts it again."""
        saved = self.state / "job_state"
        before = saved.stat().st_mtime_ns if saved.exists() else 0
        self.submit("--hold")
        wait_for(lambda: saved.exists() and saved.stat().st_mtime_ns != before)
        pid = (self.directory / "run" / "slurmctld.pid").read_text().strip()
        self.run("sh", "-c", f"kill -KILL {pid}")
        self.recalculate()

    def cancel_all(self):
        jobs = self.run("squeue", "-h", "-o", "%F").stdout.split()
        if jobs:
            self.run("scancel", *set(jobs))
