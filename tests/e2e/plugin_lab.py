"""A private Slurm that loads site_factor/moonrank."""

import functools
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
import time
import uuid
from pathlib import Path

from lab import Lab, slurm_release
from program import ROOT, SANITIZED
from skips import skip_unavoidably
from waiting import wait_for

PLUGIN = ROOT / "build" / "site_factor_moonrank.so"
# The source of a Slurm that is not the distribution's, and whose commands come first in PATH.
OTHER_SLURM_TREE = os.environ.get("MOONRANK_TEST_SLURM_TREE")
# The most that the plugin accepts, so that a busy machine does not make it miss an update.
TIME_BUDGET = "time_budget=10s"
PARAMETERS = f"config=/etc/slurm/moonrank.yaml,{TIME_BUDGET}"
LOAD_OUTCOME = "site_factor/moonrank: (loaded|(keeping|using) the last good policies|no policies)"


@functools.cache
def build_plugin():
    if SANITIZED:
        skip_unavoidably("slurmctld cannot load a plugin that is built with sanitizers")
    subprocess.run([ROOT / "dev", "plugin", *filter(None, [OTHER_SLURM_TREE])], check=True)


def slurm_tree():
    """Returns the source of the Slurm that the labs run."""
    fetch = [ROOT / "sources/slurm/plugin/fetch-source.sh", ROOT / "build" / "slurm-source"]
    return Path(OTHER_SLURM_TREE or subprocess.check_output(fetch, text=True).strip())


def slurms_own_plugins():
    if OTHER_SLURM_TREE:
        return Path(shutil.which("slurmctld")).parents[1] / "lib" / "slurm"
    return f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/slurm-wlm"


def read_if_present(path):
    """Slurm replaces a state file by unlinking it first, so one may be missing for a moment."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


class PluginLab(Lab):
    """It loads the plugin of `./dev plugin`, or else the one that is in `plugin_directory`."""

    def __init__(self, *options, parameters=PARAMETERS, conf="", plugin="moonrank",
                 plugin_directory=None, **keywords):
        if not plugin_directory:
            build_plugin()
        directories = f"{slurms_own_plugins()}:{plugin_directory or PLUGIN.parent}"
        super().__init__(*options, conf=f"PluginDir={directories}\n"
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
        restarts, old_pid = slurm_release() >= (23, 11), self.controller_pid()
        if restarts:
            # The controller starts again, and skips the update hook in the second of its last pass.
            last_pass = wait_for(lambda: read_if_present(self.state / "priority_last_decay_ran"))
            wait_for(lambda: time.time() >= int.from_bytes(last_pass[:8], "big") + 1)
        start = len(self.log())
        # Slurm replies before it calls the plugin, and the plugin logs before its thread is free.
        self.run("scontrol", "reconfigure")
        if restarts:  # The new process writes its id only after the reply.
            wait_for(lambda: self.controller_pid() not in ("", old_pid))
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


def assert_exports_only_hooks(plugin):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", "-j", plugin], text=True)
    assert sorted(listing.split()) == [
        "fini", "init", "plugin_name", "plugin_type", "plugin_version", "site_factor_p_reconfig",
        "site_factor_p_set", "site_factor_p_update"]
    assert "mr_" not in subprocess.check_output(["nm", "-D", "--undefined-only", plugin], text=True)


def assert_plugin_scores(plugin):
    """A controller loads that file, and scores a job with YAML, Lua and a user's name."""
    assert_exports_only_hooks(plugin)
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)  # Slurm's commands, run by any user, look into PluginDir too.
        shutil.copy(plugin, directory)
        config = Path(directory, "moonrank.yaml")
        config.write_text("site_factors: [{name: test, formula: '#job.user * 100 + job.cpus'}]")
        with PluginLab("--light", parameters=f"config={config},{TIME_BUDGET}",
                       plugin_directory=directory) as lab:
            job = lab.submit("-n3", user="alice")
            assert lab.sites() == {job: 503}
