"""What the tests of `moonrank serve` share."""

import json
import os
import socket
from pathlib import Path

from program import TIMEOUT, run_json

NOW = 1_700_000_000


def job_lines(jobs):
    return "".join(json.dumps({"submit": NOW - 600, **job}) + "\n" for job in jobs)


def numbered_jobs(count, **fields):
    return job_lines({"id": str(n), "cpus": n, **fields} for n in range(1, count + 1))


def replace(path, text):
    """Saves a file as careful programs do, so that no reader sees half of it."""
    temporary = path.with_suffix(".draft")
    temporary.write_text(text)
    os.replace(temporary, path)


def without_timings(ranking):
    factors = [{**factor, "cpu_seconds": 0} for factor in ranking["pass"]["site_factors"]]
    return {**ranking, "pass": factors}


def agrees_with_rank(daemon, *arguments):
    return (without_timings(daemon.get("jobs?limit=5000")) ==
            without_timings(run_json("rank", *arguments)))


def metrics(daemon):
    lines = daemon.request("/metrics").text.splitlines()
    pairs = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
    return {name.removeprefix("moonrank_"): float(value) for name, value in pairs}


def proc_status_field(path, name):
    """A number from a `status` file of /proc."""
    return int(Path(path).read_text().split(f"\n{name}:")[1].split()[0])


def free_port():
    """Returns a loopback port for a server that cannot pick one itself."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def dial(daemon, sent=b""):
    connection = socket.create_connection(daemon.address, TIMEOUT)
    connection.sendall(sent)
    return connection


def raw_get(path):
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def status_on(connection):
    """That of the reply, or None if the connection is closed without one."""
    try:
        head = connection.recv(12, socket.MSG_WAITALL)
    except ConnectionError:
        return None
    return int(head[9:]) if head else None
