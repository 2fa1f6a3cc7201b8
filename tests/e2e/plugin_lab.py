"""A private Slurm that loads site_factor/moonrank."""

import functools
import re
import subprocess
import sysconfig
import time
import uuid

from lab import Lab, slurm_release
from program import ROOT, SANITIZED
from skips import skip_unavoidably
from waiting import wait_for

SLURM_PLUGINS = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/slurm-wlm"
PLUGIN_DIR = f"PluginDir={SLURM_PLUGINS}:{ROOT / 'build'}"
# The most that the plugin accepts, so that a busy machine does not make it miss an update.
TIME_BUDGET = "time_budget=10s"
PARAMETERS = f"config=/etc/slurm/moonrank.yaml,{TIME_BUDGET}"
LOAD_OUTCOME = "site_factor/moonrank: (loaded|(keeping|using) the last good policies|no policies)"


@functools.cache
def build_plugin():
    if SANITIZED:
        skip_unavoidably("slurmctld cannot load a plugin that is built with sanitizers")
    subprocess.run([ROOT / "dev", "plugin"], check=True)


def read_if_present(path):
    """Slurm replaces a state file by unlinking it first, so one may be missing for a moment."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


class PluginLab(Lab):
    def __init__(self, *options, parameters=PARAMETERS, conf="", plugin="moonrank", **keywords):
        build_plugin()
        super().__init__(*options, conf=f"{PLUGIN_DIR}\n"
                         f"PrioritySiteFactorPlugin=site_factor/{plugin}\n"
                         f"PrioritySiteFactorParameters={parameters}\n{conf}", **keywords)

    def write(self, name, text):
        """Saves a file in /etc/slurm."""
        (self.directory / "etc" / name).write_text(text)

    def reconfigure(self, yaml):
        """Returns once the plugin has loaded `yaml`, or has rejected it.

        The plugin must have policies already: it tries its first ones only when it scores a job.
        """
        self.write("moonrank.yaml", yaml)
        if slurm_release() >= (23, 11):
            # The controller starts again, and skips the update hook in the second of its last pass.
            last_pass = wait_for(lambda: read_if_present(self.state / "priority_last_decay_ran"))
            wait_for(lambda: time.time() >= int.from_bytes(last_pass[:8], "big") + 1)
        start = len(self.log())
        # Slurm replies before it calls the plugin, and the plugin logs before its thread is free.
        self.run("scontrol", "reconfigure")
        self.wait_for_log(LOAD_OUTCOME, start)
        self.wait_until_idle()

    def use_formula(self, formula):
        self.reconfigure(f"site_factors: [{{name: test, formula: '{formula}'}}]")

    def update(self, job, *settings):
        self.run("scontrol", "update", f"JobId={job}", *settings)

    def recalculate(self, seconds=0):
        """Restarts the controller, and waits until it has run the update hook."""
        self.skip(seconds)

    def crash(self):
        """Kills the controller once it has saved its jobs, and starts it again."""
        name = f"saved-{uuid.uuid4()}"
        self.submit("--hold", "-J", name)
        wait_for(lambda: name.encode() in read_if_present(self.state / "job_state"))
        self.signal_controller("KILL")
        self.recalculate()

    def cancel_all(self):
        # An array and a heterogeneous job are cancelled whole, by the first number of an id.
        jobs = re.findall(r"(?m)^\d+", self.run("squeue", "-h", "-o", "%i").stdout)
        if jobs:
            self.run("scancel", *set(jobs))
