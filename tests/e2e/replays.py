"""Job logs for tests, and what a replay makes of them."""

import csv

from program import ROOT, run

SAMPLE = ROOT / "examples" / "sample.swf"
FIRST_COME = ("-c", ROOT / "conf" / "first-come.yaml")


def swf_line(number, submit, run_time, cpus, limit, wait=-1, allocated=None, user=1, group=1):
    fields = [number, submit, wait, run_time, cpus if allocated is None else allocated, -1, -1,
              cpus, limit, -1, 1, user, group, -1, -1, -1, -1, -1]
    return " ".join(map(str, fields)) + "\n"


def replayed_jobs(directory, *arguments, **options):
    """The lines of --jobs-csv, with numbers as numbers."""
    path = directory / "replayed.csv"
    run("replay", *arguments, "--jobs-csv", path, **options)
    texts = ("id", "user", "account", "qos", "partition", "name")
    with path.open(newline="", encoding="utf-8") as file:
        return [{key: value if key in texts or not value else int(value)
                 for key, value in row.items()} for row in csv.DictReader(file, strict=True)]


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]
