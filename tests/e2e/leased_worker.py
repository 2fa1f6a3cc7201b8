"""A worker for the test that kills workers: leased_worker.py DIRECTORY TOKEN.

It works under leases for ever, and logs each span of time in which it may believe that it holds a
job: from a reply until one lease after it sent the request.
"""

import http.client
import json
import sys
import time
from contextlib import closing
from pathlib import Path

LEASE, HEARTBEATS, WORK_SECONDS = 1, 2, 0.01
DIRECTORY, TOKEN = Path(sys.argv[1]), sys.argv[2]


def send(method, route, body):
    """Returns the job, or None if there is none, it is lost, or the daemon is down."""
    sent = time.time()
    try:
        address = json.loads((DIRECTORY / "address").read_text())
        with closing(http.client.HTTPConnection(*address)) as connection:
            connection.request(method, "/api/v1/" + route, json.dumps(body),
                               {"Authorization": f"Bearer {TOKEN}"})
            reply = connection.getresponse()
            job = json.load(reply) if reply.status == 200 else None
    except (OSError, http.client.HTTPException):
        return None
    if job and job["state"] == "running":
        with open(DIRECTORY / "log", "a", encoding="ascii") as log:
            log.write(json.dumps([job["id"], job["run"], time.time(), sent + LEASE]) + "\n")
    return job


def work():
    job = send("POST", "take", {"lease": LEASE, "wait": "1m"})
    for action in ["heartbeat"] * HEARTBEATS + ["finish"]:
        time.sleep(WORK_SECONDS)
        if not job:
            return
        job = send("PATCH", "jobs/" + job["id"], {"action": action, "run": job["run"]})


if __name__ == "__main__":
    while True:
        work()
