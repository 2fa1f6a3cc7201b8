"""Records a made-up past with a real daemon, for the tests of history."""

import sqlite3
from contextlib import closing

from daemon import Daemon
from served import NOW, job_lines, replace
from waiting import wait_for_value

HOUR, DAY = 3600, 86400
CONFIG = """
priority: {max_age: 10d, weights: {age: 2400}}
partitions: [{name: cpu}, {name: gpu}]
"""


def job(name, manual=0, **fields):
    """It gains 10 points an hour."""
    return {"id": name, "user": f"{name}-owner", "name": f"{name}-name", "partition": "cpu",
            "submit": NOW, "time_limit": "1h", "manual": manual, **fields}


def running(waiting, start):
    return {**waiting, "state": "running", "start": start}


def query(path, sql):
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


class Recorded(Daemon):
    """A daemon that keeps history, of a job file, at a time that stands still."""

    def __init__(self, directory, now, jobs, config="", **options):
        self.jobs, self.file = directory / "jobs.jsonl", directory / "history.db"
        self.jobs.write_text(job_lines(jobs))
        (directory / "site.yaml").write_text(CONFIG + config)
        self.source = ("--jobs", self.jobs, "-c", directory / "site.yaml", "--now", now)
        super().__init__(*self.source, "--history", self.file, **options)
        self.wait_until_idle()

    def change(self, jobs):
        """Replaces the job file, and waits until the daemon has done all that follows."""
        states = {each["id"]: each.get("state") for each in jobs}
        replace(self.jobs, job_lines(jobs))
        wait_for_value(self.counts, (len(jobs), list(states.values()).count("running")))
        self.wait_until_idle()

    def counts(self):
        status = self.get("status")
        return status["nsubmitted"], status["nrunning"]


def record(directory, now, jobs, config=""):
    with Recorded(directory, now, jobs, config):
        return directory / "history.db"
