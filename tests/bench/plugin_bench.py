"""The plugin in a real slurmctld. usage: plugin_bench.py [JOBS]

plugin/site_factor_bench.c does the timing inside the controller, and writes it to the log.
"""

import re
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from plugin_lab import PluginLab, build_plugin  # noqa: E402
from program import ROOT  # noqa: E402

PARAMETERS = "xfactor_min_time=1,xfactor_max=10000000,xfactor_weight=100"
TASKS = 1000
USERS = ("alice", "bob", "carol", "dave", "erin", "frank", "grace", "heidi")
# Both sides compute every factor. The long period keeps the measuring from starting too early.
CONF = """
PriorityWeightAssoc=1000
PriorityWeightTRES=CPU=1000,Mem=2000,GRES/gpu=6000
PriorityCalcPeriod=60
SchedulerParameters=defer
"""


def fill(lab, jobs):
    """Naming the tasks of an array gives each a record of its own, far faster than sbatch."""
    lab.run("sacctmgr", "-i", "add", "account", "lab")
    lab.run("sacctmgr", "-i", "add", "user", ",".join(USERS), "account=lab")
    for index in range(jobs // TASKS):
        array = lab.submit(f"--array=1-{TASKS}", "-t1", f"-n{1 + index % 16}",
                           user=USERS[index % len(USERS)])
        lab.update(f"{array}_[1-{TASKS - 1}]", f"Comment=batch{index}")


def report(name, value, unit, target, is_met):
    print(f"{name:52}{value:9.2f} {unit:3} {target}{'' if is_met else '   MISSED'}")
    return is_met


def main(jobs):
    build_plugin()
    for command in (["cmake", "-DMOONRANK_TESTS=ON", "."], ["ninja", "site_factor_bench"]):
        subprocess.run(command, cwd=ROOT / "build", check=True, stdout=subprocess.DEVNULL)
    with PluginLab(parameters=PARAMETERS, plugin="bench",
                   conf=f"{CONF}MaxJobCount={2 * jobs}") as lab:
        fill(lab, jobs)
        lab.skip(0)
        lab.wait_for_log("bench done")
        log = lab.log()
    first = [float(seconds) for seconds in re.findall(r"bench first (\S+)", log)]
    rounds = [[float(word) for word in line.split()]
              for line in re.findall(r"bench round (.*)", log)]
    count, by_hand, ours, slurms, agree, cpu = zip(*rounds)
    count, by_hand, ours, agree, cpu = map(statistics.median, (count, by_hand, ours, agree, cpu))
    # The whole pass is the least of several tries, so Slurm's is too.
    ours_whole, slurms = float(re.search(r"bench done (\S+)", log)[1]), min(slurms)
    if count != jobs:
        sys.exit(f"the controller has {count:.0f} of {jobs} jobs")
    if not agree:
        sys.exit("the two plugins gave different numbers: is the machine too busy for the budget?")
    print(f"{jobs} pending jobs; medians of {len(rounds)} rounds, in which every number moves")
    report("update, xfactor written in C", by_hand * 1e3, "ms", "", True)
    report("update, moonrank's CPU time on all threads", cpu * 1e3, "ms", "", True)
    report("slurmctld's recalculation", slurms * 1e3, "ms", "", True)
    report("moonrank's whole pass", ours_whole * 1e3, "ms", "", True)
    report("slices after a start until every job has points", len(first), "", "", True)
    return all([
        report("update, moonrank", ours * 1e3, "ms", "under 50", ours < 0.05),
        report("slowest slice after a start", max(first) * 1e3, "ms", "under 50",
               max(first) < 0.05),
        report("update, moonrank over C", ours / by_hand, "x", "at most 1.5",
               ours <= 1.5 * by_hand),
        report("slurmctld's recalculation over the whole pass", slurms / ours_whole, "x",
               "at least 50", slurms >= 50 * ours_whole),
    ])


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if len(sys.argv) > 1 else 100000))
