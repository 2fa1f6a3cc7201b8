"""What a restart keeps, after a clean stop and after kill -9."""

import http.client
import itertools
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from feed import AMARA, CONFIG, Feed, query_file
from program import SANITIZED, TIMEOUT
from served import NOW

PENDING = ("ready", "blocked", "held")
ALLOWED_IN = {"hold": PENDING, "release": PENDING, "block": PENDING, "requeue": ("running",),
              "finish": ("running", "finished"), "cancel": (*PENDING, "running", "cancelled")}
RATES = {"cpu": 1, "gpu": 10}


class Model:
    """The queue as the manual describes it, with `manual` as the only factor."""

    def __init__(self):
        self.now, self.jobs, self.usage = NOW, {}, {"amara": 0, "boris": 0}

    def having(self, *states):
        return [job for job in self.jobs.values() if job["state"] in states]

    def order(self):
        return sorted(self.having("ready"), key=lambda job: (-job["manual"], job["submit"]))

    def wait(self, seconds):
        self.now += seconds
        for job in self.having("running"):
            self.usage[job["user"]] += seconds * job["cpus"] * RATES[job["partitions"]]

    def take(self, partition, cpus):
        for job in self.order():
            if job["partitions"] == partition and job["cpus"] <= cpus:
                job["state"] = "running"
                return job["id"]
        return None

    @staticmethod
    def act(job, action):
        was = job["state"]
        if action in ("hold", "block"):
            job["is_blocked"] = job.get("is_blocked") or action == "block" or was == "blocked"
            job["state"] = "held" if action == "hold" or was == "held" else "blocked"
        elif action == "release":
            job["is_blocked"] = was == "held" and job.get("is_blocked")
            job["state"] = "blocked" if job["is_blocked"] else "ready"
        else:
            job["state"] = {"requeue": "ready", "finish": "finished", "cancel": "cancelled"}[action]


def step(feed, model, rng):
    kind = rng.random()
    if kind < 0.2 or not model.jobs:
        job = {"id": str(len(model.jobs)), "submit": NOW - 9999 + len(model.jobs), "account": "lab",
               "user": rng.choice(list(model.usage)), "partitions": rng.choice(list(RATES)),
               "cpus": rng.randint(1, 4), "manual": rng.randint(2, 6),
               "state": rng.choice(("ready", "ready", *PENDING, "running"))}
        model.jobs[job["id"]] = job
        feed.submit(job)
    elif kind < 0.35:
        terms = {"partition": rng.choice(list(RATES)), "cpus": rng.randint(1, 4)}
        assert (feed.take(**terms) or {}).get("id") == model.take(**terms)
    else:
        job, action = rng.choice(list(model.jobs.values())[-15:]), rng.choice(list(ALLOWED_IN))
        fields = rng.choice(({}, {"manual": rng.randint(2, 6)}, {"cpus": rng.randint(1, 4)},
                             {"user": rng.choice(list(model.usage))}))
        if job["state"] == "running" and kind < 0.6:
            feed.change(job["id"], **fields)
            job.update(fields)
        elif job["state"] in ALLOWED_IN[action]:
            job.update(fields)
            model.act(job, action)
            assert feed.change(job["id"], action=action, **fields)["state"] == job["state"]
        else:
            feed.change(job["id"], 409, action=action, **fields)


def check(feed, model):
    rows = feed.rows()
    assert [row["id"] for row in rows if row["rank"]] == [job["id"] for job in model.order()]
    assert ({row["id"]: (row["state"], row["cpus"], row["user"]) for row in rows} ==
            {job["id"]: (job["state"], job["cpus"], job["user"]) for job in model.having(*PENDING)})
    assert set(feed.running()) == {job["id"] for job in model.having("running")}
    assert feed.usage() == model.usage
    return rows


@pytest.mark.parametrize("seed", range(3))
def test_seeded_operations_agree_with_a_model_across_restarts(tmp_path, seed):
    rng, model = random.Random(seed), Model()
    config = CONFIG.replace("fairshare: 1000", "fairshare: 0")
    for _ in range(6):
        with Feed(tmp_path, config, model.now) as feed:
            check(feed, model)
            for _ in range(60):
                step(feed, model, rng)
            rows = check(feed, model)
        with Feed(tmp_path, config, model.now) as feed:
            assert feed.rows() == rows
        model.wait(rng.randint(1, 500))


class Client:
    """Repeats a request whose reply was lost, and no other."""

    def __init__(self, script):
        self.script, self.request = script, next(script)

    def run(self, feed, replies):
        try:
            while True:
                reply = feed.send(*self.request)
                if not reply.headers["Content-Length"] and reply.status != 204:
                    return  # The headers were cut short.
                assert reply.status in (200, 204), reply.text
                self.request = self.script.send(reply.text)
                replies.release()
        except (OSError, http.client.HTTPException):
            pass


def submitter(acknowledged):
    for batch in itertools.count():
        ids = [f"{batch}.{n}" for n in range(3)]
        yield "POST", "jobs", [{"id": name, **AMARA} for name in ids]
        acknowledged.extend(ids)


def worker(name, taken, finished):
    for attempt in itertools.count():
        if text := (yield "POST", "take", {"key": f"{name}-{attempt}"}):
            job = json.loads(text)
            taken.append(job["id"])
            yield "PATCH", "jobs/" + job["id"], {"action": "finish", "run": job["run"]}
            finished.append(job["id"])


def test_kill_9_loses_nothing_and_hands_out_no_job_twice(tmp_path):
    rng, rounds = random.Random(1), 50 if SANITIZED else 200
    acknowledged, taken, finished = [], [], []
    clients = [Client(submitter(acknowledged)), *(Client(worker(n, taken, finished)) for n in "ab")]
    with ThreadPoolExecutor(len(clients)) as pool:
        for second in range(rounds):
            feed = Feed(tmp_path, now=NOW + second)
            replies = threading.Semaphore(0)
            runs = [pool.submit(client.run, feed, replies) for client in clients]
            # The kill then finds the next requests at some point of their course.
            has_replied = all(replies.acquire(timeout=TIMEOUT) for _ in range(rng.randrange(20)))
            feed.crash()
            for run in runs:
                run.result()
            assert has_replied
    with Feed(tmp_path, now=NOW + rounds) as feed:
        states = dict(query_file(feed.state, "SELECT id, state FROM jobs"))
        assert finished and len(set(taken)) == len(taken)
        assert set(acknowledged) <= set(states) and len(states) - len(acknowledged) in (0, 3)
        assert {states[name] for name in finished} == {"finished"}
        assert len(feed.running()) <= 2
        assert {name for name in states if states[name] == "finished"} <= set(taken)
        [(seconds,)] = query_file(
            feed.state, f"SELECT sum(ifnull(ended, {NOW + rounds}) - start) FROM jobs")
        assert feed.usage()["amara"] == seconds > 0
        assert query_file(feed.state, "PRAGMA integrity_check") == [("ok",)]
