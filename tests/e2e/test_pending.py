"""Slurm's pending reason, and the things that outrank priority."""

import shutil

import pytest

from daemon import Daemon
from program import SITES, run, run_csv, run_json

JOBS = """id,submit,user,partition,reservation,state,reason
1,1,ann,a,,ready,QOSMaxJobsPerUserLimit
2,2,ann,a,,ready,Priority
3,3,bob,a,course,ready,Reservation
4,4,bob,"a,b",course,ready,None
5,5,bob,b,,ready,
6,6,bob,c,,ready,Account physics may not run here
7,7,bob,c,course,blocked,Dependency
"""
OUTRANKED = "a higher priority would not start it"


@pytest.fixture
def source(write):
    return ("--jobs", write("jobs.csv", JOBS), "--now", 100)


def summary(job, *source):
    return run_json("explain", job, *source)["rows"][0]["summary"]


def test_every_format_has_the_reason(source):
    reasons = ["QOSMaxJobsPerUserLimit", "Priority", "Reservation", None, None, None,
               "Account physics may not run here", "Dependency"]
    assert [row["reason"] for row in run_json("rank", *source)["jobs"]] == reasons
    assert [row["reason"] or None for row in run_csv("rank", *source)] == reasons
    header, first, *_ = run("rank", *source).stdout.splitlines()
    assert first[header.index("REASON"):].strip() == reasons[0]
    assert "REASON" not in run("rank", *source, "--partition", "b").stdout


@pytest.mark.parametrize("header, cell", [
    ("REASON", "Priority"), ("Reason", "Priority"), ("NODELIST(REASON)", "(Priority)")])
def test_the_reason_under_slurms_headers(write, header, cell):
    jobs = write("jobs.txt", f"JOBID|SUBMIT_TIME|{header}\n1|1|{cell}\n")
    assert run_json("rank", "--jobs", jobs)["jobs"][0]["reason"] == "Priority"


@pytest.mark.parametrize("job, said, unsaid", [
    (1, f"its user has reached a limit of its QOS, so {OUTRANKED}.", "Preemption"),
    (2, "reason is Priority: other jobs go first. In its partition 2 jobs with a res", OUTRANKED),
    (3, "It has a reservation", "jobs with a reservation"),
    (5, "A job with a reservation waits in its partition", "reason"),
    (6, "reason is Account physics may not run here.", "reservation"),
    (7, f"it waits for another job, so {OUTRANKED}.", "reservation"),
])
def test_the_summary(source, job, said, unsaid):
    words = summary(job, *source)
    assert said in words
    assert unsaid not in words


def test_the_daemon_says_the_same(source):
    with Daemon(*source) as daemon:
        for job in range(1, 8):
            assert daemon.get(f"jobs/{job}")["rows"][0]["summary"] == summary(job, *source)


def test_an_anonymous_page_hides_a_reason_that_may_hold_names(source, write):
    with Daemon(*source, "-c", write("site.yaml", "web: {anonymize: true}")) as daemon:
        assert daemon.get("jobs/2")["rows"][0]["reason"] == "Priority"
        assert "physics" not in str(daemon.get("jobs/6"))


@pytest.mark.parametrize("kind, said", [
    ("none", None), ("qos", "Preemption by QOS"), ("partition_prio", "Preemption by partition")])
def test_preemption_comes_from_slurms_settings(tmp_path, kind, said):
    directory = shutil.copytree(SITES / "university", tmp_path / "snapshot")
    config = directory / "config.txt"
    config.write_text(config.read_text().replace("preempt/none", f"preempt/{kind}"))
    source = ("--slurm-dir", directory)
    words = summary(run_json("rank", *source, "--top", 1)["jobs"][0]["id"], *source)
    assert said in words if said else "Preemption" not in words
