"""Takes: what fits, who is served first, and retries."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from feed import LONGEST_WAIT, Feed, reply_on, signed
from served import dial, status_on
from skips import not_under_sanitizers
from waiting import wait_until_quiet


@pytest.fixture(name="feed")
def running_feed(tmp_path):
    with Feed(tmp_path) as feed:
        yield feed


@contextmanager
def busy(feed):
    """Keeps the engine's thread in a reload, which reads the token from a pipe."""
    path = Path(feed.state.parent, "token")
    token = path.read_text()
    path.unlink()
    os.mkfifo(path)
    feed.process.send_signal(signal.SIGHUP)
    with open(path, "w", encoding="ascii") as pipe:
        yield
        pipe.write(token)


def arrive(feed, *request):
    connection = dial(feed, signed(*request))
    feed.wait_until_read()
    return connection


@pytest.mark.parametrize("term, enough, too_little", [
    ("nodes", 4, 3), ("cpus", 4, 3), ("gpus", 4, 0), ("memory", "4G", 4095),
    ("time_limit", "4h", "3h")])
def test_the_best_job_that_fits_is_taken(feed, term, enough, too_little):
    small = {"time_limit": 1}
    feed.submit({"id": "last", **small}, {"id": "big", "manual": 9, **small, term: enough},
                {"id": "next", "manual": 5, **small}, {"id": "held", "state": "held"},
                {"id": "blocked", "state": "blocked"})
    assert feed.drain(**{term: too_little}) == ["next", "last"]
    assert feed.call("POST", "take", {term: enough})["id"] == "big"
    assert feed.take() is None


def test_takes_by_partition(feed):
    feed.submit(*({"id": names, "partitions": names} for names in ("cpu", "cpu,gpu", "gpu", "x")))
    assert feed.take(partition="none") is None
    assert feed.drain(partition="gpu") == ["cpu,gpu", "gpu"]
    assert feed.drain(partition="gpu,x") == ["x"]


def test_a_job_without_a_time_limit_has_that_of_its_partition(feed):
    feed.submit({"id": "a", "partitions": "gpu"})
    assert feed.take(time_limit="2h") is None
    feed.change("a", partitions="cpu,gpu")
    assert feed.take(time_limit="2h", partition="gpu") is None
    assert feed.take(time_limit="2h")["partition"] == "cpu"


def test_a_retried_take_gets_the_same_job_while_that_runs(tmp_path):
    with Feed(tmp_path) as feed:
        feed.submit(*({"id": name} for name in "abc"))
        first = feed.take(key="k")
        assert feed.take(key="k") == first
    with Feed(tmp_path) as feed:
        assert feed.call("POST", "take", headers={"Idempotency-Key": "k"}) == first
        assert feed.running()["a"] == first and first["key"] == "k"
        feed.call("POST", "take?key=other", status=400, headers={"Idempotency-Key": "k"})
        feed.change("a", action="finish")
        assert feed.take(key="k")["id"] == "b"


def test_an_empty_key_is_no_key(feed):
    feed.submit({"id": "a"}, {"id": "b"})
    assert [feed.call("POST", "take?key=", {"key": ""}, headers={"Idempotency-Key": ""})["id"]
            for _ in range(2)] == ["a", "b"]


def test_two_waiters_with_one_key_share_one_job(feed):
    waiters = [feed.waiter("key=k") for _ in range(2)]
    feed.submit({"id": "a"}, {"id": "b"})
    assert [reply_on(waiter)["id"] for waiter in waiters] == ["a", "a"]


@not_under_sanitizers("a sanitizer may have a thread that wakes by itself")
def test_a_waiter_costs_nothing(feed):
    with feed.waiter():
        wait_until_quiet(feed.proc_directory)


def test_a_waiter_gets_no_content_when_its_time_is_over(feed):
    began = time.monotonic()
    assert feed.take(wait="1s") is None
    assert time.monotonic() - began >= 1


@pytest.mark.parametrize("job, change", [
    ({"state": "held"}, {"action": "release"}), ({"state": "blocked"}, {"action": "release"}),
    ({"state": "running"}, {"action": "requeue"}), ({"cpus": 9}, {"cpus": 1})])
def test_a_change_wakes_a_waiter(feed, job, change):
    waiter = feed.waiter("cpus=1")
    feed.submit({"id": "a", **job})
    feed.change("a", **change)
    assert reply_on(waiter)["id"] == "a"


def test_a_waiter_finds_its_job_at_the_end_of_a_long_batch(feed):
    waiter = feed.waiter("cpus=1")
    feed.submit(*({"id": n, "cpus": 2} for n in range(999)), {"id": "small"})
    assert reply_on(waiter)["id"] == "small"


def test_waiters_are_served_in_the_order_in_which_they_came(feed):
    waiters = [feed.waiter() for _ in range(4)]
    with busy(feed):
        submitter = arrive(feed, "POST", "jobs", '{"id": "0"}')
        waiters.append(arrive(feed, "POST", f"take?wait={LONGEST_WAIT}"))
    assert reply_on(submitter)["submitted"] == 1
    for number in range(1, 5):
        feed.submit({"id": number})
    assert [reply_on(waiter)["id"] for waiter in waiters] == list("01234")


def test_a_worker_that_has_hung_up_gets_no_job(feed):
    feed.waiter().close()
    feed.submit({"id": "a"})
    assert not feed.running()
    with busy(feed):
        arrive(feed, "POST", "take").close()
    assert feed.drain() == ["a"]


def test_a_waiter_is_told_that_the_daemon_stops(tmp_path):
    with Feed(tmp_path) as feed:
        waiter = feed.waiter()
    with waiter:
        assert status_on(waiter) in (503, None)


def test_each_job_goes_to_one_worker_under_load_and_reloads(feed):
    count = 200

    def work():
        taken = []
        while (job := feed.take(wait=LONGEST_WAIT))["name"] != "stop":
            taken.append(int(job["id"]))
            feed.change(job["id"], action="finish")
        return taken

    def submit():
        for number in range(0, count, 2):
            feed.submit({"id": number}, {"id": number + 1})
        feed.submit(*({"id": f"stop{n}", "name": "stop"} for n in range(4)))

    with ThreadPoolExecutor(5) as pool:
        workers, submitter = [pool.submit(work) for _ in range(4)], pool.submit(submit)
        while not submitter.done():
            feed.rows()
        submitter.result()
        assert sorted(sum((worker.result() for worker in workers), [])) == list(range(count))
