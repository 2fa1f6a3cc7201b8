"""The plugin in a real slurmctld. usage: plugin_bench.py [JOBS]

plugin/site_factor_bench.c does the timing inside the controller, and writes it to the log.
"""

import re
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from plugin_lab import PluginLab, build_plugin, wait_for  # noqa: E402
from program import ROOT, run_json  # noqa: E402

PARAMETERS = "xfactor_min_time=1,xfactor_max=10000000,xfactor_weight=100"
TASKS = 1000
USERS = ("alice", "bob", "carol", "dave", "erin", "frank", "grace", "heidi")
RULES = f"""
priority: {{weights: {{age: 1000, fairshare: 10000, job_size: 1000, partition: 1000, qos: 1000}}}}
cluster: {{nodes: 12, cpus: 480}}
partitions: [{{name: batch, job_factor: 10}}]
qos: [{{name: normal}}]
accounts: [{{name: lab, users: [{", ".join(f"{{name: {user}}}" for user in USERS)}]}}]
site_factors: [{{policy: slurm_xfactor, params: {{xfactor_weight: 100}}}}]
"""


def fill(lab, jobs):
    """Naming the tasks of an array gives each a record of its own, far faster than sbatch."""
    lab.run("sacctmgr", "-i", "add", "account", "lab")
    lab.run("sacctmgr", "-i", "add", "user", ",".join(USERS), "account=lab")
    for index in range(jobs // TASKS):
        array = lab.submit(f"--array=1-{TASKS}", "-t1", f"-n{1 + index % 16}",
                           user=USERS[index % len(USERS)])
        lab.update(f"{array}_[1-{TASKS - 1}]", f"Comment=batch{index}")


def whole_pass(lab):
    """Seconds for every factor and the order, over the controller's own jobs."""
    rows = lab.run("squeue", "-h", "-r", "-o", "%A,%V,%u,%a,%q,%P,%C,%l").stdout
    (lab.scratch / "jobs.csv").write_text(
        "id,submit,user,account,qos,partitions,cpus,time_limit\n" + rows)
    (lab.scratch / "rules.yaml").write_text(RULES)
    return statistics.median(
        run_json("rank", "--jobs", lab.scratch / "jobs.csv", "-c", lab.scratch / "rules.yaml",
                 "--top", 1)["pass"]["wall_seconds"] for _ in range(5))


def report(name, value, unit, target, is_met):
    print(f"{name:52}{value:9.2f} {unit:3} {target}{'' if is_met else '   MISSED'}")
    return is_met


def main(jobs):
    subprocess.run([ROOT / "dev", "build"], check=True)
    build_plugin()
    for command in (["cmake", "-DMOONRANK_TESTS=ON", "."], ["ninja", "site_factor_bench"]):
        subprocess.run(command, cwd=ROOT / "build", check=True, stdout=subprocess.DEVNULL)
    # The long period keeps the measuring from starting before the restart.
    conf = f"MaxJobCount={2 * jobs}\nPriorityCalcPeriod=60\nSchedulerParameters=defer"
    with PluginLab(parameters=PARAMETERS, plugin="bench", conf=conf) as lab:
        fill(lab, jobs)
        ours_whole = whole_pass(lab)
        lab.skip(0)
        wait_for(lambda: "bench done" in lab.log())
        log = lab.log()
    first = [float(seconds) for seconds in re.findall(r"bench first (\S+)", log)]
    rounds = [[float(word) for word in line.split()]
              for line in re.findall(r"bench round (.*)", log)]
    count, by_hand, ours, slurms, agree = (statistics.median(column) for column in zip(*rounds))
    if count != jobs or not agree:
        sys.exit(f"the controller has {count:.0f} of {jobs} jobs, or the plugins disagree")
    print(f"{jobs} pending jobs; medians of {len(rounds)} rounds, in which every number moves")
    report("update, xfactor written in C", by_hand * 1e3, "ms", "", True)
    report("slurmctld's recalculation", slurms * 1e3, "ms", "", True)
    report("moonrank's whole pass", ours_whole * 1e3, "ms", "", True)
    report("updates that ran out of time after a start", log.count("time_budget is spent"), "", "",
           True)
    return all([
        report("update, moonrank", ours * 1e3, "ms", "under 50", ours < 0.05),
        report("slowest update after a start", max(first) * 1e3, "ms", "under 50",
               max(first) < 0.05),
        report("update, moonrank over C", ours / by_hand, "x", "at most 3", ours <= 3 * by_hand),
        report("slurmctld's recalculation over the whole pass", slurms / ours_whole, "x",
               "at least 50", slurms >= 50 * ours_whole),
    ])


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if len(sys.argv) > 1 else 100000))
