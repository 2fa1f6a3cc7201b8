"""`serve --history` and `explain --history`: what is recorded, and what the file survives."""

import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from daemon import Daemon
from histories import DAY, HOUR, Recorded, job, query, record, running
from program import EXAMPLE, rejection, run, run_json
from served import NOW
from waiting import wait_for

MINE = job("mine", 500, nodes=4, cpus=64, time_limit="2d")
WAITING = [MINE, job("limited", 900, reason="QOSMaxJobsPerUserLimit"),
           job("held", state="held"), job("late", submit=NOW + 3 * DAY)]
STARTING = [job("high", 800), job("small", 100), job("elsewhere", 1, partition="gpu"),
            job("reserved", reservation="course")]
START = NOW + 2 * DAY


@pytest.fixture(scope="module", name="past")
def recorded_past(tmp_path_factory):
    directory = tmp_path_factory.mktemp("past")
    for now in (NOW, NOW + DAY):
        record(directory, now, WAITING[:3] + STARTING + [job("cancelled")])
    with Recorded(directory, START, WAITING[:3] + STARTING) as daemon:
        daemon.change(WAITING + [running(each, START) for each in STARTING + [job("unseen")]])
        yield daemon


def test_a_job_has_its_priority_of_yesterday(past):
    history = past.get("history?job=mine")
    assert [(sample["time"], sample["priority"], sample["partition_rank"], sample["factors"])
            for sample in history["samples"]] == [
        (NOW, 500, 3, {"age": 0, "manual": 500}), (NOW + DAY, 740, 3, {"age": 240, "manual": 500}),
        (START, 980, 3, {"age": 480, "manual": 500})]
    assert history["yesterday"] == history["samples"][1]
    assert run_json("explain", "mine", "--history", past.file) == history
    both = ("explain", "mine", "--history", past.file, *past.source)
    assert run_json(*both)["history"] == history
    assert "Yesterday, 1d ago, its priority was 740, and it was 3rd" in run(*both).stdout


@pytest.mark.parametrize("mine, other, code, words", [
    ("mine", "high", "priority", "1280 against about 980. Its lead came mostly from manual"),
    ("mine", "small", "backfill", "1 CPU for 1h, and job mine for 64 CPUs on 4 nodes for 2d"),
    ("small", "mine", "backfill", "Job small started"),
    ("mine", "elsewhere", "partition", "in partition gpu, while job mine waited in cpu"),
    ("mine", "reserved", "reservation", "in a reservation"),
    ("mine", "unseen", "at_once", "never seen waiting"),
    ("limited", "high", "limit", "QOSMaxJobsPerUserLimit"),
    ("held", "high", "not_ready", "job held was held"),
    ("late", "high", "submitted_later", "1d before job late was submitted"),
    ("cancelled", "high", "unknown", "no record of job cancelled waiting"),
    ("mine", "held", None, "no start of either")])
def test_a_comparison_says_why_a_job_started_first(past, mine, other, code, words):
    versus = past.get(f"history?job={mine}&vs={other}")["versus"]
    assert versus["decided_by"] == code and words in versus["summary"]
    source = past.source if code else ()
    assert versus["summary"] in run("explain", mine, "--vs", other, "--history", past.file,
                                    *source).stdout


def test_a_start_records_the_jobs_that_were_passed(past):
    assert past.get("history?job=small")["started"] == {
        "time": START, "partition": "cpu", "priority": 580, "partition_rank": 4, "passed": 2}
    assert past.get("history?job=elsewhere")["started"]["passed"] == 0
    assert past.get("history?job=cancelled")["state"] == "left"


def test_what_is_missing_is_named(past, university, tmp_path):
    assert "no job 'nobody'" in past.get("history?job=nobody", 404)["error"]
    assert "nsubmitted" in past.get("history")["samples"][0]
    assert "--history" in university.get("history?job=43", 404)["error"]
    assert "No such file" in rejection("explain", "1", "--history", tmp_path / "none.db")
    assert "in use by another" in rejection("serve", *EXAMPLE, "--history", past.file,
                                            "--listen", "127.0.0.1:0")


def test_a_requeued_job_keeps_its_past_and_a_reused_id_does_not(tmp_path):
    record(tmp_path, NOW, [running(job("a"), NOW), running(job("b"), NOW)])
    path = record(tmp_path, NOW + HOUR, [job("c")])
    assert run_json("explain", "a", "--history", path)["state"] == "ended"
    later = NOW + DAY
    record(tmp_path, later, [job("a", submit=later, restarts=1), job("b", submit=later)])
    for name, states in ("a", ["running", "ready"]), ("b", ["ready"]):
        history = run_json("explain", name, "--history", path)
        assert [sample["state"] for sample in history["samples"]] == states
        assert history["state"] == "ready"


def test_a_task_starts_from_the_place_of_its_array(tmp_path):
    array = job("70", 5, array_job_id="70", array_tasks="1-9")
    with Recorded(tmp_path, NOW, [array, job("ahead", 9)]) as daemon:
        task = running(job("71", array_job_id="70", array_task_id="1"), NOW)
        daemon.change([array, job("ahead", 9), task])
        assert daemon.get("history?job=70_1")["started"]["passed"] == 1
        assert daemon.get("history?job=70_2")["id"] == "70"


def test_names_are_hidden_when_history_is_read(tmp_path):
    jobs = [job("a", account="secret", reason="not for secret")]
    record(tmp_path, NOW, jobs)
    web = "web: {anonymize: true, user_header: X-User, trusted_proxies: [127.0.0.1]}"
    with Recorded(tmp_path, NOW + HOUR, [job("b")], web) as daemon:
        for route, viewer in ("job=a", "other"), ("job=b&vs=a", "b-owner"):
            reply = daemon.request(f"/api/v1/history?{route}", headers={"X-User": viewer})
            assert reply.status == 200
            assert not any(word in reply.text for word in ("secret", "a-owner", "a-name"))
        assert daemon.get("history?job=a", headers={"X-User": "a-owner"})["account"] == "secret"


def test_samples_are_thinned_and_old_jobs_are_deleted(tmp_path):
    for day in range(36):
        path = record(tmp_path, NOW + day * DAY, [job("long", day)] + [job("old")] * (day == 0),
                      "history: {retention: 1w}")
        assert day not in (8, 9) or len(query(path, "SELECT * FROM jobs")) == 10 - day
    times = [sample["time"] for sample in run_json("explain", "long", "--history", path)["samples"]]
    assert (len(times), times[0], times[-1]) == (32, NOW, NOW + 35 * DAY)
    assert query(path, "SELECT count(*) FROM samples") == [(32,)]


@pytest.mark.parametrize("change, words", [
    ("PRAGMA user_version = 2", "has version 2"),
    ("PRAGMA application_id = 7", "another program's")])
def test_a_foreign_or_newer_file_is_left_alone(tmp_path, change, words):
    path = record(tmp_path, NOW, [job("a")])
    with closing(sqlite3.connect(path)) as database:
        database.execute(change)
    before = path.read_bytes()
    assert words in rejection("explain", "a", "--history", path)
    assert words in rejection("serve", *EXAMPLE, "--history", path, "--listen", "127.0.0.1:0")
    assert path.read_bytes() == before


def test_the_file_survives_kill_9_in_the_middle_of_a_pass(tmp_path):
    path = record(tmp_path, NOW, [job("a")])
    many = tmp_path / "many.csv"
    many.write_text("id,submit\n" + "".join(f"{n},{NOW}\n" for n in range(60000)))
    daemon = Daemon("--jobs", many, "--now", NOW + HOUR, "--history", path)
    # The log grows before the commit, once the pass no longer fits SQLite's cache.
    wait_for(lambda: path.with_name("history.db-wal").stat().st_size > 100_000)
    daemon.process.kill()
    daemon.stop()
    daemon.log_file.close()
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
    assert query(path, "SELECT count(*) FROM jobs")[0][0] in (1, 60001)
    with Recorded(tmp_path, NOW + DAY, [job("a")]) as restarted:
        assert [s["priority"] for s in restarted.get("history?job=a")["samples"]] == [1, 240]


def check_full_disk(directory, fill, free_space):
    many = [job(f"j{n}") for n in range(2000)]
    with Recorded(directory, NOW, [job("a")]) as daemon:
        fill(daemon)
        daemon.change([job("a")] + many)
        assert "history is not being saved" in daemon.get("status")["warning"]
        assert daemon.get("jobs?limit=1")["total"] == 2001
        assert daemon.get("history?job=a")["state"] == "ready"
        free_space(daemon)
        daemon.change(many)
        assert daemon.get("status")["warning"] is None
        assert [daemon.get(f"history?job={name}")["state"] for name in ("a", "j7")] == [
            "left", "ready"]
        assert daemon.log().count("history is") == 2


def test_a_limit_on_file_size_costs_only_history(tmp_path):
    def limit(size):
        return lambda daemon: resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE,
                                               (size, resource.RLIM_INFINITY))

    check_full_disk(tmp_path, limit(150_000), limit(resource.RLIM_INFINITY))


def test_a_full_disk_costs_only_history_even_at_the_start(tmp_path, small_disk):
    (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).free))
    (tmp_path / "history.db").symlink_to(small_disk / "history.db")
    with Recorded(tmp_path, NOW, [job("a")]) as daemon:
        assert "history is not being saved" in daemon.get("status")["warning"]
        (small_disk / "ballast").unlink()
        daemon.change([job("a"), job("b")])
        assert daemon.get("history?job=b")["state"] == "ready"


def test_a_deleted_file_is_begun_again(tmp_path):
    with Recorded(tmp_path, NOW, [job("a")]) as daemon:
        daemon.file.unlink()
        daemon.change([job("a"), job("b")])
        assert daemon.get("history?job=a")["state"] == "ready"
