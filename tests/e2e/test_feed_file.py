"""The state file: who may open it, which are rejected, and a disk that fills."""

import os
import resource
import shutil
import sqlite3
from contextlib import closing
from unittest.mock import ANY

import pytest

from feed import AMARA, Feed, feed_arguments, query_file
from program import rejection
from release import RELEASE
from served import NOW

VERSION_1 = RELEASE / "feed" / "version_1.sql"
# What was sent to make that file.
VERSION_1_JOBS = [
    {"id": "ready", "submit": NOW - 9, "eligible": NOW - 5, "deadline": NOW + 999,
     "time_limit": 60, "nodes": 2, "cpus": 3, "gpus": 4, "memory": "5Gn", "nice": -6,
     "restarts": 7, "tasks": 8, "manual": 9, "fixed_priority": 10, "name": "n", **AMARA,
     "group": "g", "qos": "q", "application": "app", "reservation": "r", "comment": "c",
     "admin_comment": "ac", "partitions": "cpu", "extra": {"command": "make é"}},
    {"id": "held", "state": "blocked"},
    {"id": "running", "partitions": "cpu,gpu", **AMARA},
    {"id": "finished", "state": "running", "cpus": 2, **AMARA},
]


def rejected(directory, state="state.db"):
    return rejection("serve", *feed_arguments(directory, state=state), "--listen", "127.0.0.1:0")


def make_version_1(path, then=""):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(VERSION_1.read_text() + then)


def test_a_file_of_version_1_opens_whole(tmp_path):
    make_version_1(tmp_path / "state.db")
    with Feed(tmp_path, now=NOW + 200) as feed:
        assert feed.submit(*VERSION_1_JOBS)["unchanged"] == 4
        assert feed.usage()["amara"] == 2 * 100 + 10 * 200
        resumed = feed.take(key="worker")
        assert (resumed["partition"], resumed["run"]) == ("gpu", "13")
        feed.change("finished", action="finish", run="11")
        assert feed.change("held", action="release")["state"] == "blocked"
        feed.change("finished", 409, action="cancel")
        leased = feed.change("running", action="heartbeat", run="13", lease=60)
        assert leased["lease_expires"] == NOW + 260
        assert query_file(feed.state, "PRAGMA user_version") == [(2,)]
        assert feed.take().items() >= {
            **VERSION_1_JOBS[0], "memory": 10240, "state": "running", "start": NOW + 200,
            "partition": "cpu", "run": ANY, "key": None}.items()


def test_a_new_file_has_the_columns_of_version_1(tmp_path):
    make_version_1(tmp_path / "old.db")
    with Feed(tmp_path) as feed:
        old, new = (set(query_file(path, "SELECT name, type FROM pragma_table_info('jobs')"))
                    for path in (tmp_path / "old.db", feed.state))
    assert len(old) == 35 and old <= new


def test_a_file_gets_the_columns_that_it_lacks(tmp_path):
    make_version_1(tmp_path / "state.db",
                   'ALTER TABLE jobs DROP COLUMN tasks; ALTER TABLE jobs DROP COLUMN "group"')
    with Feed(tmp_path, now=NOW + 200) as feed:
        job = feed.change("ready", nice=1)
        assert (job["tasks"], job["group"], job["restarts"], job["name"]) == (1, "", 7, "n")
        feed.change("ready", tasks=5, group="new")
    with Feed(tmp_path, now=NOW + 200) as feed:
        job = feed.take()
        assert (job["id"], job["tasks"], job["group"]) == ("ready", 5, "new")


def test_two_daemons_cannot_open_one_file(tmp_path):
    with Feed(tmp_path) as feed:
        os.symlink(feed.state, tmp_path / "soft")
        os.link(feed.state, tmp_path / "hard")
        for name in ("state.db", "soft", "hard"):
            assert "in use by another" in rejected(tmp_path, name)
        assert feed.submit({"id": "a"})["submitted"] == 1
        assert feed.state.stat().st_mode & 0o077 == 0


def foreign(path):
    query_file(path, "CREATE TABLE recipes (name)")


def foreign_after_a_crash(path):
    with closing(sqlite3.connect(path.with_name("live"))) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE recipes (name)")
        for suffix in ("", "-wal"):
            shutil.copy(path.with_name("live" + suffix), f"{path}{suffix}")


def cut_short(path):
    make_version_1(path)
    os.truncate(path, path.stat().st_size // 2)


def with_a_damaged_index(path):
    make_version_1(path)
    [(page, size)] = query_file(path, "SELECT rootpage, page_size FROM sqlite_schema, "
                                      "pragma_page_size WHERE name = 'taken_jobs'")
    with open(path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


@pytest.mark.parametrize("make, words", [
    (foreign, "another program's"),
    (foreign_after_a_crash, "another program's"),
    (lambda path: path.write_text("id,submit\n1,2\n"), "not a database"),
    (cut_short, "malformed"),
    (with_a_damaged_index, "damaged"),
    (lambda path: make_version_1(path, "PRAGMA user_version = 99"), "version 99"),
    (lambda path: make_version_1(path, "UPDATE jobs SET extra = x'41'"), "damaged"),
    (lambda path: make_version_1(path, "UPDATE jobs SET cpus = -1"), "cpus"),
    (lambda path: make_version_1(path, "UPDATE jobs SET cpus = 'many'"), "cpus"),
    (lambda path: make_version_1(path, "ALTER TABLE jobs DROP gpus; UPDATE jobs SET nodes = -1"),
     "nodes"),
    (lambda path: make_version_1(path, "DROP TABLE usage"), "usage"),
])
def test_a_file_that_cannot_be_trusted_is_rejected_untouched(tmp_path, make, words):
    path = tmp_path / "state.db"
    make(path)
    before = path.read_bytes()
    error = rejected(tmp_path)
    assert str(path) in error and words in error.replace(str(path), "")
    assert path.read_bytes() == before


def test_a_backup_can_be_made_while_it_serves(tmp_path):
    (tmp_path / "copy").mkdir()
    with Feed(tmp_path) as feed:
        feed.submit({"id": "a"})
        query_file(feed.state, f"VACUUM INTO '{tmp_path}/copy/state.db'")
        feed.submit({"id": "b"})
    with Feed(tmp_path / "copy") as feed:
        assert feed.drain() == ["a"]


def check_full_disk(directory, fill, free_space):
    feed = Feed(directory, now=NOW)
    try:
        feed.submit({"id": "runs", "state": "running", **AMARA}, {"id": "waits", "manual": 5})
        fill(feed)
        kept = []
        while (reply := feed.send("POST", "jobs", {"id": f"j{len(kept):03}"})).status == 200:
            kept.append(f"j{len(kept):03}")
            assert len(kept) < 999
        assert reply.status == 507 and "state.db" in reply.text
        assert "state.db" in feed.get("status")["warning"]
        assert "moonrank_warning 1" in feed.request("/metrics").text
        feed.submit(*({"id": n, "comment": "x" * 999} for n in range(3000)), status=507)
        feed.call("POST", "take", status=507)
        feed.change("runs", 507, action="finish")
        feed.change("waits", 507, manual=0, action="hold")
        assert [row["id"] for row in feed.rows()] == ["waits", *kept]
        free_space(feed)
        feed.submit({"id": "later"})
        assert feed.get("status")["warning"] is None
        assert "cannot save changes" in feed.log() and "saves changes again" in feed.log()
    finally:
        feed.crash()
    with Feed(directory, now=NOW + 10) as feed:
        assert list(feed.running()) == ["runs"] and feed.usage()["amara"] == 10
        assert feed.drain() == ["waits", *kept, "later"]


def test_a_limit_on_the_files_size_loses_nothing(tmp_path):
    def limit(size):
        return lambda feed: resource.prlimit(feed.process.pid, resource.RLIMIT_FSIZE,
                                             (size, resource.RLIM_INFINITY))

    check_full_disk(tmp_path, limit(200_000), limit(resource.RLIM_INFINITY))


def test_a_full_disk_loses_nothing(small_disk):
    ballast = small_disk / "ballast"

    def fill(_):
        ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - 50_000))

    check_full_disk(small_disk, fill, lambda _: ballast.unlink())


@pytest.mark.parametrize("name, lose", [
    ("state.db", lambda path: path.unlink()),
    ("state.db-wal", lambda path: path.unlink()),
    ("state.db", lambda path: path.with_name("c.yaml").replace(path)),
])
def test_writes_fail_once_the_file_is_gone(tmp_path, name, lose):
    with Feed(tmp_path) as feed:
        feed.submit({"id": "before"})
        lose(tmp_path / name)
        assert f"{name} was deleted" in feed.send("POST", "jobs", {"id": "after"}).text
        feed.change("before", 507, action="cancel")
        status = feed.get("status")
        assert status["nsubmitted"] == 1 and "was deleted" in status["warning"]
        assert feed.log().count("was deleted") == 1


def test_a_new_database_is_announced(tmp_path):
    def is_announced():
        with Feed(tmp_path) as feed:
            return "created the database" in feed.log()

    assert is_announced() and not is_announced()
    (tmp_path / "state.db").write_bytes(b"")
    assert is_announced()
