"""Runs `moonrank serve --feed` on a directory of its own, and talks to it."""

import json
import sqlite3
from contextlib import closing
from urllib.parse import quote, urlencode

from daemon import Daemon
from served import dial

TOKEN = "open-sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
CONFIG = """
priority: {decay_half_life: 0, weights: {fairshare: 1000}}
partitions:
  - {name: cpu, max_time: 1h}
  - {name: gpu, max_time: 1d, billing_weights: CPU=10}
accounts:
  - {name: lab, users: [{name: amara}, {name: boris}]}
"""
LONGEST_WAIT = "10m"  # Longer than TIMEOUT, so a take that is never woken fails its test.
AMARA = {"user": "amara", "account": "lab"}
BORIS = {"user": "boris", "account": "lab"}


def feed_arguments(directory, config=CONFIG, state="state.db"):
    (directory / "token").write_text(TOKEN + "\n")
    (directory / "c.yaml").write_text(config)
    return ("--feed", directory / state, "--token-file", directory / "token",
            "-c", directory / "c.yaml")


def query_file(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def raw_request(method, route, *headers, body=""):
    head = (f"{method} /api/v1/{route} HTTP/1.1", "Host: localhost", *headers)
    return ("\r\n".join(head) + "\r\n\r\n" + body).encode()


def signed(method, route, body=""):
    return raw_request(method, route, f"Authorization: Bearer {TOKEN}", "Connection: close",
                       f"Content-Length: {len(body)}", body=body)


def reply_on(connection):
    """The JSON that comes before the connection closes, or None for an empty body."""
    with connection, connection.makefile("rb") as stream:
        return json.loads(stream.read().split(b"\r\n\r\n", 1)[1] or "null")


class Feed(Daemon):
    """With `now`, its clock stands still at that time."""

    def __init__(self, directory, config=CONFIG, now=None, **options):
        self.state = directory / "state.db"
        clock = ("--now", now) if now else ()
        super().__init__(*feed_arguments(directory, config), *clock, **options)

    def send(self, method, route, body=None, headers=None):
        text = body if body is None or isinstance(body, bytes) else json.dumps(body)
        return self.request("/api/v1/" + route, method, text, {**BEARER, **(headers or {})})

    def call(self, method, route, body=None, status=200, headers=None):
        reply = self.send(method, route, body, headers)
        assert reply.status == status, reply.text
        return json.loads(reply.text or "null")

    def submit(self, *jobs, status=200):
        return self.call("POST", "jobs", jobs, status)

    def change(self, job_id, status=200, **fields):
        return self.call("PATCH", "jobs/" + quote(job_id, safe=""), fields, status)

    def take(self, **terms):
        """The job, or None."""
        reply = self.send("POST", "take?" + urlencode(terms))
        assert reply.status in (200, 204), reply.text
        return json.loads(reply.text or "null")

    def drain(self, **terms):
        return [job["id"] for job in iter(lambda: self.take(**terms), None)]

    def running(self):
        return {job["id"]: job for job in self.call("GET", "running?limit=5000")["jobs"]}

    def waiter(self, query=""):
        """Returns the connection of a take that has found nothing, and waits for a job."""
        connection = dial(self, signed("POST", f"take?wait={LONGEST_WAIT}&{query}".rstrip("&")))
        self.wait_until_read()
        return connection

    def rows(self):
        """The pending rows after a fresh pass."""
        self.reload()
        return self.get("jobs?limit=5000")["jobs"]

    def usage(self):
        """As last saved, by user."""
        return dict(query_file(self.state, "SELECT user, usage FROM usage WHERE user != ''"))

    def crash(self):
        self.process.kill()
        self.stop()
        self.log_file.close()
