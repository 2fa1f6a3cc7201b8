"""Leases and the options of a requeue. A restart with another `now` stands for time passing."""

import json
import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from feed import TOKEN, Feed, query_file, reply_on
from served import NOW
from waiting import wait_for

AGEING = "priority: {max_age: 1000s, weights: {age: 1000}}"


@pytest.fixture(name="at")
def feed_at(tmp_path):
    @contextmanager
    def at(seconds):
        feed = Feed(tmp_path, AGEING, NOW + seconds)
        try:
            yield feed
        finally:
            feed.crash()

    with at(0) as feed:
        feed.submit({"id": "a"})
    return at


def test_a_heartbeat_renews_a_lease_and_silence_ends_it(at):
    with at(0) as feed:
        feed.submit({"id": "b"})
        first, plain = feed.take(lease="1m"), feed.take()
        assert (first["lease_expires"], plain["lease_expires"]) == (NOW + 60, None)
        assert "no lease" in feed.change("b", 409, action="heartbeat", run=plain["run"])["error"]
    with at(60) as feed:
        assert feed.change("a", action="heartbeat", run=first["run"])["lease_expires"] == NOW + 120
    with at(120) as feed:
        assert feed.change("a", comment="still here")["lease_expires"] == NOW + 120
    with at(121) as feed:
        assert list(feed.running()) == ["b"]
        feed.change("a", 409, action="heartbeat", run=first["run"])
        second = feed.take()
        assert (second["id"], second["restarts"], second["lease_expires"]) == ("a", 1, None)
        feed.change("a", 409, action="finish", run=first["run"])


def test_a_retried_take_renews_its_lease_and_an_ended_job_has_none(at):
    with at(0) as feed:
        first = feed.take(lease=60, key="k")
    with at(50) as feed:
        assert feed.take(lease=60, key="k") == {**first, "lease_expires": NOW + 110}
        feed.change("a", action="finish", run=first["run"])
    with at(500) as feed:
        assert feed.take() is None


def test_a_lease_that_runs_out_wakes_a_waiter(tmp_path):
    with Feed(tmp_path) as feed:
        feed.submit({"id": "a"})
        began = time.time()
        feed.change("a", action="start", lease="1s")
        assert reply_on(feed.waiter())["restarts"] == 1
        assert time.time() - began >= 1


@pytest.mark.parametrize("options, points", [
    ({}, 200), ({"keep_seniority": True}, 500), ({"delay": 50}, 150),
    ({"delay": "50s", "keep_seniority": True}, 500)])
def test_a_requeue_may_keep_seniority_or_be_delayed(at, options, points):
    with at(300) as feed:
        run = feed.take(lease=10)["run"]
        requeued = feed.change("a", action="requeue", run=run, **options)
        assert feed.change("a", action="requeue", run=run, **options) == requeued
        assert requeued["delayed_until"] == (NOW + 350 if "delay" in options else None)
    with at(350) as feed:
        assert feed.rows()[0]["state"] == ("blocked" if "delay" in options else "ready")
    with at(500) as feed:
        assert feed.rows()[0]["priority"] == points
        assert feed.take()["restarts"] == 1


@pytest.mark.parametrize("during, after, state", [
    (["hold"], ["release"], "ready"), (["hold", "release"], [], "ready"), (["hold"], [], "held"),
    (["block"], [], "blocked"), (["release", "block"], [], "blocked"),
    (["release", "start"], [], "running")])
def test_what_is_done_during_a_delay_outlasts_it(at, during, after, state):
    with at(0) as feed:
        feed.take()
        feed.change("a", action="requeue", delay=50)
        for action in during:
            feed.change("a", action=action)
    with at(100) as feed:
        for action in after:
            feed.change("a", action=action)
        assert feed.change("a", comment="look")["state"] == state


def test_bad_leases_and_options_change_nothing(at):
    with at(0) as feed:
        for lease in (0, -5, "soon", "unlimited", "400d", True, [1]):
            assert "lease" in feed.call("POST", "take", {"lease": lease}, 400)["error"]
        job = feed.take(lease=60)
        for complaint, change in [
                ("send the 'run'", {"action": "heartbeat", "run": None}),
                ("lease", {"action": "heartbeat", "lease": 0}),
                ("lease", {"action": "heartbeat", "lease": {}}),
                ("only with the action start or heartbeat", {"lease": 5}),
                ("only with the action requeue", {"action": "finish", "delay": 5}),
                ("delay", {"action": "requeue", "delay": -1, "cpus": 2}),
                ("keep_seniority", {"action": "requeue", "keep_seniority": "perhaps"})]:
            assert complaint in feed.change("a", 400, **{"run": job["run"], **change})["error"]
        assert feed.running() == {"a": job}


def start_worker(directory):
    return subprocess.Popen([sys.executable, Path(__file__).with_name("leased_worker.py"),
                             directory, TOKEN])


def publish_address(feed, directory):
    (directory / "address.new").write_text(json.dumps(feed.address))
    (directory / "address.new").rename(directory / "address")


def read_log(directory):
    """Returns [job, run, from, until] for each grant of a lease that a worker has received."""
    return [json.loads(line) for line in (directory / "log").read_text().split("\n")[:-1]]


def test_every_job_finishes_once_although_workers_and_the_daemon_are_killed(tmp_path):
    """KILL_TEST_JOBS in the environment makes it longer."""
    count, rng = int(os.environ.get("KILL_TEST_JOBS", 40)), random.Random(15)
    (tmp_path / "log").touch()
    feed = Feed(tmp_path)
    feed.submit(*({"id": number} for number in range(count)))
    publish_address(feed, tmp_path)
    workers = [start_worker(tmp_path) for _ in range(4)]
    try:
        for kill, grants in enumerate(range(8, 3 * count, 12)):
            wait_for(lambda wanted=grants: len(read_log(tmp_path)) >= wanted)
            victim = rng.randrange(len(workers))
            workers[victim].kill()
            workers[victim].wait()
            workers[victim] = start_worker(tmp_path)
            if kill % 2:
                feed.crash()
                feed = Feed(tmp_path)
                publish_address(feed, tmp_path)
        wait_for(lambda: query_file(feed.state, "SELECT DISTINCT state FROM jobs")
                 == [("finished",)])
        finished = query_file(feed.state, "SELECT id, run, coalesce(restarts, 0) FROM jobs")
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
        feed.crash()

    log = read_log(tmp_path)
    assert len(finished) == count and sum(restarts for _, _, restarts in finished) > 0
    for job, last_run, _ in finished:
        grants = sorted((grant for grant in log if grant[0] == job), key=lambda grant: grant[2])
        assert grants[-1][1] == str(last_run)
        for earlier, later in zip(grants, grants[1:]):
            assert earlier[1] == later[1] or earlier[3] <= later[2], "two workers held it at once"
