"""The jobs, policies and helpers that the tests of the page share."""

import csv
import io

from program import EXAMPLE_NOW as NOW
from waiting import wait_for

HOUR = 3600
IDS = ".queue .job b"
PRIORITIES = ".queue td.priority"

# Under the policy that the fixture `site` starts with, they have 2,000 and 1,000 points.
SLOW = {"id": "slow", "user": "ana", "submit": NOW - 20 * HOUR, "time_limit": "10h"}
QUICK = {"id": "quick", "user": "ben", "submit": NOW - HOUR, "time_limit": "1h"}


def policy(score="job.wait / job.time_limit", description="Mine."):
    return f'return {{ description = "{description}", score = function(job) return {score} end }}\n'


def jobs_csv(jobs):
    text = io.StringIO()
    writer = csv.DictWriter(text, sorted({"id", "submit"}.union(*jobs)))
    writer.writeheader()
    writer.writerows(jobs)
    return text.getvalue()


def table(page, title):
    return page.run("return [...document.querySelectorAll(arguments[0])]"
                    ".map((row) => [...row.cells].map((cell) => cell.innerText))",
                    f"[aria-label='{title}'] :is(tbody, tfoot) tr")


def open_job(page, daemon, query):
    """Opens a job's view, and waits for the suggestions, which come later than the rest."""
    page.open(f"{daemon.url}?job={query}")
    wait_for(lambda: not page.texts(".trying"))


def shown_time(page, time):
    """Returns a start that is over an hour away as the page rounds it, in the browser's zone."""
    return page.run("return new Date(arguments[0] * 1000).toTimeString().slice(0, 5)",
                    (time + 150) // 300 * 300)
