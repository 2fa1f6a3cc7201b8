"""The inputs that a policy asks for with `needs`, against plain scripts over the same files."""

import csv
import gzip
import json
import os
import random
import re
import shutil
import sys
from datetime import datetime, timezone
from pathlib import Path

import pytest

from daemon import Daemon
from lab import Lab
from plugin_lab import PluginLab
from program import EXAMPLE, ROOT, SITES, rejection, run, run_json
from replays import SAMPLE, replayed_jobs, swf_line
from skips import not_under_sanitizers, skip_unavoidably
from waiting import wait_for

HOUR = 3600
WEIGHT = 10**6
FIELD_POLICY = """return {
  params = { field = "" },
  needs = { machine = true, maintenance = true, gpu_type = true, %s },
  score = function(job, p, ctx)
    if p.field == "cluster_gpus" or p.field == "running_gpus" then return ctx[p.field] end
    if p.field == "gpu_type" then return #job.gpu_type end
    return math.min(job[p.field], 1e6)
  end }"""
MACHINE = ["partition_idle_nodes", "partition_idle_cpus", "partition_idle_gpus", "cluster_gpus",
           "running_gpus", "until_maintenance", "gpu_type"]
HISTORY = [f"{owner}_{name}" for owner in ("user", "account")
           for name in ("finished_jobs", "limit_used", "cpu_hours", "gpu_hours")]


def factors_for(fields, weight=1):
    return [{"name": field, "policy": "field.lua", "weight": weight, "params": {"field": field}}
            for field in fields]


def as_config(factors):
    return json.dumps({"site_factors": factors})


def amount(tres, name):
    found = re.search(f"(?:^|,){name}=(\\d+)", tres)
    return int(found[1]) if found else 0


def seconds(text):
    days, _, clock = text.rpartition("-")
    hours, minutes, rest = map(int, clock.split(":"))
    return ((int(days or 0) * 24 + hours) * 60 + minutes) * 60 + rest


def unix_time(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=timezone.utc).timestamp())


class Moment:
    """A recorded snapshot, read without moonrank."""

    def __init__(self, directory):
        self.directory = directory
        self.now = int((directory / "now").read_text())
        self.nodes = self.records("nodes.txt")
        self.tiers = {row["PartitionName"]: int(row["PriorityTier"])
                      for row in self.records("partitions.txt")}
        self.maintenance = [row for row in self.records("reservations.txt")
                            if "MAINT" in row.get("Flags", "")]
        queue = json.loads(self.read("squeue.json"))["jobs"]
        self.jobs = {str(job["job_id"]): job for job in queue}
        rows = list(csv.DictReader(self.read("sacct.txt").splitlines(), delimiter="|"))
        last_runs = {row["JobID"]: row for row in sorted(rows, key=lambda row: int(row["Submit"]))}
        self.starts = [(row["Partition"], int(row["Start"]), int(row["Priority"]),
                        row["JobID"].partition("_")[0] if "_" in row["JobID"] else None)
                       for row in rows if "SchedBackfill" in row["Flags"]]
        self.starts += [(job["partition"], job["start_time"], job["priority"],
                         str(job["array_job_id"]) if job["array_job_id"] else None)
                        for job in queue if job["job_state"] == "RUNNING"]
        self.finished = [row for row in last_runs.values()
                         if row["NodeList"] != "None assigned" and row["State"] != "PREEMPTED"]

    def read(self, name):
        return gzip.decompress((self.directory / f"{name}.gz").read_bytes()).decode()

    def records(self, name):
        return [dict(word.split("=", 1) for word in line.split() if "=" in word)
                for line in self.read(name).splitlines() if line]

    def past(self, owner, name, window):
        rows = [row for row in self.finished
                if row[owner.title()] == name and self.now - window < int(row["End"]) <= self.now]
        runs = [(int(row["End"]) - int(row["Start"]), seconds(row["Timelimit"]), row["AllocTRES"])
                for row in rows]
        limits = sum(limit for _, limit, _ in runs)
        return {
            f"{owner}_finished_jobs": len(runs),
            f"{owner}_limit_used": limits and sum(min(ran, most) for ran, most, _ in runs) / limits,
            f"{owner}_cpu_hours": sum(ran * amount(tres, "cpu") for ran, _, tres in runs) / HOUR,
            f"{owner}_gpu_hours": sum(ran * amount(tres, "gres/gpu")
                                      for ran, _, tres in runs) / HOUR}

    def partition_of(self, job):
        return min(job["partition"].split(","), key=lambda name: (-self.tiers[name], name))

    def bypasses(self, job):
        return sum(partition == self.partition_of(job) and start > job["accrue_time"] > 0
                   and priority < job["priority"] and array != str(job["array_job_id"])
                   for partition, start, priority, array in self.starts)

    def inputs(self, job, window):
        def total(nodes, key, name):
            return sum(amount(node[key], name) for node in nodes)

        partition = self.partition_of(job)
        up = [node for node in self.nodes if partition in node["Partitions"].split(",")
              and not re.search("DOWN|DRAIN", node["State"])]
        # The recorded maintenance takes every node.
        starts = [max(unix_time(row["StartTime"]) - self.now, 0) for row in self.maintenance
                  if unix_time(row["EndTime"]) > self.now]
        typed = re.search("gres/gpu:(\\w+)", job["tres_req_str"])
        return {
            "partition_idle_nodes": sum(node["CPUAlloc"] == "0" for node in up),
            "partition_idle_cpus": total(up, "CfgTRES", "cpu") - total(up, "AllocTRES", "cpu"),
            "partition_idle_gpus": (total(up, "CfgTRES", "gres/gpu")
                                    - total(up, "AllocTRES", "gres/gpu")),
            "cluster_gpus": total(self.nodes, "CfgTRES", "gres/gpu"),
            "running_gpus": total(self.nodes, "AllocTRES", "gres/gpu"),
            "until_maintenance": min([*starts, 10**6]),
            "gpu_type": len(typed[1]) if typed else 0,
            **self.past("user", job["user_name"], window),
            **self.past("account", job["account"], window)}


def shipped_scores(job, seen):
    gpus = amount(job["tres_req_str"], "gres/gpu")
    fits = 0 < gpus <= seen["partition_idle_gpus"]
    return {
        "idle_gpus": 1 - seen["running_gpus"] / seen["cluster_gpus"] if fits else 0,
        "honest_limits": seen["user_limit_used"] if seen["user_finished_jobs"] >= 5 else 0.5,
        "gpu_budget": -min(max(seen["account_gpu_hours"] / 40 - 1, 0), 1) if gpus else 0}


@not_under_sanitizers("the recordings take too long under a sanitizer")
def test_recorded_moments_score_as_a_plain_script_says(write):
    if "MOONRANK_TEST_RECORDINGS" not in os.environ:
        skip_unavoidably("MOONRANK_TEST_RECORDINGS is not set")
    write("field.lua", FIELD_POLICY % 'history = "3h"')
    course = {"from": "2025-03-03T05:00", "to": "2025-03-03T11:00Z", "accounts": ["physics", "cs"]}
    config = write("c.yaml", as_config([
        *factors_for(MACHINE), *factors_for(HISTORY, 1000),
        {"policy": "idle_gpus", "weight": WEIGHT},
        {"policy": "honest_limits", "weight": WEIGHT, "params": {"window": "3h"}},
        {"policy": "gpu_budget", "weight": WEIGHT, "params": {"window": "3h", "hours": 40}},
        {"policy": "bypass", "params": {"cap": 50}},
        {"policy": "time_window", "params": course}]))
    values = {}
    for directory in Path(os.environ["MOONRANK_TEST_RECORDINGS"]).glob("*/moments/*[482]"):
        moment = Moment(directory)
        ranked = run_json("rank", "--slurm-dir", directory, "-c", config)
        assert {factor["mode"] for factor in ranked["pass"]["site_factors"]} == {"native"}
        assert ranked["jobs"] == run_json("rank", "--slurm-dir", directory, "-c", config,
                                          "--interpret")["jobs"]
        is_open = unix_time("2025-03-03T05:00") <= moment.now < unix_time("2025-03-03T11:00")
        for row in ranked["jobs"]:
            job = moment.jobs[row["id"]]
            seen = moment.inputs(job, 3 * HOUR)
            wanted = {name: int(seen[name] * (1000 if name in HISTORY else 1)) for name in seen}
            wanted |= {name: int(WEIGHT * score)
                       for name, score in shipped_scores(job, seen).items()}
            wanted["time_window"] = int(is_open and job["account"] in course["accounts"])
            wanted["bypass"] = min(moment.bypasses(job), 50) if row["state"] == "ready" else 0
            assert {name: row["site_factors"][name] for name in wanted} == wanted, (directory, row)
            for name, points in wanted.items():
                values.setdefault(name, set()).add(points)
    assert values and all(len(points) > 1 for points in values.values()), values


# ---- Replays ------------------------------------------------------------------------------------

def easy_backfill(jobs, cpus, score):
    """Returns each job's start. `score` takes a job, its bypass count, the time and the starts."""
    starts, counts, waiting, running = {}, [0] * len(jobs), [], []
    events = [(job["submit"], 0, n) for n, job in enumerate(jobs)]
    while events:
        event = min(events)
        events.remove(event)
        now, is_end, number = event[0], event[1], event[-1]
        (running.remove if is_end else waiting.append)(number)
        done = [jobs[n] for n in starts if n not in running]
        ends = [starts[n] + jobs[n]["run"] for n in starts if n not in running]
        waiting.sort(key=lambda n: (-score(jobs[n], counts[n], now, zip(done, ends)), n))
        passed = []
        for n in list(waiting):
            job, idle = jobs[n], cpus - sum(jobs[k]["cpus"] for k in running)
            if not passed and job["cpus"] > idle:
                limits = {k: starts[k] + jobs[k]["limit"] for k in running}
                reserved, spare = min(
                    (end, free - job["cpus"]) for end in limits.values()
                    if (free := idle + sum(jobs[k]["cpus"] for k in running if limits[k] <= end))
                    >= job["cpus"])
            outlasts = passed and now + job["limit"] > reserved
            if job["cpus"] > idle or (outlasts and job["cpus"] > spare):
                passed.append(n)
                continue
            if outlasts:
                spare -= job["cpus"]
            for ahead in passed:
                counts[ahead] += 1
            starts[n] = now
            waiting.remove(n)
            running.append(n)
            events.append((now + job["run"], 1, len(starts), n))
    return [starts[n] for n in range(len(jobs))]


def honesty(job, _, now, finished):
    own = [other for other, end in finished if other["user"] == job["user"] and end > now - HOUR]
    used = sum(other["run"] for other in own)
    return int(1000 * (used / sum(other["limit"] for other in own) if len(own) >= 2 else 0.5))


@pytest.mark.parametrize("factor, score", [
    ({"policy": "bypass", "weight": 100, "params": {"cap": 6}},
     lambda job, count, *_: min(count, 6) * 100),
    ({"policy": "honest_limits", "weight": 1000, "params": {"window": "1h", "min_jobs": 2}},
     honesty),
], ids=["bypass", "honest_limits"])
def test_a_pool_schedules_as_a_plain_script_does(factor, score, write, tmp_path):
    draw = random.Random(1).randint
    jobs = [{"submit": 100 * n + draw(0, 99), "cpus": draw(1, 12), "run": (ran := draw(1, 600)),
             "limit": ran + draw(1, 900), "user": draw(1, 4)} for n in range(150)]
    log = write("log.swf", "".join(
        swf_line(n + 1, job["submit"], job["run"], job["cpus"], job["limit"], user=job["user"])
        for n, job in enumerate(jobs)))
    # Wide jobs rank first, so that narrow ones are backfilled past them.
    wide = {"name": "wide", "formula": "30 * job.cpus"}
    config = write("c.yaml", as_config([factor, wide]))
    rows = replayed_jobs(tmp_path, log, "--cpus", 16, "-c", config)
    column = [name for name in rows[0] if name.startswith("start")][-1]
    wanted = easy_backfill(jobs, 16, lambda job, *rest: score(job, *rest) + 30 * job["cpus"])
    assert [row[column] for row in rows] == wanted
    assert wanted != easy_backfill(jobs, 16, lambda job, *_: job["cpus"])


NOW = int((SITES / "university" / "now").read_text())


@pytest.fixture(name="site")
def two_gpu_nodes(tmp_path):
    site = shutil.copytree(SITES / "university", tmp_path / "site")
    (site / "partitions.txt").write_text(
        "PartitionName=gpu Default=YES MaxTime=1-0 PriorityJobFactor=1 PriorityTier=1 "
        "TotalNodes=2\n")
    (site / "nodes.txt").write_text("".join(
        f"NodeName=g{n} CPUTot=32 RealMemory=256000 Sockets=2 CoresPerSocket=16 State=IDLE "
        "Gres=gpu:a100:4 Partitions=gpu CfgTRES=cpu=32,gres/gpu=4\n" for n in (1, 2)))
    (site / "reservations.txt").write_text(
        f"ReservationName=m StartTime={NOW + 90000} EndTime={NOW + 99000} Nodes=g2 Flags=MAINT\n")
    rows = [("long", 10, 4 * HOUR, "05:00:00", 1), ("wide", 600, HOUR, "02:00:00", 2),
            ("short", 1200, HOUR + 60, "01:30:00", 1)]
    (site / "sacct.txt").write_text(
        "JobID|JobName|User|Account|QOS|Partition|State|Submit|Start|End|Timelimit|ReqTRES\n"
        + "".join(f"{n + 1}|{name}|alice|physics|normal|gpu|COMPLETED|{NOW + at}|{NOW + at}|"
                  f"{NOW + at + ran}|{limit}|cpu={2 * nodes},gres/gpu={4 * nodes},"
                  f"gres/gpu:a100={4 * nodes},mem=1G,node={nodes}\n"
                  for n, (name, at, ran, limit, nodes) in enumerate(rows)))
    return site


def test_the_model_of_slurm_shows_its_own_machine_and_past(site, write):
    """A factor that fails is reported with its message, which thus shows what the policy saw."""
    stages = ["0 1 62 4 4 8 0 0.0", "1 0 60 0 8 8 0 0.0", "1 1 62 4 4 8 1 4.0"]
    for stage in stages:
        write("show.lua", """return {
          needs = { machine = true, maintenance = true, gpu_type = true, history = "1d",
            bypassed = true },
          params = { stage = "" },
          score = function(job, p, ctx)
            local text = table.concat({ job.bypassed, job.partition_idle_nodes,
              job.partition_idle_cpus, job.partition_idle_gpus, ctx.running_gpus, ctx.cluster_gpus,
              job.user_finished_jobs, job.user_gpu_hours // 1 }, " ")
            if job.name == "wide" and text == p.stage then
              error(("saw %s %d"):format(job.gpu_type, ctx.now + job.until_maintenance))
            end
            return job.name == "wide" and 1000000 or 0
          end }""")
        config = write("c.yaml", as_config([{"policy": "show.lua", "params": {"stage": stage}}]))
        result = run("replay", "--slurm-dir", site, "-c", config, "--runs", 1, status=3)
        assert f"saw a100 {NOW + 90000}" in result.stderr, stage


# ---- Where an input cannot be known -------------------------------------------------------------

@pytest.mark.parametrize("policy, arguments, reason", [
    ("idle_gpus", ["rank", *EXAMPLE], "needs 'machine', but a job file has only the jobs"),
    ("bypass", ["rank", *EXAMPLE], "needs 'bypassed', but a job file has only the jobs"),
    ("gpu_budget", ["rank", "--slurm-dir", SITES / "university"], "capture --history"),
    ("bypass", ["rank", "--slurm-dir", SITES / "university"], "the snapshot has no sacct.txt"),
    ("idle_gpus", ["replay", SAMPLE], "a pool of CPUs has no nodes"),
])
def test_a_host_rejects_what_it_cannot_know(policy, arguments, reason, write):
    config = write("c.yaml", as_config([{"policy": policy}]))
    result = run(*arguments, "-c", config, status=1)
    assert f"site factor '{policy}'" in result.stderr and reason in result.stderr


def test_a_snapshot_must_hold_all_that_is_needed(site, write):
    write("field.lua", FIELD_POLICY % 'history = "2d"')
    config = write("c.yaml", as_config(factors_for(MACHINE)))
    arguments = ("rank", "--slurm-dir", site, "-c", config)
    run(*arguments)
    (site / "since").write_text(f"{NOW - 24 * HOUR}\n")
    assert "48 hours of history, but there are only 24" in run(*arguments, status=1).stderr
    (site / "reservations.txt").unlink()
    assert "no reservations.txt" in run(*arguments, status=1).stderr
    (site / "nodes.txt").write_text((site / "nodes.txt").read_text().replace(",gres/gpu=4", ""))
    assert "AccountingStorageTRES" in run(*arguments, status=1).stderr


@pytest.mark.parametrize("column", ["User", "Account", "Timelimit", "ReqTRES"])
def test_a_history_without_a_column_is_not_read_as_zeros(column, site, write):
    rows = [line.split("|") for line in (site / "sacct.txt").read_text().splitlines()]
    index = rows[0].index(column)
    (site / "sacct.txt").write_text("".join("|".join(row[:index] + row[index + 1:]) + "\n"
                                            for row in rows))
    config = write("c.yaml", as_config([{"policy": "honest_limits"}]))
    for command in ("rank", "when"):
        assert f"sacct.txt:1: a policy's history needs the column {column}" in run(
            command, "--slurm-dir", site, "-c", config, status=1).stderr


@pytest.mark.parametrize("policy", ["honest_limits", "bypass"])
def test_the_history_of_another_cluster_is_not_read_as_zeros(policy, site, write):
    header, *rows = (site / "sacct.txt").read_text().splitlines()
    (site / "sacct.txt").write_text(
        f"Cluster|Priority|{header}\n" + "".join(f"elsewhere|5|{row}\n" for row in rows))
    config = write("c.yaml", as_config([{"policy": policy}]))
    assert "all 3 rows are of another cluster, 'elsewhere'" in run(
        "rank", "--slurm-dir", site, "-c", config, status=1).stderr


def test_the_example_cluster_has_the_history_that_the_shipped_policies_ask_for(write):
    config = write("c.yaml", as_config([{"policy": "honest_limits", "weight": 1000},
                                        {"policy": "gpu_budget"}]))
    jobs = run_json("rank", "--slurm-dir", ROOT / "examples/cluster", "-c", config)["jobs"]
    assert len({job["site_factors"]["honest_limits"] for job in jobs}) > 1


def test_a_snapshot_must_hold_every_start_that_a_job_waited_through(site, write):
    config = write("c.yaml", as_config([{"policy": "bypass"}]))
    arguments = ("rank", "--slurm-dir", site, "-c", config)
    assert "needs the column Priority" in run(*arguments, status=1).stderr
    (site / "sacct.txt").write_text("JobID|Partition|Start|End|Priority\n")
    run(*arguments)
    (site / "since").write_text(f"{NOW - 60}\n")
    assert "a longer --history" in run(*arguments, status=1).stderr


def test_a_forecast_must_have_the_history_too(write):
    if "MOONRANK_TEST_RECORDINGS" not in os.environ:
        skip_unavoidably("MOONRANK_TEST_RECORDINGS is not set")
    moment = Path(os.environ["MOONRANK_TEST_RECORDINGS"]) / "condo" / "moments" / "08"

    def forecast(window, status=0):
        config = write("c.yaml", as_config([
            {"policy": "idle_gpus"}, {"policy": "bypass"},
            {"policy": "honest_limits", "params": {"window": window}}]))
        return run("when", "--slurm-dir", moment, "-c", config, status=status)

    assert "site factor" not in forecast("1d").stderr
    assert "raise forecast.history" in forecast("90d", status=1).stderr


@pytest.mark.parametrize("data", [
    "{ physics = 2 }", "{ 'gpu', 'fast' }", "7", "{ gpu_type = 'a100' }", "{ machines = 4 }",
    "function(job) return job.gpus > 0 end"])
def test_a_policy_may_keep_its_own_data_under_needs(data, write):
    write("own.lua", f"""local policy = {{ needs = {data} }}
      function policy.score() return policy.needs and 5 end
      return policy""")
    ranked = run_json("rank", *EXAMPLE, "-c", write("c.yaml", as_config([{"policy": "own.lua"}])))
    assert {row["site_factors"]["own"] for row in ranked["jobs"]} == {5}


def test_a_formula_declares_its_needs_in_the_configuration(site, write):
    def arguments(**entry):
        config = write("c.yaml", as_config([{"name": "f", **entry}]))
        return "rank", "--slurm-dir", site, "-c", config

    formula = "ctx.cluster_gpus + job.user_finished_jobs"
    ranked = run_json(*arguments(formula=formula, needs={"machine": True, "history": "1d"}))
    assert {row["site_factors"]["f"] for row in ranked["jobs"]} == {8}
    assert 'needs: {history: "7d"} beside the formula' in run(
        *arguments(formula=formula, needs={"machine": True}), status=3).stderr
    assert "'machine'" in rejection(*arguments(formula=formula, needs={"machin": True}))
    assert "only a formula" in rejection(*arguments(policy="xfactor", needs={"machine": True}))


def test_the_year(write):
    config = write("c.yaml", as_config([{"name": "year", "formula": "ctx.year"}]))
    ranked = run_json("rank", *EXAMPLE, "-c", config)
    year = datetime.fromtimestamp(ranked["now"], timezone.utc).year
    assert {row["site_factors"]["year"] for row in ranked["jobs"]} == {year}


@pytest.mark.parametrize("policy, params, complaint", [
    ("time_window", {"from": "Monday"}, "'Monday'"),
    ("time_window", {"from": 20250301}, "write it as 2025-03-01"),
    ("honest_limits", {"window": "unlimited"}, "from 1 second to 10 years"),
    ("gpu_budget", {"hours": -5}, "0 or more"),
    ("gpu_budget", {"budgets": {"vision": "lots"}}, "must map names to hours"),
    ("gpu_budget", {"budgets": [100]}, "must map names to hours"),
])
def test_a_senseless_parameter_is_rejected(policy, params, complaint, write):
    config = write("c.yaml", as_config([{"policy": policy, "params": params}]))
    assert complaint in rejection("rank", *EXAMPLE, "-c", config)


# ---- A live cluster -----------------------------------------------------------------------------

def points_by_job(rows):
    return {row["id"]: row["site_factors"] for row in rows}


def test_the_plugin_rank_and_the_daemon_agree_on_a_live_cluster(write):
    # Each input has digits of its own in the sum.
    weights = {"partition_idle_nodes": 1, "partition_idle_gpus": 10, "running_gpus": 100,
               "cluster_gpus": 1000, "partition_idle_cpus": 10**4}
    factors = [factors_for([field], weight)[0] for field, weight in weights.items()]
    factors += [{"policy": "idle_gpus", "weight": 8 * 10**7}, {"policy": "maintenance.lua"},
                {"policy": "time_window", "weight": 10**9, "params": {"accounts": ["physics"]}}]
    with PluginLab("--slurmd", records_jobs=True, conf="SchedulerParameters=bf_interval=1") as lab:
        lab.add_users("physics", "alice")
        lab.write("field.lua", FIELD_POLICY % "")
        lab.write("maintenance.lua", """return { needs = { maintenance = true },
          score = function(job, p, ctx)
            return (ctx.now + job.until_maintenance) % 86400 == 7200 and 100000000 or 0 end }""")
        lab.write("moonrank.yaml", as_config(factors))
        lab.run("scontrol", "update", "NodeName=c01", "State=DRAIN", "Reason=repair")
        lab.run("scontrol", "create", "reservation", "Users=root", "Flags=MAINT", "Nodes=g02",
                f"StartTime={datetime.now().year + 2}-01-01T02:00:00", "Duration=60")
        lab.submit("-t5", "-Aphysics", script="true")
        lab.submit("-t60", "-pgpu", "-c6", "--gres=gpu:3", "-Aphysics")
        lab.submit("-t60", "-N2", "-n5", "-Aphysics")
        wait_for(lambda: lab.run("sacct", "-anXP", "-oState").stdout.split()
                 == ["COMPLETED", "RUNNING", "RUNNING"])
        gpu = lab.submit("-t60", "-pgpu", "--gres=gpu:2", "-Aphysics", "-N2")
        cpu = lab.submit("-t60", "-N7", "--exclusive", "-Aphysics")
        lab.recalculate()

        def ranked():
            """An ordinary user gets the present moment, rather than that of Slurm's last pass."""
            result = lab.moonrank("rank", "--slurm", "-c", "/etc/slurm/moonrank.yaml",
                                  "--format", "json", user="carol")
            return points_by_job(json.loads(result.stdout)["jobs"])

        by_rank = ranked()
        assert {job: [points[field] // weight for field, weight in weights.items()]
                for job, points in by_rank.items()} == {gpu: [1, 5, 3, 8, 90],
                                                        cpu: [5, 0, 3, 8, 219]}
        assert by_rank[gpu]["maintenance"] and by_rank[gpu]["idle_gpus"] == 5 * 10**7
        assert not by_rank[cpu]["maintenance"]
        lab.wait_for_sites({job: sum(points.values()) - points["manual"]
                            for job, points in by_rank.items()})

        history = [{"policy": "honest_limits", "weight": 1000,
                    "params": {"min_jobs": 2, "newcomer": 7}}]
        lab.write("moonrank.yaml", as_config([*history, {"policy": "bypass", "weight": 10**4}]))
        config = write("c.yaml", json.dumps({"priority": {"calc_period": "1s"},
                                             "site_factors": history}))
        with Daemon("--slurm", "-c", config, env=lab.path_for("carol")) as daemon:
            def by_daemon():
                return points_by_job(daemon.get("jobs")["jobs"])[cpu]["honest_limits"]

            assert by_daemon() == 7000
            lab.submit("-t1", "-pbigmem", "-Aphysics", script="true")
            # slurmdbd can record a short job's end before the rest of it.
            wait_for(lambda: lab.run("sacct", "-anXP", "-scd", "-Snow-1hour", "-Enow",
                                     "-oTimelimit").stdout.split() == ["00:05:00", "00:01:00"])
            elapsed = lab.run("sacct", "-anXP", "-scd", "-Snow-1hour", "-Enow", "-oElapsedRaw")
            wanted = int(1000 * (sum(map(int, elapsed.stdout.split())) / 360))
            assert ranked()[cpu]["honest_limits"] == wanted
            wait_for(lambda: by_daemon() == wanted)

        small = lab.submit("-t5", "-Aphysics", "--nice=2000000000")
        wait_for(lambda: "SchedBackfill" in lab.run("sacct", "-nXP", "-oFlags", "-j", small).stdout)
        assert {job: points["bypass"] for job, points in ranked().items()} == {gpu: 0, cpu: 10**4}
        lab.moonrank("slurm", "capture", "--history", "7d", lab.scratch / "saved")
        saved = run_json("rank", "--slurm-dir", lab.scratch / "saved",
                         "-c", lab.directory / "etc" / "moonrank.yaml")
        assert points_by_job(saved["jobs"])[cpu]["bypass"] == 10**4
        # The plugin scores once sacct has answered, and sprio shows that after Slurm's next pass.
        start = len(lab.log())
        lab.recalculate()
        lab.wait_for_log("site_factor/moonrank: loaded", start)
        lab.recalculate()
        lab.wait_for_sites({gpu: wanted, cpu: wanted + 10**4})


MOCK_SACCT = """
import sys
from datetime import datetime, timezone
since = datetime.fromisoformat(sys.argv[sys.argv.index("--starttime") + 1])
since = int(since.replace(tzinfo=timezone.utc).timestamp())
print("JobID|User|Account|State|Submit|Start|End|Timelimit|ReqTRES")
for number, end in enumerate(map(int, open(sys.argv[0] + ".ends"))):
    if end >= since:
        print(f"{number + 1}|alice|lab|COMPLETED|{end - 9}|{end - 9}|{end}|00:01:00|cpu=1,node=1")
print(since, file=open(sys.argv[0] + ".asked", "a"), flush=True)
"""


def test_the_daemon_asks_sacct_only_for_what_is_new(write):
    write("count.lua", """return { params = { window = { type = "duration" } },
      needs = function(p) return { history = p.window } end,
      score = function(job) return job.user_finished_jobs end }""")

    def configure(window):
        return write("c.yaml", json.dumps({
            "priority": {"calc_period": "1s"}, "forecast": {"cpu_share": 0},
            "site_factors": [{"policy": "count.lua", "params": {"window": window}}]}))

    with Lab() as lab:
        lab.add_users("physics", "alice")
        lab.submit("--hold")
        env = lab.path_for("carol")
        sacct = Path(env["PATH"].split(":")[0]) / "sacct"
        sacct.write_text(f"#!{sys.executable}{MOCK_SACCT}")
        now = int(datetime.now().timestamp())
        sacct.with_suffix(".ends").write_text(f"{now - 3 * HOUR}\n{now - HOUR}\n{now - 60}\n")
        with Daemon("--slurm", "-c", configure("2h"), env=env) as daemon:
            def count_after_two_short_polls():
                asked = sacct.with_suffix(".asked")
                asked.write_text("")
                wait_for(lambda: sum(int(since) > now - HOUR
                                     for since in asked.read_text().split()) >= 2)
                return daemon.get("jobs")["jobs"][0]["site_factors"]["count"]

            assert count_after_two_short_polls() == 2
            configure("4h")
            daemon.reload()
            assert count_after_two_short_polls() == 3
