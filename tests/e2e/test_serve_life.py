"""The daemon over time: waiting, clocks, signals, and what it tells other programs."""

import glob
import http.client
import json
import os
import re
import select
import socket
import time

import pytest

from daemon import Daemon
from program import EXAMPLE, TIMEOUT, XFACTOR, rejection
from served import NOW, dial, job_lines, metrics, numbered_jobs, raw_get, replace, status_on
from skips import not_under_sanitizers
from tools import run_tool
from waiting import wait_for, wait_until_quiet

EVERY_SECOND = "priority: {calc_period: 1s, weights: {age: 1000}}"
LONG_POLL = raw_get("/api/v1/status?after=1&wait=60s")


@not_under_sanitizers("a sanitizer may have a thread that wakes by itself")
def test_a_waiting_request_costs_nothing():
    with Daemon(*EXAMPLE, *XFACTOR) as daemon, dial(daemon, LONG_POLL):
        daemon.wait_until_read()
        wait_until_quiet(daemon.proc_directory)


def test_a_slow_client_is_disconnected_while_others_are_served():
    with Daemon(*EXAMPLE) as daemon, dial(daemon, b"GET / HTTP/1.1\r\nX: ") as slow:
        def rejects_another_byte():
            assert daemon.request("/healthz").text == "ok\n"
            try:
                slow.sendall(b"a")
            except ConnectionError:
                return True
            return False

        stuck = [dial(daemon, sent) for sent in (b"", b"\0\r\n\r\n", raw_get("/?" + "a&" * 5000))]
        wait_for(rejects_another_byte)
        for client in stuck:
            with client:
                assert status_on(client) in (None, *range(400, 500))


def test_a_job_from_the_future_waits_nothing_and_is_counted(write):
    jobs = write("q.jsonl", job_lines([{"id": "past"}, {"id": "early", "submit": NOW + 900}]))
    with Daemon("--jobs", jobs, *XFACTOR, "--now", NOW) as daemon:
        assert ([(row["id"], row["wait"], row["future"]) for row in daemon.get("jobs")["jobs"]] ==
                [("past", 600, False), ("early", 0, True)])
        assert daemon.get("status")["nfuture"] == metrics(daemon)["future_jobs"] == 1


def test_a_wall_clock_that_steps_back(write, tmp_path):
    libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    if not libraries:
        pytest.skip("libfaketime is not installed")
    offset, activity = write("offset", "+0"), tmp_path / "activity.data"
    env = {"LD_PRELOAD": libraries[0], "FAKETIME_TIMESTAMP_FILE": str(offset),
           "FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1",
           "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") +
           ":verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1"}
    jobs = write("q.jsonl", numbered_jobs(2, submit=int(time.time()) - 600))
    with Daemon("--jobs", jobs, "-c", write("c.yaml", EVERY_SECOND), "--activity", activity,
                env=env) as daemon:
        before = daemon.get("status")
        replace(offset, "-2h")
        wait_for(lambda: daemon.get("status")["now"] < before["now"] - 7000)
        stepped = daemon.get("status")
        after = daemon.get(f"status?after={stepped['revision']}")
        assert after["passes"] > stepped["passes"] and not after["stale"]
        assert (before["nfuture"], after["nfuture"]) == (0, 2)
        assert [row["wait"] for row in daemon.get("jobs")["jobs"]] == [0, 0]
        history = [sample["time"] for sample in daemon.get("history")["samples"]]
    traced = [float(line.split()[1]) for line in activity.read_text().splitlines()[::2]]
    for times in (history, traced):
        assert len(times) >= 3 and times == sorted(set(times))


def test_traces_have_the_counters_as_they_change(write, tmp_path):
    jobs, trace, activity = write("q.jsonl", numbered_jobs(3)), tmp_path / "t", tmp_path / "a"
    with Daemon("--jobs", jobs, "--trace", trace, "--activity", activity) as daemon:
        replace(jobs, numbered_jobs(4) + job_lines([{"id": "h", "state": "held"}]))
        wait_for(lambda: daemon.get("status")["nready"] == 4)
    lines = [re.fullmatch(r"(cnt_\w+)\t\d+\.\d{9}\t(\d+)", line).groups()
             for line in activity.read_text().splitlines()]
    assert lines[:2] + lines[-2:] == [("cnt_submitted", "3"), ("cnt_ready", "3"),
                                      ("cnt_submitted", "5"), ("cnt_ready", "4")]
    dumped = [line.split(", ") for line in run_tool("pj_dump", trace).splitlines()]
    assert {(row[1], row[2], float(row[-1])) for row in dumped if row[0] == "Variable"} == {
        ("scheduler", "Number of Submitted Uncompleted Tasks", 3),
        ("scheduler", "Number of Submitted Uncompleted Tasks", 5),
        ("scheduler", "Number of Ready Tasks", 3), ("scheduler", "Number of Ready Tasks", 4)}


def test_a_second_daemon_leaves_the_first_ones_trace_alone(tmp_path):
    trace = tmp_path / "trace"
    with Daemon(*EXAMPLE, "--trace", trace) as daemon:
        before = trace.read_text()
        assert "port with --listen" in rejection("serve", *EXAMPLE, "--trace", trace,
                                                 "--listen", "%s:%d" % daemon.address)
        assert trace.read_text() == before != ""


def test_prometheus_accepts_the_metrics_whatever_the_partitions_are_called(write):
    names = ["plain", 'a"b', "a\\b", "a\nb", "a%0Ab", "é", "x} 1"]
    jobs = write("q.jsonl", job_lines({"id": str(n), "partition": name}
                                      for n, name in enumerate(names)))
    with Daemon("--jobs", jobs, *XFACTOR) as daemon:
        assert sum(name.startswith("partition_nready") for name in metrics(daemon)) == len(names)
        run_tool("promtool", "check", "metrics", stdin=daemon.request("/metrics").text)


def test_status_waits_for_something_newer():
    with Daemon(*EXAMPLE) as daemon, dial(daemon, LONG_POLL) as waiting:
        def has_reply():
            daemon.wait_until_read()
            return bool(select.select([waiting], [], [], 0)[0])

        assert daemon.get("status?after=1&wait=0")["revision"] == 1
        assert daemon.get("status?after=77")["revision"] == 1
        assert daemon.get("status?after=1&wait=1s")["revision"] == 1
        assert not has_reply()
        daemon.reload()
        assert has_reply()
        reply = http.client.HTTPResponse(waiting)
        reply.begin()
        assert json.load(reply)["generation"] == 2


def test_sigterm_does_not_wait_for_clients():
    with Daemon(*EXAMPLE) as daemon:
        clients = [dial(daemon, LONG_POLL) for _ in range(20)]
        clients.append(dial(daemon, b"GET /"))
        daemon.wait_until_read()
        daemon.process.terminate()
        assert daemon.process.wait(TIMEOUT) == 0
        for client in clients:
            assert status_on(client) in (503, None)
            client.close()


def test_systemd_is_told_of_each_state(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(TIMEOUT)
        with Daemon(*EXAMPLE, env={"NOTIFY_SOCKET": manager.getsockname()}) as daemon:
            assert manager.recv(99) == b"READY=1"
            daemon.reload()
        assert [manager.recv(99) for _ in range(3)] == [b"RELOADING=1", b"READY=1", b"STOPPING=1"]
