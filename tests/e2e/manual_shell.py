"""A shell in which the commands of one page of the manual run, as a reader would type them."""

import re
import signal
import subprocess
import tempfile
from pathlib import Path

from manual import blocks_of, commands_in, is_shown
from program import PROGRAM, ROOT, TIMEOUT, environment
from waiting import poll

DEFAULT_ADDRESS = "127.0.0.1:8470"
CHANGES_THE_MACHINE = re.compile(r"\b(apt|apt-get|dnf|sudo|systemctl|useradd) ")
URL = re.compile(r"(?m)^http://(127\.0\.0\.1:\d+)/$")


class ManualShell:
    """A context manager. `runner` is the command that starts the shell inside a lab, if any."""

    def __init__(self, runner=(), **env):
        # Not under pytest's own directory, which a lab's users cannot enter.
        self.scratch = tempfile.TemporaryDirectory(prefix="moonrank-manual-")
        self.directory = Path(self.scratch.name)
        self.directory.chmod(0o755)
        for name in "conf", "examples", "policies", "tests":
            (self.directory / name).symlink_to(ROOT / name)
        (self.directory / "build").symlink_to(PROGRAM.parent)
        self.replacements = {}
        self.daemon_log = None
        env = environment(**env)
        env["PATH"] = f"{PROGRAM.parent}:{env['PATH']}"
        self.process = subprocess.Popen(
            [*map(str, runner), "timeout", str(4 * TIMEOUT), "bash", "-o", "pipefail"],
            cwd=self.directory, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with self.scratch, self.process:
            if self.process.poll() is None:
                self.stop_daemon(signal.SIGKILL if failure else signal.SIGTERM)

    def replace(self, text):
        for old, new in self.replacements.items():
            text = text.replace(old, str(new))
        return text

    def call(self, command, status=0):
        """Returns what the command prints, on standard output and standard error together."""
        print(f"{{ {command}\n}} </dev/null >.output 2>&1; echo $?", file=self.process.stdin,
              flush=True)
        reply = self.process.stdout.readline()
        output = (self.directory / ".output").read_text(encoding="utf-8")
        assert status is None or reply == f"{status}\n", f"{command}\n{output}"
        return output

    def start_daemon(self, command, shown=None):
        """Starts it on a free port, which then replaces the default one in later commands."""
        def is_ready(log):
            return URL.search(log) and (
                not shown or is_shown(URL.sub(f"http://{DEFAULT_ADDRESS}/", log), shown))

        def has_ended():
            return self.call("jobs -pr") == ""

        self.stop_daemon()
        self.daemon_log = self.directory / ".daemon"
        self.daemon_log.write_text("")
        self.call(f"{command} --listen 127.0.0.1:0 >>.daemon 2>&1 & daemon=$!")
        log = poll(self.daemon_log.read_text, lambda log: is_ready(log) or has_ended())
        assert is_ready(log), f"{command}\n{log}"
        self.replacements[DEFAULT_ADDRESS] = URL.search(log)[1]

    def stop_daemon(self, number=signal.SIGTERM):
        if self.daemon_log:
            self.daemon_log = None
            self.call(f"kill -{int(number)} $daemon; wait $daemon",
                      status=0 if number == signal.SIGTERM else None)

    def run(self, command):
        text = self.replace(command.text)
        assert not CHANGES_THE_MACHINE.search(text), f"this needs a substitute: {text}"
        if text.startswith("moonrank serve"):
            self.start_daemon(text, command.shown)
            return
        output = self.call(text, command.status)
        assert command.shown is None or is_shown(output, command.shown), f"{text}\n{output}"

    def save(self, block):
        if "title" in block.attributes:
            (self.directory / block.attributes["title"]).write_text(block.text, encoding="utf-8")
        if "append" in block.attributes:
            self.call(f"cat >>{block.attributes['append']} <<'END'\n{self.replace(block.text)}END")

    def follow(self, page, substitutes=()):
        """`substitutes` maps the pattern of a command to a function that is called instead, with
        this shell and the pattern's groups."""
        for block in blocks_of(page):
            self.save(block)
            for command in commands_in(block):
                for pattern in substitutes:
                    if match := re.fullmatch(pattern, command.text, re.DOTALL):
                        substitutes[pattern](self, *match.groups())
                        break
                else:
                    self.run(command)
