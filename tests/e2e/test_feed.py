"""The feed's operations, and what it rejects."""

import random
import time
from unittest.mock import ANY

import pytest

from feed import AMARA, BORIS, CONFIG, Feed, query_file
from served import NOW
from waiting import wait_for

CLOCK_REALTIME_COARSE = 5  # The clock of C's time(), which lags a few milliseconds behind Python's.


@pytest.fixture(name="feed")
def running_feed(tmp_path):
    with Feed(tmp_path, now=NOW) as feed:
        yield feed


def test_every_field_comes_back_after_a_restart(tmp_path):
    job = {"id": "a", "submit": NOW - 9, "eligible": NOW - 5, "deadline": NOW + 99,
           "time_limit": 60, "nodes": 2, "cpus": 3, "gpus": 4, "memory": 5, "nice": -6,
           "restarts": 7, "tasks": 8, "manual": 9, "fixed_priority": 10, "name": "n", **AMARA,
           "group": "g", "qos": "q", "application": "app", "reservation": "r", "comment": "c",
           "admin_comment": "ac", "partitions": "gpu", "extra": {"command": "make", "k": " v\n"}}
    with Feed(tmp_path, now=NOW) as feed:
        assert feed.call("POST", "jobs", job)["submitted"] == 1
    with Feed(tmp_path, now=NOW + 1) as feed:
        assert feed.take().items() >= {**job, "state": "running", "start": NOW + 1,
                                       "partition": "gpu", "run": ANY, "key": None}.items()


@pytest.mark.parametrize("bad, status, words", [
    ({"cpus": 1}, 400, "no 'id'"),
    ({"id": "x", "cpus": "many"}, 400, "cpus"),
    ({"id": "x", "cpus": -1}, 400, "cpus"),
    ({"id": "x", "state": "COMPLETED"}, 400, "ended"),
    ({"id": "x", "user": ["a"]}, 400, "array"),
    ({"id": "x", "command": ["make"]}, 400, "'command' is an array"),
    ({"id": "x", "extra": {"env": {"A": "1"}}}, 400, "'env' is an object"),
    ({"id": "x", "k": 1, "extra": {"k": 2}}, 400, "second time"),
    ({"id": "x", "extra": {"": 1}}, 400, "empty"),
    ({"id": "old\n"}, 400, "blanks"),
    ({"id": " old"}, 400, "blanks"),
    ({"id": "x", "sent_at": "soon"}, 400, "sent_at"),
    ({"id": "x", "sent_at": "never"}, 400, "sent_at"),
    ({"id": "x", "sent_at": [NOW]}, 400, "sent_at"),
    ({"id": "x", "submit": NOW, "sent_at": NOW * 1000}, 400, "sent_at"),
    ({"id": "old", "cpus": 2}, 409, "other fields"),
    ({"id": "new", "cpus": 2}, 409, "other fields"),
])
def test_a_batch_is_all_or_nothing(feed, bad, status, words):
    good = [{"id": "new"}, {"id": "runs", "state": "running", **AMARA}]
    feed.submit({"id": "old"})
    error = feed.submit({"id": "old"}, *good, bad, status=status)["error"]
    assert "job number 4" in error and words in error
    assert not feed.running() and feed.drain() == ["old"]
    assert feed.submit(*good)["submitted"] == 2


@pytest.mark.parametrize("method, route, bodies", [
    ("POST", "jobs", [b"", b"7", b'[{"id": "x"}, 7]', b'[{"id": "x"}', b'{"jobs": [{"id": "x"}]}',
                      b'{"id": "\xff"}', b'{"id": 1, "extra": {"\xe9": 1}}', b"[" * 9999,
                      b'{"id": "\\udc00"}']),
    ("PATCH", "jobs/a", [b"", b"[]", b" ", b"[{}, {}]", {"action": "pause"}, {"action": None},
                         {"state": "lost"}, {"action": "hold", "state": "held"}, {"id": "b"},
                         {"action": "hold", "cpus": "x"}, {"submit": None}]),
    ("POST", "take", [{"cpu": 1}, {"cpus": -1}, {"cpus": [1]}, {"wait": "11m"}, {"memory": "x"},
                      {"key": "k" * 201}, b"[{}, {}]"]),
    ("POST", "take?cpus=1", [{"cpus": 2}]),
    ("POST", "take?colour=red", [None]),
    ("GET", "running?limit=5001", [None]),
])
def test_a_bad_request_changes_nothing(feed, method, route, bodies):
    feed.submit({"id": "a"})
    for body in bodies:
        assert feed.send(method, route, body).status == 400, body
    assert feed.drain() == ["a"]


@pytest.mark.parametrize("method, route, body, words", [
    ("PATCH", "jobs/a", {"hold": True}, "'action'"),
    ("PATCH", "jobs/a", {"State": "held"}, "'state'"),
    ("PATCH", "jobs/a", {"manaul": 5}, "did you mean 'manual'"),
    ("PATCH", "jobs/a", {"priority": 5}, "'fixed_priority'"),
    ("PATCH", "jobs/a", {"action": "cancel", "key": "k"}, "'run'"),
    ("PATCH", "jobs/a", {"action": "cancel", "exit_code": 0}, "'extra'"),
    ("PATCH", "jobs/a", {"extra": "x"}, "expected an object"),
    ("PATCH", "jobs/a", {"extra": {"command": ["make"]}}, "as a string"),
    ("PATCH", "jobs/a", b'{"action": "hold", "action": "cancel"}', "twice"),
    ("PATCH", "jobs/a?action=hold", None, "in the body"),
    ("DELETE", "jobs/a?id=b", None, "keep one"),
    ("POST", "jobs", {"sent_at": NOW, "jobs": [{"id": "b"}]}, "in the query"),
    ("POST", "take", {"partition": ["cpu", "gpu"]}, "commas"),
    ("POST", "take", {"wait": True}, "30s"),
    ("GET", "jobs?state=running", None, "/api/v1/running"),
    ("GET", "histogram?partition=cpu,gpu", None, "one name"),
    ("GET", "status?wait=1s", None, "after=REVISION"),
])
def test_a_wrong_guess_is_told_the_fix(feed, method, route, body, words):
    feed.submit({"id": "a"})
    assert words in feed.call(method, route, body, 400)["error"]
    assert feed.take()["extra"] == {}


def test_extras_change_only_through_extra(feed):
    extra = {name: "mine" for name in ("action", "run", "sent_at", "extra", "cpus")}
    feed.submit({"id": "a", "extra": extra})
    started = feed.change("a", action="start", run=None, sent_at=NOW, cpus=2, extra={})
    assert started["extra"] == extra
    assert feed.change("a", extra=None)["extra"] == {}
    feed.change("a", action="finish", comment="done", extra={"status": 0})
    assert query_file(feed.state, "SELECT state, comment, extra FROM jobs") == [
        ("finished", "done", b"status\x000\x00")]


def test_a_job_can_be_asked_about_as_soon_as_it_is_submitted_or_requeued(feed):
    feed.submit({"id": "a"})
    assert feed.get("jobs/a")["id"] == "a"
    feed.submit({"id": "b", "state": "running"})
    feed.get("jobs/b", 409)
    feed.change("b", action="requeue")
    assert len(feed.get("forecast?job=a&vs=b")["series"]) == 2
    feed.get("jobs/nobody", 404)


def test_the_same_job_again_changes_nothing(feed):
    job = {"id": "a", "cpus": 2, "memory": "1G"}
    assert feed.submit(job, job) == {"notes": [], "submitted": 1, "unchanged": 1}
    feed.submit({**job, "memory": "1Gc"}, status=409)
    for change in ({}, {"cpus": 3}, {"action": "start"}, {"action": "finish"}):
        after = feed.change("a", **change)
        assert feed.submit({"memory": 1024, "cpus": "2", "id": "a"})["unchanged"] == 1
        assert feed.change("a", **({} if "cpus" in after else change)) == after
    assert feed.take() is None
    assert feed.submit({"id": "a", "cpus": 9})["submitted"] == 1
    assert feed.take()["cpus"] == 9


def random_job(rng, number):
    fields = {"cpus": rng.randint(1, 9), "name": "n" * rng.randint(1, 999), "user": f"u{number}",
              "state": rng.choice(("held", "running")), "time_limit": rng.randint(1, 99),
              "extra": {f"k{n}": number for n in range(rng.randint(1, 4))}}
    return {"id": number, **dict(rng.sample(list(fields.items()), rng.randint(0, len(fields))))}


def test_batches_of_new_jobs_are_stored_as_those_with_a_known_one(tmp_path):
    """The first are written in groups; the others are undone, and written one by one."""
    def stored(known):
        rng, directory = random.Random(1), tmp_path / str(len(known))
        directory.mkdir()
        with Feed(directory, now=NOW) as feed:
            feed.submit({"id": "waits"}, {"id": "ended"})
            feed.call("DELETE", "jobs/ended")
            for size in (1, 15, 16, 17, 32, 100):
                jobs = [random_job(rng, 1000 * size + n) for n in range(size)]
                receipt = feed.submit(*jobs, *known)
                assert (receipt["submitted"], receipt["unchanged"]) == (size, len(known))
            rows = query_file(feed.state, "SELECT run > 0, * FROM jobs")
            return [row[:5] + row[6:] for row in rows], feed.rows(), list(feed.running())

    assert stored([]) == stored([{"id": "ended"}]) == stored([{"id": "waits"}, {"id": "ended"}])


def test_an_ended_job_is_forgotten_in_time(tmp_path):
    for later, submitted in ((0, 1), (3599, 0), (3601, 1)):
        with Feed(tmp_path, "feed: {remember: 1h}", NOW + later) as feed:
            assert feed.submit({"id": "a"})["submitted"] == submitted
            assert feed.call("DELETE", "jobs/a")["state"] == "cancelled"


def test_a_change_keeps_what_it_does_not_name(feed):
    notes = feed.submit({"id": "a", "cpus": 4, "name": "n", "x": 1, "y": 2, "gpu": 1})["notes"]
    assert any("did you mean 'gpus'" in note for note in notes)
    job = feed.change("a", manual=7, name=None, extra={"x": None, "y": 3, "z": 4})
    assert (job["cpus"], job["manual"], job["name"]) == (4, 7, "")
    assert job["extra"] == {"y": "3", "z": "4", "gpu": "1"}
    assert "cannot be finished" in feed.change("a", 409, cpus=8, action="finish")["error"]
    assert feed.take()["cpus"] == 4
    feed.change("nobody", 404, cpus=1)
    feed.call("DELETE", "jobs/nobody", status=404)


def test_a_state_stands_for_its_action(feed):
    feed.submit({"id": "a"})
    for state in ("held", "ready", "blocked", "ready", "running", "ready", "running", "finished"):
        assert feed.change("a", state=state)["state"] == state
    assert "finished already" in feed.change("a", 409, state="cancelled")["error"]


def test_blocking_does_not_lift_a_hold(feed):
    feed.submit({"id": "a", "state": "held"})
    assert ([feed.change("a", action=action)["state"] for action in ("block", "release", "release")]
            == ["held", "blocked", "ready"])


def test_running_jobs_come_in_pages(feed):
    feed.submit(*({"id": name, "state": "running"} for name in "cab"), {"id": "d"})
    page = feed.call("GET", "running?after=a&limit=1")
    assert page["total"] == 3 and [job["id"] for job in page["jobs"]] == ["b"]


def test_finished_jobs_charge_fair_share(tmp_path):
    with Feed(tmp_path, now=NOW) as feed:
        feed.submit({"id": "1", "cpus": 4, **AMARA}, {"id": "2", **AMARA}, {"id": "3", **BORIS})
        assert feed.take()["id"] == "1"
    with Feed(tmp_path, now=NOW + 100) as feed:
        feed.change("1", action="finish")
    with Feed(tmp_path, now=NOW + 900) as feed:
        assert feed.usage() == {"amara": 400, "boris": 0}
        assert feed.drain() == ["3", "2"]


def test_a_running_job_stays_in_its_partition(tmp_path):
    """Even when it is changed, or when the daemon chose the partition."""
    config = CONFIG.replace("fairshare", "partition").replace("1d,", "1d, job_factor: 9,")
    with Feed(tmp_path, config, NOW) as feed:
        feed.submit({"id": "a", "partitions": "cpu, gpu", **AMARA})
        feed.take(partition="gpu", key="k")
        feed.change("a", comment="half done")
        assert feed.take(key="k")["partition"] == "gpu"
        feed.submit({"id": "b", "partitions": "cpu,gpu", **BORIS})
        feed.change("b", action="start")
    with Feed(tmp_path, config, NOW + 10) as feed:
        assert feed.usage() == {"amara": 100, "boris": 100}


@pytest.mark.parametrize("skew", (3600, -3600))
@pytest.mark.parametrize("aligns", (True, False))
def test_a_senders_times_are_moved_to_the_daemons_clock(tmp_path, skew, aligns):
    theirs, ours = NOW + skew, NOW if aligns else NOW + skew
    job = {"id": "a", "submit": theirs - 60, "deadline": theirs + 500}
    with Feed(tmp_path, "version: 1" if aligns else "feed: {align_clocks: false}", NOW) as feed:
        feed.submit({**job, "sent_at": theirs}, {"id": "b", "sent_at": theirs})
        feed.call("POST", f"jobs?sent_at={theirs}", {**job, "id": "c"})
        assert feed.submit({**job, "sent_at": theirs + 5})["unchanged"] == 1
        wait = max(NOW - (ours - 60), 0)
        assert {row["id"]: row["wait"] for row in feed.rows()} == {"a": wait, "b": 0, "c": wait}
        changed = feed.change("a", eligible=theirs - 30, sent_at=theirs)
        assert ([changed[name] - ours for name in ("submit", "eligible", "deadline")] ==
                [-60, -30, 500])


def test_by_a_real_clock_waits_are_right_to_within_the_latency(tmp_path):
    with Feed(tmp_path) as feed:
        began = int(time.clock_gettime(CLOCK_REALTIME_COARSE))
        feed.submit(*({"id": skew, "submit": began + skew - 60, "sent_at": began + skew}
                      for skew in (3600, -3600)))
        ended = time.time()
        assert all(began <= feed.take()["submit"] + 60 <= ended for _ in range(2))


def test_readers_see_writes_long_before_the_next_pass(tmp_path):
    with Feed(tmp_path, "priority: {calc_period: 1h}", NOW) as feed:
        for count in (1, 2, 3):
            feed.submit({"id": count})
        wait_for(lambda: feed.get("jobs")["total"] == 3)


def test_hostile_text_stays_text(tmp_path):
    texts = ["'); DROP TABLE jobs; --", "<script>", "a/b?c#d%41+e f", '"\\', "é😀", "a\r\nX: y",
             "%s%n", "007", "1e3", "x" * 200]
    with Feed(tmp_path) as feed:
        feed.submit(*({"id": text, "name": text, "extra": {text: text}} for text in texts))
    with Feed(tmp_path) as feed:
        for text in texts:
            job = feed.change(text, action="start")
            assert (job["id"], job["name"], job["extra"]) == (text, text, {text: text})
        feed.submit({"id": ".."})
        assert feed.call("DELETE", "jobs/?id=..")["id"] == ".."


@pytest.mark.parametrize("count, fields", [
    (300, lambda number: {"extra": {f"x{number}": "1"}}),
    (10_001, lambda number: {"partitions": f"p{number}"}),
])
def test_a_batch_over_a_limit_on_names_leaves_no_trace(tmp_path, count, fields):
    with Feed(tmp_path) as feed:
        feed.submit(*({"id": number, **fields(number)} for number in range(count)), status=400)
        feed.submit({"id": "ordinary", "partitions": "cpu", "extra": {"project": "a"}})
        assert feed.drain() == ["ordinary"]


def test_a_declared_extra_is_not_taken_for_a_misspelt_field(tmp_path):
    with Feed(tmp_path) as feed:
        notes = feed.submit({"id": "a", "extra": {"command": "ls", "gpu": "a100"}})["notes"]
        assert not any("did you mean" in note for note in notes)
