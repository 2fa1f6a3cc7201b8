"""The metrics, and the alert rules and the dashboard that use them, with a real Prometheus."""

import http.client
import json
import math
import os
import random
import re
import subprocess
import time
from collections import Counter
from urllib.parse import urlencode

import pytest
import yaml

from daemon import Daemon
from manual import blocks, text_of
from mock_slurm import MockSlurm
from program import ROOT, TIMEOUT, XFACTOR, run_json
from served import NOW, free_port, is_listening, job_lines, metrics, replace
from test_when import FILES, JOBS
from tools import find_tool, run_tool
from waiting import poll, wait_for, wait_for_value

PAGE = "docs/reference/monitoring.md"
SHIPPED = ROOT / "examples" / "monitoring"
DASHBOARD = json.loads((SHIPPED / "dashboard.json").read_text())
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
RULES = [rule for group in yaml.safe_load((SHIPPED / "alerts.yml").read_text())["groups"]
         for rule in group["rules"]]


def labelled(figures, name):
    """Maps the values of a metric's labels, joined with spaces, to its samples."""
    return {" ".join(re.findall('"(.*?)"', series)): value for series, value in figures.items()
            if series.startswith(name + "{")}


def test_each_partitions_figures_are_those_of_the_ranking(write):
    rng = random.Random(7)
    names = ["a", "b", "c"]
    jobs = {str(n): {"id": str(n), "submit": NOW - rng.randrange(10 ** rng.randrange(1, 7)),
                     "partition": ",".join(rng.sample(names, rng.randint(1, 3))),
                     "state": rng.choice(["ready"] * 4 + ["held", "blocked"]),
                     "cpus": rng.randint(1, 64), "gpus": rng.randrange(3),
                     "tasks": rng.choice([1, 1, 5])} for n in range(200)}
    others = [{"id": "r", "state": "running", "partition": "a"}, {"id": "none", "state": "held"}]
    path = write("q.jsonl", job_lines([*jobs.values(), *others]))
    rows = run_json("rank", "--jobs", path, "--now", NOW)["jobs"]

    def asked(resource, ids):
        return sum(jobs[job][resource] * jobs[job]["tasks"] for job in ids)

    with Daemon("--jobs", path, "--now", NOW) as daemon:
        figures = metrics(daemon)
        for name in names:
            own = [row for row in rows if row["partition"] == name]
            ready = [row for row in own if row["state"] == "ready"]
            waits = sorted(row["wait"] for row in ready)
            wanted = {
                **{"n" + state: n for state, n in Counter(row["state"] for row in own).items()},
                **{f"ready_{resource}": asked(resource, (row["id"] for row in ready))
                   for resource in ("cpus", "gpus")},
                **{f"wait_{word}_seconds": waits[math.ceil(len(waits) * percent / 100) - 1]
                   for word, percent in (("median", 50), ("p90", 90), ("max", 100))}}
            assert {key: labelled(figures, "partition_" + key)[name] for key in wanted} == wanted
        assert labelled(figures, "partition_nrunning") == {"": 0, "a": 1, "b": 0, "c": 0}
        assert labelled(figures, "partition_nheld")[""] == 1
        assert figures["ready_gpus"] == asked(
            "gpus", {row["id"] for row in rows if row["state"] == "ready"})
        assert not any(name.startswith(("forecast", "cluster")) for name in figures)

        replace(path, job_lines([{"id": "1", "partition": "a"}]))
        wait_for(lambda: daemon.get("status")["nsubmitted"] == 1)
        longest = labelled(metrics(daemon), "partition_wait_max_seconds")
        assert {name: wait for name, wait in longest.items() if wait} == {"a": 600}


def test_causes_and_gpus_are_those_of_the_forecast(write, tmp_path):
    for name, text in {**FILES, "squeue.json": json.dumps({"jobs": JOBS})}.items():
        write(name, text)
    with Daemon("--slurm-dir", tmp_path, "-c", write("c.yaml", "version: 1")) as daemon:
        figures, starts = metrics(daemon), daemon.get("starts")
        partition_of = {str(job["job_id"]): job["partition"] for job in JOBS}
        causes = labelled(figures, "partition_waiting_jobs")
        assert {labels: count for labels, count in causes.items() if count} == Counter(
            f"{partition_of[job['id']]} {job['cause']['code']}" for job in starts["jobs"])
        waits = [job["start"]["expected"] - starts["now"] for job in starts["jobs"]
                 if job["start"] and partition_of[job["id"]] == "gpu"]
        expected = labelled(figures, "partition_expected_wait_seconds")
        assert expected["gpu"] == sorted(waits)[(len(waits) - 1) // 2] and "broken" not in expected
        assert labelled(figures, "partition_gpus") == {
            "gpu allocated": 4, "gpu idle": 4, "gpu down": 0}
        assert labelled(figures, "cluster_cpus") == {"allocated": 10, "idle": 14, "down": 8}
        assert labelled(figures, "partition_cpus")["broken down"] == 8

        replace(tmp_path / "reservations.txt", "ReservationName=r StartTime=soon\n")
        wait_for_value(lambda: metrics(daemon)["forecast_ok"], 0)
        assert not labelled(metrics(daemon), "cluster_cpus")
        write("c.yaml", "forecast: {cpu_share: 0}")
        daemon.reload()
        wait_for(lambda: "forecast_ok" not in metrics(daemon))


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    """A daemon that writes back to a cluster with GPUs, and has seen a forecast come true."""
    slurm = MockSlurm(tmp_path_factory.mktemp("slurm"))
    node = slurm.directory / "node"
    node.write_text(node.read_text() + " Gres=gpu:4")
    now = int(time.time())
    slurm.submit(1, StartTime=now + 600)
    slurm.submit(2, **{"tres-alloc": "cpu=2,node=1,gres/gpu=2"})
    config = slurm.directory / "site.yaml"
    config.write_text(f"slurm: {{state_dir: {slurm.directory}}}\n"
                      "site_factors: [{name: size, formula: 10 * job.cpus}]\n")
    with Daemon("--slurm", "--write-back", "-c", config, "--history", slurm.directory / "h.db",
                env=slurm.env) as daemon:
        daemon.get("plan")
        wait_for(lambda: '"expected"' in daemon.request("/api/v1/history?job=1").text)
        assert "forecast_in_range_ratio" not in metrics(daemon)
        slurm.submit(1, State="RUNNING", StartTime=int(time.time()), NodeList="n")
        daemon.reload()
        wait_for(lambda: metrics(daemon)["forecast_checked_jobs"])
        yield daemon


def test_the_accuracy_is_that_of_the_route(writer):
    figures, accuracy = metrics(writer), writer.get("accuracy")
    assert figures["forecast_checked_jobs"] == accuracy["jobs"] == 1
    assert figures["forecast_in_range_ratio"] == accuracy["in_range"]
    assert figures["forecast_error_seconds"] == accuracy["mean_error"]
    assert labelled(figures, "forecast_compared_error_seconds") == {
        "slurm": accuracy["slurm"]["mean_error"], "moonrank": accuracy["slurm"]["own_mean_error"]}


def test_a_lost_history_leaves_the_other_metrics(write, tmp_path):
    with Daemon("--jobs", write("q.jsonl", job_lines([{"id": "1"}])), *XFACTOR,
                "--history", tmp_path / "history.db") as daemon:
        assert metrics(daemon)["history_ok"] == 1
        (tmp_path / "history.db").unlink()
        figures = metrics(daemon)
        assert (figures["history_ok"], figures["nready"]) == (0, 1)


def test_the_manual_has_every_metric_rule_and_panel(writer):
    text, page = writer.request("/metrics").text, text_of(PAGE)
    run_tool("promtool", "check", "metrics", stdin=text)
    tables = page.split("\n## Metrics")[1].split("\n## Alerts")[0]
    first_cells = "".join(re.findall(r"(?m)^\| (`.*?) \|", tables))
    assert set(re.findall(r"`(\w+)", first_cells)) == set(re.findall(r"TYPE moonrank_(\w+)", text))
    assert re.findall(r"(?m)^\| `(Moonrank\w+)` \| (\w+)", page) == [
        (rule["alert"], rule["labels"]["severity"]) for rule in RULES]
    assert re.findall(r"(?m)^\|.*?\| (.*?) \|", page.split("| Row | Panel | Shows |")[1]) == [
        panel["title"] for panel in PANELS]
    assert blocks(PAGE, "yaml") == [(SHIPPED / "prometheus.yml").read_text()]


def test_the_manuals_commands_work_and_every_rule_is_tested(writer):
    path = f"{os.path.dirname(find_tool('promtool'))}:{os.environ['PATH']}"
    script = "".join(blocks(PAGE, "sh")).replace("http://127.0.0.1:8470/", writer.url)
    result = subprocess.run(["sh", "-ec", script], cwd=ROOT, env={**os.environ, "PATH": path},
                            capture_output=True, text=True, timeout=TIMEOUT, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    tests = yaml.safe_load((SHIPPED / "alerts_test.yml").read_text())["tests"]
    assert {case["alertname"] for test in tests for case in test["alert_rule_test"]
            if case["exp_alerts"]} == {rule["alert"] for rule in RULES}


@pytest.fixture(scope="module")
def ask_prometheus(writer, tmp_path_factory):
    """Starts Prometheus with the shipped files, and returns a function that runs a query."""
    directory, port = tmp_path_factory.mktemp("prometheus"), free_port()
    (directory / "alerts.yml").symlink_to(SHIPPED / "alerts.yml")
    (directory / "prometheus.yml").write_text((SHIPPED / "prometheus.yml").read_text().replace(
        "127.0.0.1:8470", "%s:%d" % writer.address).replace("30s", "250ms"))

    def ask(query):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)
        connection.request("GET", "/api/v1/query?" + urlencode({"query": query}))
        with connection.getresponse() as response:
            if response.status == 503:  # It is still starting.
                return []
            reply = json.load(response)
        assert reply["status"] == "success", (query, reply)
        return reply["data"]["result"]

    with subprocess.Popen([find_tool("prometheus"), "--config.file=prometheus.yml",
                           "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{port}",
                           "--log.level=error"], cwd=directory) as server:
        try:
            wait_for(lambda: server.poll() is not None or is_listening(port))
            wait_for(lambda: ask("count_over_time(moonrank_nready[10m]) > 1"))
            yield ask
        finally:
            server.kill()


def test_every_query_of_the_dashboard_returns_data(ask_prometheus):
    values = {"__rate_interval": "10m"}

    def expand(query):
        return re.sub(r"\$(\w+)", lambda name: values[name[1]], query)

    datasource, *variables = DASHBOARD["templating"]["list"]
    for variable in variables:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        values[variable["name"]] = ask_prometheus(expand(series))[0]["metric"][label]
    for part in variables + PANELS:
        assert part["datasource"]["uid"] == "${%s}" % datasource["name"]
    for target in (target for panel in PANELS for target in panel["targets"]):
        found = poll(lambda: ask_prometheus(expand(target["expr"])), bool)
        assert found, target["expr"]
        assert set(re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))) <= set(
            found[0]["metric"])


def test_every_series_that_a_rule_names_exists(ask_prometheus):
    for rule in RULES:
        selectors = re.findall(r"\b(?:up|moonrank_\w+)(?:{.*?})?", rule["expr"])
        assert selectors and all(map(ask_prometheus, selectors)), rule["alert"]
        ask_prometheus(rule["expr"])
