"""`replay` and `tune` on the model of a Slurm cluster."""

import csv
import json
import os
import shutil
from pathlib import Path
from statistics import mean

import pytest

from program import SITES, rejection, run, run_json
from skips import skip_unavoidably

HOUR = 3600
START = int((SITES / "university" / "now").read_text()) + HOUR
COLUMNS = ["JobID", "Cluster", "User", "Account", "QOS", "Partition", "State", "Submit", "Eligible",
           "Start", "End", "Timelimit", "ReqTRES", "NodeList", "SubmitLine"]


@pytest.fixture(name="site")
def cluster_of_twelve_gpus(tmp_path):
    """The university's accounts, on three nodes in the partition `gpu`."""
    site = shutil.copytree(SITES / "university", tmp_path / "site")
    (site / "partitions.txt").write_text(
        "PartitionName=gpu Default=YES MaxTime=1-0 PriorityJobFactor=1 PriorityTier=1 "
        "TotalNodes=3\n")
    (site / "nodes.txt").write_text("".join(
        f"NodeName=g{n} CPUTot=32 RealMemory=256000 Sockets=2 CoresPerSocket=16 State=IDLE "
        "Gres=gpu:a100:4(S:0,1) Partitions=gpu CfgTRES=cpu=32,gres/gpu=4\n" for n in (1, 2, 3)))
    (site / "reservations.txt").write_text("No reservations in the system\n")
    config = (site / "config.txt").read_text()
    (site / "config.txt").write_text(config + "AccountingStorageEnforce = associations,limits\n")
    return site


def job(number, submit=0, wait=0, run_time=HOUR, **cells):
    start = START + submit + wait
    return {"JobID": number, "Cluster": "", "User": "alice", "Account": "physics", "QOS": "normal",
            "Partition": "gpu", "State": "COMPLETED", "Submit": START + submit,
            "Eligible": START + submit, "Start": start, "End": start + run_time,
            "Timelimit": "02:00:00", "ReqTRES": "cpu=1,gres/gpu=4,mem=1G,node=1", "NodeList": "g1",
            "SubmitLine": "sbatch job.sh", **cells}


def save(site, jobs):
    rows = [COLUMNS, *([str(row[name]) for name in COLUMNS] for row in jobs)]
    (site / "sacct.txt").write_text("".join("|".join(row) + "\n" for row in rows))
    return "--slurm-dir", site


def replay(site, jobs, *options):
    """Returns the hour in which each job starts, or None, and the warnings."""
    result = run("replay", *save(site, jobs), "--jobs-csv", site / "jobs.csv", *options)
    rows = list(csv.DictReader((site / "jobs.csv").open()))
    column = [name for name in rows[0] if name.startswith("start:")][-1]
    return {row["id"]: (int(row[column]) - START) // HOUR if row[column] else None
            for row in rows}, result.stderr


THIRTY = [job(n + 1, wait=n // 3 * HOUR) for n in range(30)]


def test_gpus_make_jobs_wait_as_they_did(site):
    result = run_json("replay", *save(site, THIRTY))
    current = result["current"]
    assert result["fidelity"]["start_error"] < 0.01
    assert current["mean_wait"] == pytest.approx(4.5 * HOUR, rel=0.01)
    assert current["gpu_utilization"] == pytest.approx(1, rel=0.01)
    low, high = current["range"]["mean_wait"]
    assert low < high and low <= current["mean_wait"] <= high
    assert [group["name"] for group in current["by"]["partition"]] == ["gpu"]
    assert result == run_json("replay", *save(site, THIRTY))
    assert run_json("replay", *save(site, THIRTY), "--model", "pool")["runs"][0]["mean_wait"] == 0


@pytest.mark.parametrize("yaml, hours", [
    ("nodes: [{add: 3, like: g1}]", 2),
    ("nodes: [{add: 1, like: g1, gres: 'gpu:h100:8'}]", 2.5),
    ("nodes: [{remove: 'g[2-3]'}]", 14.5),
    ("qos: [{name: normal, max_tres_per_user: gres/gpu=8}]", 7),
    ("accounts: [{name: physics, max_jobs: 1}]", 14.5),
    ("qos: [{name: normal, max_jobs_per_user: unlimited}]\n"
     "accounts: [{name: physics, max_jobs: 1}]", 14.5),
    ("scheduler: {bf_window: 2d, defer: true}", None),
])
def test_a_change_to_the_cluster_is_told_from_noise(site, write, yaml, hours):
    changed, = run_json("replay", *save(site, THIRTY), "-c", write("new.yaml", yaml))["runs"]
    assert changed["mean_wait"] == pytest.approx((hours or 4.5) * HOUR, rel=0.01)
    assert hours is None or not changed["within_noise"]["mean_wait"]


@pytest.mark.parametrize("yaml, words", [
    ("qos: [{name: normal, max_tres_per_user: gres/gpuu=1}]", "no resource 'gres/gpuu'"),
    ("nodes: [{add: 1, like: g1, gres: 'gpus:4'}]", "names no GPUs")])
def test_a_mistyped_resource_is_rejected(site, write, yaml, words):
    result = run("replay", *save(site, THIRTY), "-c", write("new.yaml", yaml), status=1)
    assert words in result.stderr


def test_a_configuration_that_shuts_jobs_out_is_no_winner(site, write):
    short = write("short.yaml", "qos: [{name: normal, max_wall: 1h}]")
    more = write("more.yaml", "nodes: [{add: 3, like: g1}]")

    def headline(*options):
        run("replay", *save(site, THIRTY), *options, "--report", site / "report.html")
        return (site / "report.html").read_text().split("<h1>")[1].split("</h1>")[0]

    assert "never start" in headline("-c", short)
    assert "more.yaml" in headline("-c", short, "-c", more)


def test_a_forecast_is_for_the_real_cluster(write):
    arguments = ("when", "--slurm-dir", SITES / "sockets")
    stopped = write("stopped.yaml", "scheduler: {bf_interval: -1, sched_interval: -1}")
    assert run_json(*arguments, "-c", stopped) == run_json(*arguments)


def test_the_report_and_the_table_say_how_sure_a_result_is(site, write):
    same, more = write("same.yaml", "version: 1"), write("more.yaml", "nodes: [{add: 3, like: g1}]")
    table = run("replay", *save(site, THIRTY), "-c", same, "-c", more,
                "--report", site / "report.html").stdout
    assert "the log recorded 4h 30m" in table.splitlines()[1]
    assert "same.yaml: The difference in mean wait from the current settings is within" in table
    top = (site / "report.html").read_text().split("<h1>")[1].split("<section")[0]
    assert "more.yaml" in top and "shorter than under the current settings in all 8 runs" in top


@pytest.mark.parametrize("yaml, message", [
    ("nodes: [{add: 1, like: g9}]", "new.yaml:1: like: the cluster has no node 'g9'"),
    ("nodes: [{remove: 'g[3-5]'}]", "lacks 2 of the nodes"),
    ("nodes: [{like: g1}]", "either add or remove"),
    ("scheduler: {bf_widow: 5}", "did you mean 'bf_window'"),
    ("qos: [{name: normal, grp_tres: lots}]", "new.yaml:1: grp_tres"),
])
def test_a_bad_change_is_rejected(site, write, yaml, message):
    failed = run("replay", *save(site, THIRTY), "-c", write("new.yaml", yaml), status=1)
    assert message in failed.stderr and not failed.stdout


def test_the_command_line_gives_dependencies_and_throttles(site):
    array = "sbatch -J x --array=0-2%1 job.sh -d afterok:9"
    starts, _ = replay(site, [
        *(job(f"1_{n}", SubmitLine=array) for n in range(3)),
        job(4, 1, SubmitLine="sbatch --parsable -d afterok:1 job.sh", Eligible=START + 9 * HOUR),
        job(5, 2, wait=5 * HOUR, Eligible=START + 5 * HOUR)])
    assert starts == {"1_0": 0, "1_1": 1, "1_2": 2, "4": 3, "5": 5}


def test_a_requeued_job_is_one_row_and_a_reused_id_is_two(site):
    starts, warnings = replay(site, [
        job(1, run_time=600, State="PREEMPTED"), job(1, 700), job(2), job(2), job(2, 5 * HOUR)])
    assert starts == {"1": 0, "2": 0, "2#2": 5}
    assert "skipped 1 rows that repeated" in warnings


def test_jobs_from_before_the_log_and_cancelled_ones_take_part(site):
    everything = "cpu=3,gres/gpu=12,node=3"
    (site / "since").write_text(f"{START}\n")
    starts, warnings = replay(site, [
        job(1, -9 * HOUR, wait=8 * HOUR, run_time=5 * HOUR, Timelimit="06:00:00"),
        job(2, -HOUR, State="CANCELLED by 1", Start="None", End=START + 2 * HOUR,
            ReqTRES=everything, NodeList="None assigned"),
        job(3, 60, Timelimit="10:00:00"), job(4, -3 * HOUR)])
    assert starts == {"1": -1, "2": None, "3": 2}
    assert "1 running when the log begins, 1 cancelled" in warnings


def test_what_cannot_be_replayed_is_named(site):
    with (site / "config.txt").open("a") as config:
        config.write("TopologyPlugin = topology/tree\nLicenses = matlab:4\nPreemptMode = GANG\n")
    starts, warnings = replay(site, [
        job(1), job(2, Partition="old"), job(3, ReqTRES="cpu=1,gres/gpu=5,node=1"),
        job(4, Timelimit="2-00:00:00"), job(5, Cluster="other"), job(6, NodeList="x9")])
    assert starts == {"1": 0, "2": None, "3": None, "4": None, "6": 0}
    for part in ("(2): the cluster has no partition 'old'",
                 "(3): the nodes of partition 'gpu' lack",
                 "(4): the request is over MaxTime", "such as 'other'", "1 jobs ran on nodes that",
                 "network topology; licences; gang scheduling"):
        assert part in warnings
    assert "another cluster" in rejection("replay", *save(site, [job(1, Cluster="other")]))


def test_an_swf_log_runs_on_the_cluster_and_the_pool_ignores_changes(site, write):
    rows = (f"{n} 0 -1 {HOUR} 48 -1 -1 48 {HOUR} -1 1 1 1 -1 1 1 -1 -1\n" for n in (1, 2, 3))
    log = write("log.swf", "; MaxProcs: 96\n" + "".join(rows))
    result = run_json("replay", log, "--slurm-dir", site)
    assert result["current"]["max_wait"] == pytest.approx(HOUR, abs=60)
    more = write("more.yaml", "nodes: [{add: 3, like: g1}]")
    assert "no effect on the pool" in run("replay", log, "-c", more).stderr


def test_tune_reports_a_gain_only_beyond_the_noise(site, write):
    def tune(jobs):
        base = write("base.yaml",
                     "site_factors: [{name: short, formula: -job.time_limit, weight: 0}]")
        return run_json("tune", *save(site, jobs), "-c", base, "--vary", "short.weight=0..10",
                        "--trials", 8, "--runs", 4, "--limit", "none", "--goal", "mean_wait")

    assert not tune([job(n + 1, n * 900) for n in range(60)])["changed"]
    mixed = [job(n + 1, n // 30 * 12 * HOUR, run_time=300 if n % 2 else HOUR,
                 Timelimit="00:10:00" if n % 2 else "02:00:00") for n in range(60)]
    assert tune(mixed)["carries_over"]


@pytest.mark.parametrize("arguments, message", [
    ([], "needs a job log"),
    (["log.swf", "--model", "slurm"], "need a cluster"),
    (["log.swf", "--runs", 3], "--runs is for --model slurm"),
    (["--slurm-dir", "x", "--cpus", 3], "--cpus is for --model pool"),
    (["--slurm"], "--history 30d"),
])
def test_options_must_fit_the_model(arguments, message):
    assert message in run("replay", *arguments, status=2).stderr


def test_replays_come_close_to_recordings_of_a_real_slurm():
    if "MOONRANK_TEST_RECORDINGS" not in os.environ:
        skip_unavoidably("MOONRANK_TEST_RECORDINGS is not set")
    logs = sorted(Path(os.environ["MOONRANK_TEST_RECORDINGS"]).glob("*/sacct.txt.gz"))
    results = [run_json("replay", log, "--slurm-dir", log.parent / "site") for log in logs]
    assert all(result["current"]["jobs"] == result["recorded"]["jobs"] for result in results)
    scores = [result["fidelity"] for result in results]
    assert mean(score["start_error"] for score in scores) <= 0.40, json.dumps(scores)
    assert 0.85 <= mean(score["wait_ratio"] for score in scores) <= 1.15, json.dumps(scores)
