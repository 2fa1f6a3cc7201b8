"""Compares forecasts with what a real Slurm then did, in the recordings."""

import csv
import gzip
import json
import os
from collections import namedtuple
from pathlib import Path
from statistics import mean

from program import run_json

Case = namedtuple("Case", "record answer real_start")
Accuracy = namedtuple("Accuracy", "forecasts estimates error coverage")


def recordings():
    logs = Path(os.environ["MOONRANK_TEST_RECORDINGS"]).glob("*/sacct.txt.gz")
    return sorted(log.parent for log in logs)


def waiting_jobs(recording, moments=slice(None)):
    """Yields a case for each job that waits in those moments. An array has no real start."""
    with gzip.open(recording / "sacct.txt.gz", "rt") as log:
        runs = [row for row in csv.DictReader(log, delimiter="|") if row["Start"].isdigit()]
    for moment in sorted((recording / "moments").iterdir())[moments]:
        reply = run_json("when", "--slurm-dir", moment)
        answers = {answer["id"]: answer for answer in reply["jobs"]}
        for record in json.loads(gzip.decompress((moment / "squeue.json.gz").read_bytes()))["jobs"]:
            starts = [int(row["Start"]) for row in runs if row["JobIDRaw"] == str(record["job_id"])]
            real = min((start for start in starts if start >= reply["now"]), default=None)
            if record["job_state"] == "PENDING":
                yield Case(record, answers[str(record["job_id"])],
                           not record["array_job_id"] and real)


def accuracy(cases):
    """The error is a share of that of Slurm's estimate, over the jobs that have one."""
    started = [(case.answer["start"], case.answer["slurm_start"], case.real_start)
               for case in cases if case.real_start]
    estimated = [(ours["expected"], slurm, real) for ours, slurm, real in started if slurm]
    error = (sum(abs(ours - real) for ours, _, real in estimated)
             / sum(abs(slurm - real) for _, slurm, real in estimated))
    coverage = mean(ours["early"] <= real <= ours["late"] for ours, _, real in started)
    return Accuracy(len(started), len(estimated), error, coverage)
