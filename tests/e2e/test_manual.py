"""Runs every command of the README and the manual, and compares the output that they show."""

import functools
import json
import re
import shutil

import pytest

from lab import SCRIPT, Lab
from manual import PAGES, blocks_of, commands_of, is_shown, prose_of, text_of
from manual_shell import DEFAULT_ADDRESS, ManualShell
from plugin_lab import PLUGIN, build_plugin, slurms_own_plugins
from program import ROOT, run
from waiting import wait_for

# Another test file runs each of these pages, with the set-up and the checks that it needs.
RUN_ELSEWHERE = {
    "docs/install.md": "installed.py",
    "docs/reference/feed.md": "test_feed_docs.py",
    "docs/reference/library.md": "test_install.py",
    "docs/reference/monitoring.md": "test_monitoring.py",
    "docs/reference/proxy.md": "test_proxy.py",
}
NEEDS_SLURM = re.compile(r"--slurm(?!-)|slurm (capture|doctor)|sacct |/etc/|lab\.sh|systemctl")
LOOKS_LIKE_A_COMMAND = re.compile(r"(?m)^(\$ |moonrank [a-z]|\./dev |sudo |curl |systemctl )")


# ---- Commands that cannot run in a test, and what is done instead --------------------------------

def check_dev(shell, command):
    """./dev installs packages and builds in the source tree, and `./dev test` runs this test."""
    assert f"\n  {command} " in shell.call(f"{ROOT}/dev help")


def run_fewer_policies(shell, rest):
    """So many random policies take minutes."""
    shell.call(f"MOONRANK_RANDOM_POLICIES=1 {rest}")


def wait_for_first_sample(shell, command):
    """A reader is slower than the daemon's first write to its history."""
    wait_for(lambda: "is ready" in shell.call(f"{command} && echo is ready", status=None))


SUBSTITUTES = {
    r"(?:\w+=\S+ )?\./dev (\w+).*": check_dev,
    r"MOONRANK_RANDOM_POLICIES=\d+ (.*)": run_fewer_policies,
    r"(moonrank explain .*--history .*)": wait_for_first_sample,
}


def as_user(user):
    """A lab has no sudo. This changes the user as `lab.sh run -u` does."""
    return f"setpriv --reuid {user} --regid users --clear-groups"


class Host:
    """Stands in for systemd and for the user database, which a lab does not have."""

    def __init__(self, lab):
        self.lab = lab
        self.unit = None

    def add_user(self, _, name):
        with open(self.lab.directory / "etc" / "passwd", "a", encoding="utf-8") as passwd:
            passwd.write(f"{name}:x:990:100::/:/bin/false\n")

    def start(self, shell, name):
        """Runs the unit's command as the unit's user. `nobody` stands in for a dynamic user."""
        unit = shell.replace((ROOT / "packaging" / f"{name}.service").read_text())
        settings = dict(re.findall(r"(?m)^(\w+)=-?(.*)", unit))
        user = settings.get("User", "nobody")
        shell.call(f"export {settings['Environment']}; . {settings['EnvironmentFile']}; "
                   f"install -d -o {user} /var/lib/{settings['StateDirectory']}")
        shell.start_daemon(f"{as_user(user)} {settings['ExecStart']}")
        self.unit = name
        if "--write-back" in settings["ExecStart"]:
            self.wait_for_points()

    def stop(self, shell, name):
        assert name == self.unit
        shell.stop_daemon()

    def reload(self, shell, name):
        assert name == self.unit
        shell.call("kill -HUP $daemon")
        wait_for(lambda: "configuration 2 is in force" in shell.daemon_log.read_text())

    def show_log(self, shell, name):
        assert name == self.unit and shell.daemon_log.read_text()

    def restart_controller(self, _):
        start = len(self.lab.log())
        self.lab.skip(0)
        if "site_factor/moonrank" in (self.lab.directory / "etc" / "slurm.conf").read_text():
            self.lab.wait_for_log("site_factor/moonrank: loaded", start)
            self.wait_for_points()

    def wait_for_points(self):
        wait_for(lambda: all(self.lab.sites().values()))

    def clear(self, shell, command):
        """This command does run. Afterwards no job may have points."""
        shell.call(shell.replace(command))
        assert not any(self.lab.sites().values())

    def substitutes(self):
        return {
            **SUBSTITUTES,
            r"useradd --system (\w+)": self.add_user,
            r"systemctl enable --now (\S+)": self.start,
            r"systemctl disable --now (\S+)": self.stop,
            r"systemctl reload (\S+)": self.reload,
            r"journalctl -u (\S+).*": self.show_log,
            r"systemctl restart slurmctld": self.restart_controller,
            r"(.*moonrank slurm clear.*)": self.clear,
        }


# ---- The pages -----------------------------------------------------------------------------------

def needs_slurm(page):
    return any(NEEDS_SLURM.search(command.text) for command in commands_of(page))


RUN_HERE = [page for page in PAGES if commands_of(page) and page not in RUN_ELSEWHERE]


@pytest.fixture(scope="module")
def lab():
    build_plugin()
    with Lab(conf=f"PluginDir={slurms_own_plugins()}:{PLUGIN.parent}\n"
                  "SchedulerParameters=sched_interval=1\nFirstJobId=1234") as started:
        started.add_users("physics", "alice")
        for minutes in 5, 10, 15:
            started.submit("-t", minutes)
        # xfactor gives points once a job has waited, which Slurm counts from its first attempt.
        wait_for(lambda: all(job["wait"] for job in json.loads(
            started.moonrank("rank", "--slurm", "--format", "json").stdout)["jobs"]))
        # Only the lab sees this mount. It keeps /var/lib/moonrank off the real machine.
        (started.scratch / "lib").mkdir()
        started.run("mount", "--bind", started.scratch / "lib", "/var/lib")
        started.skip(0)
        yield started


@pytest.mark.parametrize("page", [page for page in RUN_HERE if not needs_slurm(page)])
def test_commands(page):
    with ManualShell() as shell:
        shell.follow(page, SUBSTITUTES)


@pytest.mark.parametrize("page", [page for page in RUN_HERE if needs_slurm(page)])
def test_commands_on_a_real_slurm(page, lab):
    shutil.rmtree(lab.scratch / "lib" / "moonrank", ignore_errors=True)
    with ManualShell(runner=(SCRIPT, "run", lab.directory)) as shell:
        # The two files that a package installs.
        etc = shell.directory / "etc"
        (etc / "moonrank").mkdir(parents=True)
        (etc / "default").mkdir()
        shutil.copy(ROOT / "conf" / "default.yaml", etc / "moonrank" / "moonrank.yaml")
        (etc / "default" / "moonrank").touch()
        shell.replacements.update({
            "/etc/moonrank": etc / "moonrank", "/etc/default": etc / "default",
            "/usr/bin/moonrank": lab.program,
            "sudo -u moonrank moonrank": f"{as_user('moonrank')} {lab.program}"})
        shell.follow(page, Host(lab).substitutes())


@pytest.mark.parametrize("page, test_file", RUN_ELSEWHERE.items())
def test_the_other_pages_have_a_test(page, test_file):
    assert page in text_of(f"tests/e2e/{test_file}")


def test_every_block_of_the_page_on_installing_is_run():
    """The two exceptions would install a package on the machine that runs the tests. The tests of
    the packages unpack the same files instead."""
    exceptions = {("RHEL and Rocky", 0), ("Debian and Ubuntu", 0)}
    tests = "".join(path.read_text() for path in ROOT.glob("tests/*/test_*.py"))
    calls = re.findall(r'run_manual_block\("(.+?)", (\d+)', tests)
    present = {(section.split("\n")[0], number)
               for section in text_of("docs/install.md").split("\n## ")
               for number in range(len(re.findall("```(?:sh|console)", section)))}
    assert present - exceptions == {(heading, int(number)) for heading, number in calls}


@pytest.mark.parametrize("page", PAGES)
def test_no_command_is_outside_the_blocks_that_are_run(page):
    assert not re.findall(r"\n\n {4}.*", prose_of(page)), "write it as a fenced block"
    for block in blocks_of(page):
        assert block.language not in ("", "bash", "shell"), block.text
        assert block.language in ("sh", "console") or not LOOKS_LIKE_A_COMMAND.search(block.text)


@functools.cache
def help_of(command):
    return run(*command.split(), "--help").stdout


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_sentences_exist_with_their_options(page):
    for command, rest in re.findall(r"`moonrank ((?:slurm )?[a-z]+)([^`]*)`",
                                    " ".join(prose_of(page).split())):
        options = re.findall(r"(?<= )--?[a-z][\w-]*", rest)
        assert command == "help" or set(options) <= set(re.findall(r"[\w-]+", help_of(command)))


def test_the_messages_in_troubleshooting_are_in_the_source():
    source = "".join(path.read_text() for module in ("serve", "sources", "util", "web")
                     for path in (ROOT / module).rglob("*.[ch]"))
    source = re.sub(r'"\s+"', "", source)
    table = text_of("docs/operations.md").split("### By message")[1]
    messages = re.findall("`(.+?)`", "".join(re.findall(r"(?m)^\| `[^|]+", table)))
    parts = [part.strip() for message in messages for part in message.split("...")]
    assert len(messages) > 10
    assert not [part for part in parts if part not in source]


@pytest.mark.parametrize("output, shown, matches", [
    ("a  1\npass 0.10 ms\n", "a 1\npass 2.00 ms\n", True),
    ("a\nb\nc\nd\n", "a\n...\nd\n", True),
    ("one long line\n", "one long\nline\n", True),
    (f"http://{DEFAULT_ADDRESS}/\n", "http://.../\n", True),
    ("a 1\n", "a 2\n", False),
    ("a\nb\n", "a\n", False),
    ("a\nb\nc\n", "...\nb\n", False),
    ("a\n", "", False),
])
def test_the_comparison_of_output(output, shown, matches):
    assert is_shown(output, shown) == matches
