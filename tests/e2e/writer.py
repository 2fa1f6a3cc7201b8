"""Runs `serve --slurm --write-back` inside a lab."""

import json
import signal
from contextlib import contextmanager

from daemon import Daemon
from lab import SCRIPT
from program import TIMEOUT
from served import replace
from waiting import wait_for


def configure(lab, formula, more="", period="1s"):
    path = lab.scratch / "site.yaml"
    replace(path, f"priority: {{calc_period: {period}}}\n{more}\n"
                  f"site_factors: [{{name: short, formula: '{formula}'}}]\n")
    return path


class Writer:
    """The daemon inside the lab. The lab's shell tells its process id, which it then keeps."""

    def __init__(self, lab, *arguments, user=None, path=""):
        self.lab = lab
        self.pid_file = lab.scratch / "run" / "pid"
        self.pid_file.parent.mkdir(exist_ok=True)
        self.pid_file.parent.chmod(0o777)
        self.pid_file.unlink(missing_ok=True)
        runner = (SCRIPT, "run", *(("-u", user) if user else ()), lab.directory, "sh", "-c",
                  f'echo $$ >{self.pid_file}; PATH={path}$PATH exec "$@"', "sh")
        self.daemon = Daemon("--slurm", "--write-back", "-c", lab.scratch / "site.yaml",
                             *arguments, runner=runner, cwd=lab.scratch)
        self.pid = self.pid_file.read_text().strip()

    def send(self, number):
        self.lab.run("sh", "-c", f"kill -{int(number)} {self.pid}")

    def end(self, number=signal.SIGTERM):
        self.send(number)
        return self.daemon.process.wait(TIMEOUT)

    def get(self, route):
        fetch = "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode())"
        return json.loads(self.lab.run("/usr/bin/python3", "-c", fetch,
                                       f"{self.daemon.url}api/v1/{route}").stdout)

    def wait_for_passes(self, count=3):
        wanted = self.get("status")["passes"] + count
        wait_for(lambda: self.get("status")["passes"] >= wanted)


@contextmanager
def writing(lab, *arguments, **options):
    writer = Writer(lab, *arguments, **options)
    try:
        yield writer
    finally:
        if writer.daemon.process.poll() is None:
            assert writer.end() == 0, writer.daemon.log()
        writer.daemon.process.stdout.close()
