"""The cost of a forecast on a real controller, which needs root. Usage: when_bench.py [JOBS]

No job runs here, so sacct is replaced by a made-up history, which makes the forecast do all the
work that it may.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from daemon import Daemon  # noqa: E402
from lab import Lab  # noqa: E402
from made_up_history import ended_jobs  # noqa: E402
from slurm_bench import USERS, fill  # noqa: E402

NODES = 1000
ROUNDS = 3
REQUESTS = 300


def cost_of(words, env):
    """The CPU time includes that of Slurm's commands."""
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall, before = time.perf_counter(), cpu()
    subprocess.run(words, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - wall, cpu() - before


def time_commands(program, directory):
    """Runs inside the lab, so that entering it is not timed."""
    env = {**os.environ, "PATH": f"{directory}:{os.environ['PATH']}"}
    print(json.dumps([[statistics.median(costs) for costs in zip(*(
        cost_of([program, command, "--slurm"], env) for _ in range(ROUNDS)))]
        for command in ("rank", "when")]))


def verdict(ratio, most):
    return f"{ratio:.2f}x, at most {most}x: {'met' if ratio <= most else 'MISSED'}"


def time_requests(daemon):
    def seconds():
        began = time.perf_counter()
        daemon.get("jobs?limit=100")
        return time.perf_counter() - began

    return statistics.median(seconds() for _ in range(REQUESTS))


def cpu_ticks(daemon):
    return sum(map(int, Path(daemon.proc_directory, "stat").read_text().split()[13:15]))


def in_the_daemon(snapshot):
    with Daemon("--slurm-dir", snapshot) as daemon:
        revision = daemon.get("status")["revision"]
        busy = time_requests(daemon)
        assert daemon.get("status")["revision"] == revision, "the forecast ended too soon to tell"
        while not (basis := daemon.get("starts?limit=0")["forecast"])["available"]:
            assert "still being made" in basis["notes"][0], basis
        quiet = time_requests(daemon)
        daemon.wait_until_idle()
        before = cpu_ticks(daemon)
        time.sleep(3)
        idle = cpu_ticks(daemon) - before
    print(f"  a request                     {1000 * quiet:7.2f} ms\n"
          f"  the same during a forecast    {1000 * busy:7.2f} ms  {verdict(busy / quiet, 2)}\n"
          f"  clock ticks in 3 s when idle  {idle:7d}\n"
          f"  runs of the forecast          {basis['runs']:7d}", *basis["notes"], sep="\n  ")
    return busy <= 2 * quiet and not idle


def main(jobs):
    conf = [f"NodeName=n{i:04} NodeAddr=head Port={10000 + i} CPUs=8 RealMemory=64000"
            for i in range(NODES)]
    conf += [f"PartitionName=big Nodes=n[0000-{NODES - 1:04}] Default=YES MaxTime=2-0",
             f"MaxJobCount={jobs + 1000}"]
    with Lab(conf="\n".join(conf)) as lab:
        fill(lab, jobs)
        snapshot, sacct = lab.scratch / "snapshot", lab.scratch / "sacct"
        lab.moonrank("slurm", "capture", snapshot)
        (snapshot / "sacct.txt").write_text(ended_jobs(int(time.time()), jobs, USERS, "big"))
        sacct.write_text(f"#!/bin/sh\nexec cat {snapshot}/sacct.txt\n")
        sacct.chmod(0o755)
        rank, when = json.loads(lab.run(sys.executable, Path(__file__).resolve(), "--time",
                                        lab.program, lab.scratch, timeout=3600).stdout)
        print(f"{jobs:,} waiting jobs on {NODES:,} nodes, median of {ROUNDS}\n"
              f"  moonrank rank --slurm         {rank[0]:7.3f} s, {rank[1]:.3f} s of CPU\n"
              f"  moonrank when --slurm         {when[0]:7.3f} s, {when[1]:.3f} s of CPU\n"
              f"  by the clock {verdict(when[0] / rank[0], 20)}; "
              f"by CPU time {verdict(when[1] / rank[1], 20)}", flush=True)
        return in_the_daemon(snapshot) and when[1] <= 20 * rank[1]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--time"]:
        time_commands(*sys.argv[2:])
    elif os.geteuid() != 0:
        print("skipped: a private Slurm needs root")
    else:
        sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 10_000))
