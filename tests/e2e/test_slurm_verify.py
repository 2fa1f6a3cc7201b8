"""`slurm verify` on snapshots, as they are and with a column of sprio's changed."""

import gzip
import json
import shutil

import pytest

from program import SITES, run, run_json

COLUMNS = {"priority": 3, "age": 5, "assoc": 6, "fairshare": 7, "job_size": 8, "partition": 9,
           "qos": 10, "nice": 11}


def changed_copy(tmp_path, *names, by):
    """The university, with those columns of one row raised. Returns it and that row's job."""
    directory = shutil.copytree(SITES / "university", tmp_path / "copy")
    rows = [line.split("|") for line in (directory / "sprio.txt").read_text().splitlines()]
    row = next(row for row in rows[1:] if int(row[COLUMNS["age"]]))
    for name in names:
        row[COLUMNS[name]] = str(int(row[COLUMNS[name]]) + by)
    (directory / "sprio.txt").write_text("".join("|".join(row) + "\n" for row in rows))
    return directory, row[0]


@pytest.mark.parametrize("site, rows", [("university", 161), ("classic", 125),
                                        ("unnormalized", 120)])
def test_an_exact_site_agrees(site, rows):
    result = run("slurm", "verify", "--slurm-dir", SITES / site)
    assert result.stdout == f"{rows} of sprio's {rows} rows agree\n"


@pytest.mark.parametrize("factor", list(COLUMNS)[1:])
def test_the_factor_behind_a_difference_is_named(tmp_path, factor):
    directory, job = changed_copy(tmp_path, "priority", factor, by=50)
    report = run_json("slurm", "verify", "--slurm-dir", directory, status=1)
    (difference,) = report["differences"]
    assert (difference["id"], list(difference["factors"]), report["ok"]) == (job, [factor], False)


def test_a_sum_that_is_off_is_a_difference(tmp_path):
    directory, job = changed_copy(tmp_path, "priority", by=-1)
    text = run("slurm", "verify", "--slurm-dir", directory, status=1).stdout
    assert text.startswith(f"job {job} in ") and "the factors agree" in text


def test_the_printed_job_size_replaces_a_wrong_prediction(tmp_path):
    directory = shutil.copytree(SITES / "inexact", tmp_path / "copy")
    report = run_json("slurm", "verify", "--slurm-dir", directory, status=1)
    assert {row["id"]: list(row["factors"]) for row in report["differences"]} == {
        "143": ["job_size"], "148": ["job_size"]}
    (directory / "sprio-normalized.txt").write_text("JOBID|JOBSIZE\n143|0.5258065\n148|0.9399194\n")
    result = run("slurm", "verify", "--slurm-dir", directory)
    assert "job 143 and 1 more: job size is taken from sprio" in result.stderr


@pytest.mark.parametrize("asked", ["HIGH", "normal,high", "High,normal"])
def test_a_qos_as_it_was_asked_for_counts_as_the_highest(tmp_path, asked):
    directory = shutil.copytree(SITES / "university", tmp_path / "copy")
    queue = json.loads(gzip.decompress((directory / "squeue.json.gz").read_bytes()))
    rows = [line.split("|") for line in (directory / "sprio.txt").read_text().splitlines()]
    high = {str(job["job_id"]): job for job in queue["jobs"] if job["qos"] == "high"}
    row = next(row for row in rows if row[0] in high and int(row[COLUMNS["qos"]]))
    high[row[0]]["qos"] = asked
    (directory / "squeue.json.gz").write_bytes(gzip.compress(json.dumps(queue).encode()))
    if "," in asked:
        row[COLUMNS["qos"]] = "5455"  # That of normal.
        with open(directory / "sprio.txt", "a") as listing:
            listing.write("|".join(row) + "\n")
    assert run("slurm", "verify", "--slurm-dir", directory).stdout.startswith("161 of sprio's ")


def test_a_bare_group_lists_its_commands():
    assert "verify" in run("slurm", "--help").stdout
    assert "capture" in run("slurm", status=2).stderr
    assert "did you mean 'slurm verify'" in run("slurm", "verfy", status=2).stderr
    assert "did you mean 'slurm verify'" in run("verify", status=2).stderr
