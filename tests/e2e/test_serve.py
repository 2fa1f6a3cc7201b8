"""The routes of `moonrank serve`, against the other commands and against plain models."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import quote, urlencode

import pytest

from daemon import Daemon
from program import EXAMPLE, SANITIZED, SNAPSHOTS, UNIVERSITY, XFACTOR, run_json
from served import NOW, agrees_with_rank, job_lines, metrics
from waiting import wait_for_value

TIERS = """
priority: {weights: {age: 5000}}
partitions: [{name: batch}, {name: long, tier: 1}, {name: gpu, tier: 5}]
site_factors: [{name: wide, formula: job.cpus}]
"""
NAMES = {"user": ["ann", "Bo", "cy", "anna"], "account": ["physics", "bio", "ANN"],
         "partition": ["batch", "long", "gpu"], "qos": ["low", "high"]}


@pytest.fixture(name="varied")
def daemon_with_varied_jobs(write):
    rng = random.Random(4)
    jobs = [{**{field: rng.choice(names) for field, names in NAMES.items()},
             "id": rng.choice(["{}", "{}_7", "{}.a-long-server-name"]).format(n),
             "name": rng.choice(["Mesh", "a b&c", "100%", "émile", f"run{n}"]),
             "partition": ",".join(rng.sample(NAMES["partition"], rng.randint(1, 3))),
             "state": rng.choice(["ready"] * 5 + ["held", "blocked", "running"]),
             "cpus": rng.choice([1, 2, 2 ** rng.randrange(20)]),
             "submit": NOW - 3600 * rng.randrange(30)} for n in range(300)]
    arguments = ("--jobs", write("q.jsonl", job_lines(jobs)), "-c", write("c.yaml", TIERS),
                 "--now", NOW)
    with Daemon(*arguments) as daemon:
        yield daemon, run_json("rank", *arguments)["jobs"]


@pytest.mark.parametrize("directory", SNAPSHOTS, ids=lambda directory: directory.name)
def test_jobs_are_served_as_the_commands_print_them(directory):
    arguments = ("--slurm-dir", directory, *XFACTOR)
    with Daemon(*arguments) as daemon, ThreadPoolExecutor(2) as pool:
        assert agrees_with_rank(daemon, *arguments)
        ids = sorted({row["id"] for row in daemon.get("jobs")["jobs"]})
        assert len(ids) > 30
        ids = ids[::30 if SANITIZED else 6]  # Each `explain` makes a forecast of the whole queue.
        for job, printed in zip(ids, pool.map(lambda i: run_json("explain", i, *arguments), ids)):
            # The reply gains its cause and start once the daemon's first forecast is made.
            wait_for_value(partial(daemon.get, "jobs/" + quote(job)), printed)


def test_a_comparison_is_that_of_explain():
    with Daemon(*EXAMPLE, *XFACTOR) as daemon:
        for job, other in (("111", "101"), ("108", "109"), ("107", "110"), ("102", "107")):
            served = daemon.get(f"jobs/{job}?vs={other}")
            printed = run_json("explain", job, "--vs", other, *EXAMPLE, *XFACTOR)
            if served["versus"]["horizon"] < printed["versus"]["horizon"]:  # Out of time.
                for field in ("horizon", "overtakes_at", "regains_at", "summary"):
                    served["versus"][field] = printed["versus"][field]
            assert served == printed
        daemon.get("jobs/104", status=409)
        daemon.get("jobs/999", status=404)
        daemon.get("jobs/101?vs=101", status=400)


def test_a_forecast_is_the_ranking_at_a_later_time():
    with Daemon(*EXAMPLE, *XFACTOR) as daemon:
        forecast = daemon.get("forecast?job=111&vs=101&horizon=48h")
        for step in (0, 1, 5):
            later = run_json("rank", *EXAMPLE[:2], *XFACTOR, "--now", forecast["times"][step])
            priority = {row["id"]: row["priority"] for row in later["jobs"]}
            assert ([series["priorities"][step] for series in forecast["series"]] ==
                    [priority["111"], priority["101"]])


def test_a_curve_is_the_formula_and_changes_nothing(write):
    config = write("c.yaml", "site_factors: [{name: f, formula: job.wait // job.time_limit}]")
    with Daemon(*EXAMPLE, "-c", config) as daemon:
        curve = daemon.get("curve?policy=f&horizon=2d")
        assert curve["waits"] == list(range(0, 49 * 3600, 3600))
        for series in curve["series"]:
            assert series["points"][:8] == [w // series["time_limit"] for w in curve["waits"][:8]]
        daemon.reload()
        assert agrees_with_rank(daemon, *EXAMPLE, "-c", config)


def passes(row, query):
    searched = [row[field].encode().lower() for field in ("id", "name", "user", "account")]
    return (all(row[field] in query[field].split(",") for field in (*NAMES, "state")
                if field in query) and
            any(query.get("q", "").encode().lower() in text for text in searched))


def test_filters_searches_and_pages_are_those_of_a_model(varied):
    daemon, rows = varied
    rng = random.Random(1)
    found = 0
    for _ in range(300):
        query = {field: ",".join(rng.choices([*names, "nobody"], k=rng.choice([1, 1, 3])))
                 for field, names in NAMES.items() if rng.random() < 0.3}
        if rng.random() < 0.3:
            query["state"] = rng.choice(["ready", "blocked", "held"])
        if rng.random() < 0.4:
            query["q"] = rng.choice(["ANN", "mesh", " b&", "%", "é", "_7", "1", "SERVER", "zz"])
        offset, limit = rng.choice([0, 0, 3, 40, 9999]), rng.choice([0, 1, 25, 5000])
        page = daemon.get("jobs?" + urlencode({**query, "offset": offset, "limit": limit}))
        wanted = [row for row in rows if passes(row, query)]
        assert (page["total"], page["jobs"]) == (len(wanted), wanted[offset:offset + limit]), query
        found += bool(page["jobs"])
    assert found > 50


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_histograms_are_those_of_a_model(varied, scale):
    daemon, rows = varied
    for partition in ("", "gpu", "batch", "none"):
        priorities = [row["priority"] for row in rows
                      if row["rank"] and partition in ("", row["partition"])]
        distinct = len(set(priorities))
        for most in (1, 2, 7, 50, max(distinct - 1, 1), max(distinct, 1), 1000):
            got = daemon.get(f"histogram?partition={partition}&buckets={most}&scale={scale}")
            buckets = got["buckets"]
            assert got["exact"] == (distinct <= most) and len(buckets) <= most
            assert got["total"] == len(priorities) == sum(b["count"] for b in buckets)
            assert all(a["to"] < b["from"] for a, b in zip(buckets, buckets[1:]))
            for bucket in buckets:
                assert bucket["count"] == sum(bucket["from"] <= p <= bucket["to"]
                                              for p in priorities)
                assert not got["exact"] or bucket["from"] == bucket["to"]


def test_counters_are_those_of_the_ranking(varied):
    daemon, rows = varied
    status, figures = daemon.get("status"), metrics(daemon)
    states = Counter({row["id"]: row["state"] for row in rows}.values())
    for state in ("ready", "blocked", "held"):
        assert status["n" + state] == figures["n" + state] == states[state]
    assert status["nsubmitted"] == figures["nsubmitted"] == 300
    assert status["max_priority"] == max(row["priority"] for row in rows if row["rank"])
    assert ({part["name"]: part["nready"] for part in status["partitions"]} ==
            Counter(row["partition"] for row in rows if row["rank"]))
    assert daemon.get("history")["samples"][-1]["nready"] == states["ready"]


def test_an_empty_queue_is_served(write):
    with Daemon("--jobs", write("q.csv", "id,submit\n"), *XFACTOR) as daemon:
        assert daemon.get("jobs?q=a&user=b")["jobs"] == daemon.get("jobs")["jobs"] == []
        assert daemon.get("histogram")["buckets"] == []
        assert daemon.get("curve?policy=xfactor")["job"] is None
        daemon.get("jobs/1", status=404)


def test_any_id_can_be_asked_for(write):
    ids = ["a/b", "../x", "a b+c", "50%", "?#", "é", "%00"]
    with Daemon("--jobs", write("q.jsonl", job_lines({"id": job} for job in ids))) as daemon:
        assert [daemon.get("jobs/" + quote(job, safe=""))["id"] for job in ids] == ids


@pytest.mark.parametrize("route, words", [
    ("jobs?limit=5001", "limit"), ("jobs?offset=-1", "offset"), ("jobs?usr=a", "'usr'"),
    ("jobs?user=a&user=b", "twice"), ("jobs?state=running", "state"),
    ("jobs?q=" + "a" * 201, "200"), ("jobs?user=" + "a," * 65, "64"),
    ("jobs?user=a%00", "NUL"),
    ("histogram?buckets=0", "buckets"), ("histogram?scale=up", "scale"), ("forecast", "job"),
    ("forecast?job=101&horizon=31d", "horizon"), ("curve", "policy"), ("status?wait=2m", "wait"),
], ids=lambda text: text[:24])
def test_a_bad_parameter_is_named(route, words):
    with Daemon(*EXAMPLE) as daemon:
        assert words in daemon.get(route, status=400)["error"]


def test_a_nul_in_the_path_is_rejected():
    with Daemon(*EXAMPLE) as daemon:
        reply = daemon.request("/api/v1/jobs/1%00")
        assert reply.status == 400
        assert "NUL" in reply.text or "<html>" in reply.text  # A newer libmicrohttpd comes first.


def test_without_a_configuration_a_snapshot_has_its_own_priorities():
    with Daemon(*UNIVERSITY) as daemon:
        assert daemon.reload()["generation"] == 2
        assert agrees_with_rank(daemon, *UNIVERSITY)
