"""A change that names its run touches no other. Every step is followed by a crash."""

import pytest

from feed import Feed
from served import NOW

CHANGES = [{"action": "finish"}, {"action": "requeue"}, {"action": "cancel"}, {"state": "ready"},
           {"comment": "half done"}]


@pytest.fixture(name="ask")
def feed_that_crashes(tmp_path):
    def ask(question):
        feed = Feed(tmp_path, now=NOW)
        try:
            return question(feed)
        finally:
            feed.crash()

    ask(lambda feed: feed.submit({"id": "a"}))
    return ask


def take(ask):
    """Always with the same key, as a worker and its replacement would."""
    return ask(lambda feed: feed.take(key="slot-1"))


def change(ask, run, status=200, **fields):
    return ask(lambda feed: feed.change("a", status, run=run["run"], **fields))


@pytest.mark.parametrize("fields", CHANGES)
def test_a_worker_that_was_presumed_dead_cannot_touch_the_next_run(ask, fields):
    first = take(ask)
    change(ask, first, action="requeue")
    second = take(ask)
    assert "another has begun" in change(ask, first, 409, **fields)["error"]
    assert take(ask) == second
    change(ask, second, action="finish")
    change(ask, first, 409, **fields)


@pytest.mark.parametrize("fields", [*CHANGES, {"action": "requeue", "manual": 5}])
def test_a_retry_succeeds_and_changes_nothing_more(ask, fields):
    run = take(ask)
    assert change(ask, run, **fields) == change(ask, run, **fields)


def test_a_run_that_was_requeued_is_over(ask):
    run = take(ask)
    change(ask, run, action="requeue")
    held = ask(lambda feed: feed.change("a", action="hold"))
    for fields in ({"action": "finish"}, {"action": "cancel"}, {"action": "release"}, {"cpus": 2},
                   {"action": "requeue", "cpus": 2}):
        assert "requeued" in change(ask, run, 409, **fields)["error"]
    assert change(ask, run, state="ready") == held
    assert (held["restarts"], held["run"]) == (1, None)


def test_a_new_job_under_an_old_id_has_runs_of_its_own(ask):
    old = take(ask)
    ask(lambda feed: (feed.call("DELETE", "jobs/a"), feed.submit({"id": "a", "cpus": 2})))
    assert "not started" in change(ask, old, 409, action="requeue")["error"]
    take(ask)
    change(ask, old, 409, action="finish")


def test_a_run_has_a_name_however_it_began(tmp_path):
    with Feed(tmp_path) as feed:
        feed.submit({"id": "a"}, {"id": "b"}, {"id": "c", "state": "running"})
        started = [feed.take(), feed.change("b", action="start")]
        running = list(feed.running().values())
        assert running[:2] == started and len({job["run"] for job in running}) == 3
        for bad in ("", 0, "slot-1", [1], True):
            assert "names no run" in feed.change("a", 400, action="finish", run=bad)["error"]
        for job in running:
            feed.change(job["id"], action="finish", run=job["run"])
