"""Benchmarks against a real controller, which needs root. Usage: slurm_bench.py [JOBS]"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from lab import COMMANDS, Lab  # noqa: E402
from waiting import wait_for  # noqa: E402

ROUNDS = 5
ARRAY = 500
USERS = ("alice", "bob", "carol", "dave")
RECORDER = """#!/usr/bin/python3
import json, os, sys
with open({log!r}, "a") as log:
    log.write(json.dumps([[{program!r}, *sys.argv[1:]], dict(os.environ)]) + "\\n")
os.execv({program!r}, sys.argv)
"""


def fill(lab, jobs):
    """Splitting arrays makes records far faster than sbatch does."""
    for number, first in enumerate(range(0, jobs, ARRAY)):
        last = min(ARRAY, jobs - first) - 1
        array = lab.submit(f"--array=0-{last}", f"--time={10 + number % 600}",
                           f"--ntasks={1 + number % 32}", user=USERS[number % len(USERS)])
        lab.run("scontrol", "update", f"JobId={array}_[1-{last}]", "Nice=1")
    # sprio lists them once the scheduler has looked.
    wait_for(lambda: len(lab.sites()) == jobs)


def recorded_commands(read, directory):
    """What `read` runs, each as its words and its environment."""
    log = directory / "commands"
    for name in COMMANDS:
        (directory / name).write_text(RECORDER.format(log=str(log), program=shutil.which(name)))
        (directory / name).chmod(0o755)
    subprocess.run(read, env={**os.environ, "PATH": str(directory)}, capture_output=True,
                   check=True)
    return [json.loads(line) for line in log.read_text().splitlines()]


def seconds_for(*commands):
    """Runs them at once."""
    began = time.perf_counter()
    running = [subprocess.Popen(words, env=env, stdout=subprocess.DEVNULL,
                                stderr=subprocess.DEVNULL) for words, env in commands]
    assert not any([process.wait() for process in running])
    return time.perf_counter() - began


def time_read(program, directory):
    """Runs inside the lab, so that entering it is not timed."""
    read = [program, "rank", "--slurm", "--top", "1"]
    commands = recorded_commands(read, Path(directory))
    rounds = [(seconds_for((read, None)), sum(map(seconds_for, commands)),
               seconds_for(commands[0]) + seconds_for(*commands[1:])) for _ in range(ROUNDS)]
    print(json.dumps([statistics.median(times) for times in zip(*rounds)]))


def live_read(jobs):
    with Lab(conf=f"MaxJobCount={jobs + 1000}\nPriorityCalcPeriod=600") as lab:
        fill(lab, jobs)
        (lab.scratch / "recorders").mkdir()
        ours, in_turn, together = json.loads(lab.run(
            sys.executable, Path(__file__).resolve(), "--time-read", lab.program,
            lab.scratch / "recorders", timeout=3600).stdout)
    met = ours <= 1.5 * in_turn
    print(f"A live read of {jobs:,} pending jobs, median of {ROUNDS}\n"
          f"  moonrank rank --slurm         {ours:7.3f} s\n"
          f"  its commands, one by one      {in_turn:7.3f} s  {ours / in_turn:.2f}x, at most 1.5x: "
          f"{'met' if met else 'MISSED'}\n"
          f"  its commands, as it runs them {together:7.3f} s  {ours / together:.2f}x")
    return met


SECTIONS = [live_read]

if __name__ == "__main__":
    if sys.argv[1:2] == ["--time-read"]:
        time_read(*sys.argv[2:])
    elif os.geteuid() != 0:
        print("skipped: a private Slurm needs root")
    else:
        count = int(sys.argv[1]) if sys.argv[1:] else 100_000
        sys.exit(not all([section(count) for section in SECTIONS]))
