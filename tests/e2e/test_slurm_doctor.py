"""`slurm doctor`, against mock commands. test_slurm_guide.py and test_slurm_live.py also run it
against a real controller."""

import os
import random
import re
import shutil
import socket
import subprocess

import pytest

from daemon import Daemon
from manual import text_of
from mock_slurm import MockSlurm, as_ordinary_user
from program import ROOT, SITES, TIMEOUT, run, run_json

VERSION = "24.11.5"
PLUGIN = "PrioritySiteFactorPlugin=site_factor/moonrank\n"
# It has what the real plugin exports. Loading it would end the process.
PLUGIN_SOURCE = """
#include <unistd.h>
const char plugin_name[] = NAME, plugin_type[] = TYPE;
const unsigned plugin_version = VERSION;
__attribute__((constructor)) static void on_load(void) { _exit(77); }
"""
# A check starts many commands, so the shell answers all that it can without starting Python.
SHORT_CUTS = """#!/bin/sh
cd "${0%/*}/.."
case "${0##*/} $*" in
*--version) exec /bin/cat version ;;
scontrol*show*) for last; do :; done; exec /bin/cat "$last" ;;
sacctmgr*config) exec /bin/cat dbd-config ;;
sacctmgr*) exec /bin/cat admin-level ;;
esac
"""


class Cluster(MockSlurm):
    """A mock cluster whose controller is this machine, and which is ready for write-back."""

    def __init__(self, directory):
        super().__init__(directory)
        for name in ("state", "saved", "plugins"):
            (directory / name).mkdir()
        (directory / "version").write_text(VERSION)
        for command in (directory / "bin").iterdir():
            command.write_text(SHORT_CUTS + command.read_text())
        self.plugin = directory / "plugins" / "site_factor_moonrank.so"
        self.site = directory / "site.yaml"
        self.use_policy()
        self.submit(1, 2, 3)

    def configure(self, lines="", host=socket.gethostname(), version=VERSION):
        super().configure(
            f"SLURM_VERSION = {version}\nSlurmUser = slurm(64030)\nSlurmctldHost[0] = other\n"
            f"SlurmctldHost[1] = {host}(10.0.0.1)\nStateSaveLocation = {self.directory}/saved\n"
            f"PluginDir = /nonexistent:{self.directory}/plugins\n{lines}\n")

    def use_policy(self, factor="name: size, formula: job.cpus", more="", slurm=""):
        self.site.write_text(f"slurm: {{state_dir: {self.directory}/state, {slurm}}}\n{more}\n"
                             f"site_factors: [{{{factor}}}]\n")

    def use_plugin(self, parameters=None):
        (self.directory / "slurm.conf").write_text(
            f"{PLUGIN}PrioritySiteFactorParameters={parameters or f'config={self.site}'}\n")

    def install(self, version=VERSION, kind="site_factor/moonrank", name=None):
        number = int.from_bytes(bytes(map(int, version.split("."))), "big")
        name = name or f"{run('--version').stdout.strip()} site factor"
        subprocess.run(["cc", "-shared", "-fPIC", "-s", "-xc", "-", f"-DVERSION={number}",
                        f'-DNAME="{name}"', f'-DTYPE="{kind}"', "-o",
                        self.plugin.with_name(kind.replace("/", "_") + ".so")],
                       input=PLUGIN_SOURCE, text=True, timeout=TIMEOUT, check=True)

    def doctor(self, *arguments, **options):
        """Returns the report, with its checks by name."""
        report = run_json("slurm", "doctor", "-c", self.site, *arguments, env=self.env, **options)
        assert report["ok"] == (not options.get("status"))
        for check in report["checks"]:
            assert (check["status"] == "ok") == (check["advice"] is None), check
        return {**report, **{check["check"]: check for check in report["checks"]}}

    def expect(self, check, status, words, *arguments, **options):
        """The exit status must be 1 if and only if that check fails."""
        found = self.doctor(*arguments, status=int(status == "failed"), **options)[check]
        assert found["status"] == status and words in f"{found['text']} {found['advice']}", found


@pytest.fixture
def slurm(tmp_path):
    return Cluster(tmp_path)


def files_in(directory):
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*")}


def test_it_changes_nothing_and_fails_only_for_the_use_that_is_asked_about(slurm):
    slurm.configure(f"SlurmUser = me({os.geteuid()})")
    before = files_in(slurm.directory)
    report = slurm.doctor()
    assert (report["for"], report["ready"]) == (["watch"], ["watch", "write-back"])
    assert "3 jobs" in report["queue"]["text"]
    table = run("slurm", "doctor", "-c", slurm.site, "--for", "write-back", env=slurm.env).stdout
    assert re.search("^not yet +plugin_file", table, re.MULTILINE) and "FAILED" not in table
    assert table.endswith("Write-back is ready.\n"
                          "The plugin is not ready: see plugin_file, plugin_setting.\n")
    table = run("slurm", "doctor", "--for", "plugin", env=slurm.env, status=1).stdout
    assert re.search("^FAILED +plugin_file", table, re.MULTILINE)
    assert files_in(slurm.directory) == before


@pytest.mark.parametrize("arguments", [("--for", "all"), ("--format", "csv")])
def test_bad_usage(arguments):
    assert arguments[0] in run("slurm", "doctor", *arguments, status=2).stderr


def test_the_controller_and_the_commands(slurm):
    (slurm.directory / "version").write_text("23.02.7")
    slurm.expect("commands", "warning", "scontrol is from Slurm 23.02.7")
    slurm.configure(version="27.05.0")
    slurm.expect("release", "warning", "slurm verify")
    slurm.env["PATH"] = str(slurm.directory / "bin")
    (slurm.directory / "bin" / "sprio").unlink()
    slurm.expect("commands", "failed", "sprio is not in PATH")
    (slurm.directory / "bin" / "scontrol").write_text(
        "#!/bin/sh\nprintf 'Unable to contact \\033[2Jit' >&2; exit 1")
    report = slurm.doctor(status=1)
    assert (len(report["checks"]), report["ready"]) == (1, [])
    table = run("slurm", "doctor", env=slurm.env, status=1).stdout
    assert "Unable to contact" in table and "\033" not in table


def test_the_priority_type_matters_only_for_writing(slurm):
    slurm.configure()
    config = slurm.directory / "config"
    config.write_text(config.read_text().replace("multifactor", "basic"))
    assert slurm.doctor()["ready"] == ["watch"]
    slurm.expect("priority_type", "failed", "priority/basic", "--for", "write-back")


@pytest.mark.parametrize("private, status", [
    ("none", "ok"), ("accounts,jobs", "failed"), ("usage", "failed"), ("reservations", "warning")])
def test_private_data_for_an_ordinary_user(slurm, private, status):
    slurm.configure(f"PrivateData = {private}")
    words = "every job" if status == "ok" else f"PrivateData={private.split(',')[-1]},"
    slurm.expect("private_data", status, words, runner=as_ordinary_user())


def test_showing_names_that_slurm_hides_is_a_warning(slurm):
    slurm.configure(f"PrivateData = jobs\nSlurmUser = me({os.geteuid()})")
    slurm.expect("private_data", "ok", "the page hides names")
    slurm.use_policy(more="web: {anonymize: false}")
    slurm.expect("private_data", "warning", "web.staff_users")


def test_who_is_an_operator(slurm):
    def report(level):
        (slurm.directory / "admin-level").write_text(level)
        return slurm.doctor(status=1, runner=as_ordinary_user())  # The mock has no sshare.

    slurm.expect("operator", "failed", "without slurmdbd", "--for", "write-back",
                 runner=as_ordinary_user())
    slurm.configure("AccountingStorageType = accounting_storage/slurmdbd")
    slurm.env["PATH"] = str(slurm.directory / "bin")
    assert "sacctmgr is not in PATH" in report("")["operator"]["text"]
    shutil.copy(slurm.directory / "bin" / "sprio", slurm.directory / "bin" / "sacctmgr")
    (slurm.directory / "dbd-config").write_text(
        "PrivateData = none\n\nSlurmDBD configuration:\nPrivateData = jobs,users")
    ordinary = report("None")
    assert "AdminLevel=Operator" in ordinary["operator"]["advice"]
    assert "slurmdbd has PrivateData=jobs,users" in ordinary["private_data"]["text"]
    for level in ("Operator", "Administrator"):
        found = report(level)
        assert found["operator"]["status"] == found["private_data"]["status"] == "ok"


@pytest.mark.parametrize("parameters, rate, status, words", [
    ("rl_enable", 200, "warning", "to 1.6 updates a second, so updating every ready job would "
                                  "take 2s"),
    ("rl_enable,rl_refill_rate=500", 200, "ok", "rate limit allows that"),
    ("rl_enable,rl_refill_rate=500,rl_bucket_size=4", 200, "warning", "rl_bucket_size"),
    ("(null)", 200, "ok", "no rate limit"), ("(null)", 1, "warning", "longer than calc_period")])
def test_the_rate_of_write_back(slurm, parameters, rate, status, words):
    slurm.configure(f"SlurmctldParameters = {parameters}")
    slurm.use_policy(more="priority: {calc_period: 2s}", slurm=f"write_rate: {rate}")
    slurm.expect("write_rate", status, words, runner=as_ordinary_user())


def test_the_configuration_is_tried_on_the_queue(slurm):
    slurm.expect("configuration", "ok", "work for every job")
    slurm.use_policy("name: odd, formula: '1 // (job.cpus - 2)'")
    slurm.expect("configuration", "failed", "'odd' fails for 1 job")
    slurm.use_policy("policy: missing.lua")
    slurm.expect("configuration", "failed", "missing.lua")
    slurm.use_policy("policy: xfactor, shadow: true")
    slurm.expect("configuration", "warning", "no site factor that gives points")
    slurm.use_policy(more="priority: {weights: {age: 5}}")
    slurm.expect("configuration", "warning", "overrides Slurm's weights")


def test_the_state_directory(slurm):
    def expect(status, words):
        slurm.expect("state_directory", status, words, "--for", "write-back")

    slurm.configure(f"SlurmUser = me({os.geteuid()})")
    state = slurm.directory / "state"
    state.rmdir()
    assert "write-back" in slurm.doctor()["ready"] and not state.exists()
    state.touch()
    expect("failed", "Not a directory")
    state.unlink()
    with Daemon("--slurm", "--write-back", "-c", slurm.site, env=slurm.env) as daemon:
        slurm.expect("other_writer", "ok", f"process {daemon.process.pid}")
    slurm.expect("other_writer", "ok", "no site factor plugin")
    assert "count twice" in slurm.doctor()["plugin_state"]["text"]
    (state / "moonrank.state").write_text("moonrank-state 1 with-values\nnonsense\n")
    expect("failed", "moonrank.state:2")
    (state / "moonrank.state").unlink()
    state.chmod(0o555)
    found = slurm.doctor(runner=as_ordinary_user())["state_directory"]
    assert "Permission denied" in found["text"] and "install -d" in found["advice"]
    slurm.site.write_text("slurm: {state_dir: /dev/shm/moonrank-doctor}")
    expect("warning", "in memory")


def test_the_plugin_must_match_the_release_that_will_load_it(slurm):
    slurm.configure("SlurmUser = root(0)")
    slurm.use_plugin()
    slurm.expect("plugin_file", "failed", "is not in PluginDir")
    slurm.expect("plugin_file", "failed", "`moonrank-build-plugin` on the source of Slurm 24.11.5")
    slurm.install("24.11.4")
    slurm.expect("plugin_file", "failed", "built for Slurm 24.11.4, so slurmctld 24.11.5 will not")
    slurm.install(name="moonrank 0.0.1 site factor")
    slurm.expect("plugin_file", "warning", "moonrank 0.0.1")
    slurm.install()
    slurm.expect("plugin_file", "ok", "built for Slurm 24.11.5")
    assert slurm.doctor()["for"] == ["watch", "plugin"]
    slurm.expect("other_writer", "failed", "only one writer", "--for", "write-back")
    slurm.install("25.05.1", "priority/multifactor")
    slurm.expect("plugin_file", "failed", "slurmctld 25.05.1 will not start")
    slurm.install("25.05.1")
    slurm.expect("plugin_file", "warning", "finish the upgrade")
    slurm.plugin.with_name("priority_multifactor.so").replace(slurm.plugin)
    slurm.expect("plugin_file", "failed", "is the plugin priority/multifactor")
    slurm.plugin.unlink()
    slurm.configure(host="elsewhere")
    slurm.expect("plugin_file", "warning", "on each controller")


def test_a_damaged_plugin_is_reported(slurm):
    slurm.use_plugin()
    slurm.install()
    whole, rng = slurm.plugin.read_bytes(), random.Random(1)
    for damaged in (b"", b"text", whole[:len(whole) // 2]):
        slurm.plugin.write_bytes(damaged)
        slurm.expect("plugin_file", "failed", "not a whole shared library")
    slurm.plugin.write_bytes(whole.replace(b"plugin_version", b"plugin_xxxxxxx"))
    slurm.expect("plugin_file", "failed", "not a Slurm plugin")
    # The section headers, at the end, hold the offsets and sizes that the reader follows.
    for _ in range(3):
        slurm.plugin.write_bytes(whole[:-1600] + bytes(
            rng.choice([byte, byte, 255]) for byte in whole[-1600:]))
        slurm.expect("plugin_file", "failed", "cannot be read")


def test_the_plugins_settings_and_policies(slurm):
    slurm.install()
    slurm.use_plugin("config=site.yaml")
    slurm.expect("plugin_setting", "failed", "not an absolute path")
    slurm.use_plugin("xfactor_weight=5")
    slurm.expect("plugin_policies", "ok", "load")
    slurm.expect("plugin_state", "warning", "has not taken its lock")
    (slurm.directory / "saved").rmdir()
    (slurm.directory / "state" / "moonrank.state").write_text("moonrank-state 1 manual-only\n")
    assert "plugin_state" not in slurm.doctor()
    own = slurm.directory / "plugin.yaml"
    slurm.use_plugin(f"config={own}")
    own.write_text("site_factors: [{policy: xfactor}]")
    own.chmod(0o600)
    slurm.expect("plugin_policies", "warning", f"slurm(64030) cannot read {own}")
    own.write_text("site_factors: [{policy: honest_limits}]")
    slurm.expect("plugin_policies", "failed", "without slurmdbd")
    own.write_text("site_factors: [{policy: nonesuch}]")
    slurm.expect("plugin_policies", "failed", "nonesuch")
    slurm.use_plugin()
    slurm.configure(version="23.02.7")
    slurm.install("23.02.7")
    slurm.expect("accounting", "failed", "never recalculates")


def test_the_plugins_policies_may_need_the_accounting(slurm):
    site, commands = SITES / "university", slurm.directory / "bin"
    for name in ("sacctmgr", "sshare"):
        (commands / name).write_text(f"""#!/bin/sh
case "${{0##*/}} $*" in
*qos) cat {site}/qos.txt ;;
*assoc*) cat {site}/assoc.txt ;;
sshare*-P) cat {site}/sshare.txt ;;
esac
""")
        (commands / name).chmod(0o755)
    slurm.configure("SlurmUser = root(0)\nAccountingStorageType = accounting_storage/slurmdbd")
    slurm.install()
    own = slurm.directory / "plugin.yaml"
    own.write_text("site_factors: [{policy: honest_limits}]")
    slurm.use_plugin(f"config={own}")
    slurm.expect("plugin_policies", "ok", "load")
    slurm.use_plugin(f"config={own},sacct=/nonexistent/sacct")
    slurm.expect("plugin_policies", "failed", "/nonexistent/sacct cannot be run")


def test_the_manual_has_every_check():
    source = (ROOT / "sources" / "slurm" / "doctor" / "doctor.c").read_text()
    section = text_of("docs/reference/commands.md").split("\n## slurm doctor\n")[1]
    listed = re.findall(r"(?m)^\| `([a-z_]+)` \|", section.split("| JSON field")[0])
    assert listed and listed == re.findall(r'{"(\w+)", \w+, mr_check', source)
