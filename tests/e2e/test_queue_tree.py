"""A queue tree in `rank`, `explain` and the daemon's replies, on YuniKorn's example."""

from collections import Counter

import pytest

from daemon import Daemon
from program import rejection, run, run_csv, run_json

NOW = 1700000000
TREE = """
queues:
  - {name: root.system.high, offset: 1000}
  - {name: root.system.low, offset: -1000}
  - {name: root.tenants, fence: true}
  - {name: root.tenants.a, offset: 10, fence: true}
  - {name: root.tenants.b, fence: true}
"""
# In the order in which they drain. Each id ends with the job's priority.
JOBS = {"high1": "system.high", "normal10": "system.normal", "normal2": "system.normal",
        "a8": "tenants.a.x", "a6": "tenants.a.y", "a5": "tenants.a.x", "a4": "tenants.a.y",
        "b9": "tenants.b.x", "b8": "tenants.b.y", "b7": "tenants.b.x", "low3": "system.low"}


def priority_of(job):
    return int(job.lstrip("abcdefghijklmnopqrstuvwxyz"))


@pytest.fixture(name="source")
def source_of(write):
    def make(config=TREE, more=""):
        rows = "".join(f"{job},{NOW},root.{JOBS[job]},{priority_of(job)},ann\n"
                       for job in sorted(JOBS))
        return ("--jobs", write("jobs.csv", "id,submit,Queue,manual,user\n" + rows + more),
                "-c", write("site.yaml", config), "--now", NOW)

    return make


def test_rank_is_the_order_in_which_the_tree_drains(source):
    rows = run_json("rank", *source())["jobs"]
    assert [(row["id"], row["queue"], row["priority"]) for row in rows] == [
        (job, "root." + queue, priority_of(job)) for job, queue in JOBS.items()]
    assert "root.system.high" in run("rank", *source()).stdout


def test_csv_ends_with_the_queue_only_if_there_is_a_tree(source):
    factor = "site_factors: [{name: queue, formula: '0'}]"
    rows = run_csv("rank", *source(TREE + factor))
    assert list(rows[0])[-3:] == ["site:queue", "errors", "queue"]
    assert [row["queue"] for row in rows] == ["root." + queue for queue in JOBS.values()]
    assert list(run_csv("rank", *source(factor))[0])[-2:] == ["queue", "errors"]


def test_without_a_tree_a_policy_still_reads_the_column_as_an_extra(source):
    config = """site_factors:
    - {name: low, formula: 'job.extra.queue == "root.system.low" and 100 or 0'}"""
    assert [row["id"] for row in run_json("rank", *source(config))["jobs"]][:2] == [
        "low3", "normal10"]


def test_explain_names_the_fences_on_a_jobs_path(source):
    summary = run_json("explain", "b9", *source())["rows"][0]["summary"]
    assert "queue root.tenants is fenced" in summary and "queue root.tenants.b is" in summary
    assert "because of their queues" in summary


@pytest.mark.parametrize("ahead, behind, decider, words", [
    ("normal2", "b9", "queue", "Job b9 counts for 0: queue root.tenants is fenced"),
    ("a4", "b9", "queue", "Waiting does not change that"),
    ("high1", "normal10", "queue", "Job high1 counts for 1001"),
    ("a6", "a5", "priority", "by 1 point")])
def test_a_comparison_says_when_the_tree_decides(source, ahead, behind, decider, words):
    for first, second in (ahead, behind), (behind, ahead):
        versus = run_json("explain", first, "--vs", second, *source())["versus"]
        assert (versus["ahead"], versus["decided_by"]) == (ahead, decider)
        assert words in versus["summary"]


def test_a_job_overtakes_a_fenced_queue_when_rank_says_so(source):
    config = TREE + "priority: {max_age: 2000s, weights: {age: 2000}}"
    versus = run_json("explain", "low3", "--vs", "a8", *source(config))["versus"]
    assert versus["overtakes_at"] == NOW + 998
    for now, is_ahead in (NOW + 996, False), (NOW + 998, True):
        ids = [row["id"] for row in run_json("rank", *source(config)[:-1], now)["jobs"]]
        assert (ids.index("low3") < ids.index("a8")) == is_ahead


@pytest.mark.parametrize("config, more, message", [
    (TREE, f"x,{NOW},root.tenants,1,ann\n", "jobs.csv:13: queue 'root.tenants' has children"),
    ("queues: [{name: root.a}, {name: root.a}]", "", "site.yaml:1"),
    ("queues: [{name: root.a, parent: root.b}, {name: root.b, parent: root.a}]", "", "'parent'"),
    ("queues:\n- {name: tenants}", "", "site.yaml:2: queue 'tenants' is not below root")])
def test_a_bad_tree_or_queue_is_rejected(source, config, more, message):
    assert message in rejection("rank", *source(config, more))


def test_the_job_list_is_filtered_by_queue(source):
    with Daemon(*source()) as daemon:
        rows = daemon.get("jobs?queue=root.tenants.a.x,root.system.low")["jobs"]
        assert [row["id"] for row in rows] == ["a8", "a5", "low3"]


def test_the_daemon_counts_priorities_and_hides_the_names_of_queues(source):
    with Daemon(*source(TREE + "web: {anonymize: true}")) as daemon:
        assert [row["id"] for row in daemon.get("jobs")["jobs"]] == list(JOBS)
        daemon.get("jobs?queue=root.system.low", status=403)
        assert {bucket["from"]: bucket["count"] for bucket in daemon.get("histogram")["buckets"]
                } == Counter(map(priority_of, JOBS))
        for other in "high1", "a4":
            reply = daemon.request(f"/api/v1/jobs/b9?vs={other}").text
            assert "behind a fence" in reply and "root" not in reply
