"""Runs `moonrank serve` on a free loopback port, and talks to it."""

import http.client
import json
import signal
import socket
import subprocess
import tempfile
from collections import namedtuple
from urllib.parse import urlsplit

from program import PROGRAM, TIMEOUT, environment
from waiting import wait_for, wait_until_idle

Reply = namedtuple("Reply", "status headers text")


class Daemon:
    """As a context manager it ends the process with SIGTERM, and wants status 0."""

    def __init__(self, *arguments, env=None, listen="127.0.0.1:0", runner=(), program=PROGRAM,
                 **popen):
        self.log_file = tempfile.NamedTemporaryFile("a+", encoding="utf-8")
        address = ("--listen", listen) if listen else ()
        self.process = subprocess.Popen(
            [str(word) for word in (*runner, program, "serve", *arguments, *address)],
            encoding="utf-8", env=environment(**env or {}), stdout=subprocess.PIPE,
            stderr=self.log_file, **popen)
        self.proc_directory = f"/proc/{self.process.pid}"
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith(("http://", "unix:")), self.log()
        parts = urlsplit(self.url)
        self.address = (parts.hostname, parts.port)
        self.socket_path = parts.path if parts.scheme == "unix" else None
        self.prefix = "" if self.socket_path else parts.path.rstrip("/")
        if "--slurm-dir" in arguments:
            # This route waits for the first forecast, whose arrival changes other replies.
            self.request("/api/v1/plan")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.process.kill()
        status, log = self.stop(), self.log()
        self.log_file.close()
        assert failure or status == 0, log

    def stop(self):
        """Returns the exit status."""
        self.process.terminate()
        status = self.process.wait(TIMEOUT)
        self.process.stdout.close()
        return status

    def log(self):
        with open(self.log_file.name, encoding="utf-8") as file:
            return file.read()

    def wait_until_idle(self):
        wait_until_idle(self.proc_directory)

    def wait_until_read(self):
        """Waits until the daemon has read what has been sent, and has done what it can with it."""
        wait_for(lambda: not self.unread_bytes())
        self.wait_until_idle()

    def unread_bytes(self):
        """Counts the bytes in the daemon's sockets, and the connections yet to be accepted."""
        with open(f"{self.proc_directory}/net/tcp", encoding="ascii") as table:
            sockets = [line.split() for line in table]
        return sum(int(words[4].split(":")[1], 16) for words in sockets
                   if words[1].endswith(f":{self.address[1]:04X}"))

    def connect(self):
        if not self.socket_path:
            return http.client.HTTPConnection(*self.address, timeout=TIMEOUT)
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(TIMEOUT)
        connection.sock.connect(self.socket_path)
        return connection

    def request(self, path, method="GET", body=None, headers=None):
        connection = self.connect()
        try:
            connection.request(method, self.prefix + path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def get(self, route, status=200, headers=None):
        """The JSON of a route under /api/v1/."""
        reply = self.request("/api/v1/" + route, headers=headers)
        assert reply.status == status, reply.text
        return json.loads(reply.text)

    def reload(self):
        """Sends SIGHUP, and returns the status once the reload has been taken or rejected."""
        def attempts():
            lines = self.request("/metrics").text.splitlines()
            return sum(float(line.split()[1]) for line in lines if line.split()[0] in (
                "moonrank_generation", "moonrank_failed_reloads_total"))

        before = attempts()
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: attempts() > before)
        return self.get("status")
