"""SIGHUP: a configuration is taken whole or not at all."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from daemon import Daemon
from program import SANITIZED
from served import NOW, agrees_with_rank, numbered_jobs, proc_status_field
from waiting import wait_for

CONFIG = "site_factors: [{name: mine, policy: mine.lua}]\n"


def policy(score, rest=""):
    return f"return {{ score = function(job) {score} end, {rest} }}"


@pytest.fixture(name="site")
def arguments_for_a_site(write):
    write("mine.lua", policy("return job.cpus"))
    return ("--jobs", write("q.jsonl", numbered_jobs(10)), "-c", write("c.yaml", CONFIG),
            "--now", NOW)


@pytest.mark.parametrize("name, text", [
    ("mine.lua", policy("return 100 - job.cpus")),
    ("c.yaml", "priority: {weights: {age: 100000}, max_age: 1h}\n" + CONFIG),
    ("c.yaml", "site_factors: [{name: a, policy: take_turns}, {name: b, formula: 50}]"),
    ("c.yaml", "accounts: [{name: a}]\npriority: {weights: {fairshare: 9}}"),
    ("c.yaml", "version: 1"),
], ids=["policy", "weights", "peers", "accounts", "nothing"])
def test_a_reload_gives_what_a_fresh_daemon_gives(site, write, name, text):
    with Daemon(*site) as daemon:
        before = daemon.get("jobs")["jobs"]
        write(name, text)
        status = daemon.reload()
        assert (status["generation"], status["reload_error"]) == (2, None)
        assert agrees_with_rank(daemon, *site)
        with Daemon(*site) as fresh:
            assert daemon.get("jobs")["jobs"] == fresh.get("jobs")["jobs"] != before


@pytest.mark.parametrize("name, text, words", [
    ("c.yaml", "site_factors: [{name: ", "c.yaml"),
    ("c.yaml", "priorty: {}", "priorty"),
    ("c.yaml", "", "empty"),
    ("c.yaml", "# All that was saved so far.\n", "empty"),
    ("c.yaml", "site_factors: [{name: a, policy: gone.lua}]", "gone.lua"),
    ("c.yaml", "web: {anonymize: true}\nsite_factors: [{name: a, formula: job.nope}]", "nope"),
    ("mine.lua", "return {", "mine.lua"),
    ("mine.lua", policy("return 1", "examples = { { job = {}, want = 2 } }"), "example"),
    ("mine.lua", policy("return 1", "init = function() error('no init') end"), "no init"),
    ("mine.lua", policy("return 1", "update = function() error('no update') end"), "no update"),
    ("mine.lua", policy("assert(job.cpus < 5) return 1"), "6 of 10"),
    ("mine.lua", policy("while true do end"), "10 of 10"),
], ids=lambda text: text[-16:])
def test_a_broken_configuration_changes_nothing(site, write, tmp_path, name, text, words):
    with Daemon(*site) as daemon:
        before, good = daemon.get("jobs")["jobs"], (tmp_path / name).read_text()
        write(name, text)
        status = daemon.reload()
        assert status["generation"] == 1 and words in status["reload_error"]
        assert status["reload_error"] in daemon.log() and not status["anonymized"]
        assert daemon.get("jobs")["jobs"] == before
        assert daemon.get("jobs/7")["rows"][0]["site_factors"]["mine"] == 7
        write(name, good)
        status = daemon.reload()
        assert (status["generation"], status["reload_error"]) == (2, None)


def test_one_odd_job_does_not_block_a_reload(site, write):
    with Daemon(*site) as daemon:
        write("mine.lua", policy("assert(job.cpus ~= 3, 'odd') return 9"))
        assert daemon.reload()["generation"] == 2
        assert [row["id"] for row in daemon.get("jobs")["jobs"] if row["errors"]] == ["3"]
        assert "fails for 1 job: " in daemon.log()


def test_the_address_takes_a_restart(site, write):
    write("c.yaml", "web: {listen: '127.0.0.1:0'}")
    with Daemon(*site, listen=None) as daemon:
        write("c.yaml", "web: {listen: 'localhost:0'}")
        assert "restart" in daemon.reload()["reload_error"]


def test_each_load_logs_the_hash_of_each_policy(site, write):
    with Daemon(*site) as daemon:
        first = daemon.get("policies")["policies"][0]["hash"]
        write("mine.lua", policy("return 2"))
        daemon.reload()
        second = daemon.get("policies")["policies"][0]["hash"]
        daemon.stop()
        assert first != second and daemon.log().count(first) == daemon.log().count(second) == 1


def configure(write, generation):
    """Both factors give the generation's number, one through YAML and one through Lua."""
    write("mine.lua", policy(f"return {generation}"))
    write("c.yaml", CONFIG.replace("}]", f"}}, {{name: b, formula: {generation}}}]"))


def read_until(daemon, done, seen, route, key):
    connection = daemon.connect()
    while not done.wait(0.002):
        connection.request("GET", "/api/v1/" + route)
        response = connection.getresponse()
        assert response.status == 200
        generation = int(response.headers["Moonrank-Generation"])
        rows = json.load(response)[key]
        assert rows and all(row["site_factors"] == {"manual": 0, "mine": generation,
                                                    "b": generation} for row in rows)
        assert {row["priority"] for row in rows} == {2 * generation}
        seen.add(generation)
    connection.close()


def reload_often(daemon, write, times):
    breakages = [("c.yaml", "{"), ("mine.lua", "return {"), ("mine.lua", policy("error('no')"))]
    status = daemon.get("status")
    for turn in range(times):
        generation = status["generation"]
        configure(write, generation + 1)
        if turn % 2:
            write(*breakages[turn % 3])
        daemon.process.send_signal(signal.SIGHUP)
        status = daemon.get(f"status?after={status['revision']}&wait=60s")
        assert status["generation"] == generation + 1 - turn % 2


def test_a_thousand_reloads_under_load(site, write):
    configure(write, 1)
    done = threading.Event()
    routes = (("jobs", "jobs"), ("jobs?q=1", "jobs"), ("jobs/3", "rows"))
    seen = [set() for _ in routes]
    with Daemon(*site) as daemon, ThreadPoolExecutor() as pool:
        readers = [pool.submit(read_until, daemon, done, generations, *route)
                   for generations, route in zip(seen, routes)]
        try:
            sizes = []
            for generation in range(26, 502, 25):
                reload_often(daemon, write, 50)
                wait_for(lambda: all(generation in generations for generations in seen) or
                         any(reader.done() for reader in readers))
                sizes.append(proc_status_field(f"{daemon.proc_directory}/status", "RssAnon"))
        finally:
            done.set()
        for reader in readers:
            reader.result()
        assert daemon.get("status")["generation"] == 501
        # A sanitizer holds freed memory back, and looks for leaks itself.
        assert SANITIZED or sizes[-1] - sizes[3] < 800, "KiB"
