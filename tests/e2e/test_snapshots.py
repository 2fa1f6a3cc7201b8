"""Real queues: Slurm's own priorities and order, and the output of each release of squeue."""

import gzip
import json
import shutil

import pytest

from program import SITES, SNAPSHOTS, UNIVERSITY, XFACTOR, rejection, run, run_csv, run_json

EXACT = [directory for directory in SNAPSHOTS if (directory / "order.txt").exists()]
# What `slurm verify` says of each. A job that lists two QOS has rows for the lesser one too.
CAPTURED = {SITES / "24.11": "41 of sprio's 46 rows agree; 5 cannot be compared\n",
            SITES / "26.05": "30 of sprio's 31 rows agree; 1 cannot be compared\n"}
FIXED_IN_SEVERAL = "-2147483648"  # What sprio prints as the site factor of such a job.


def each(directories):
    return pytest.mark.parametrize("directory", directories, ids=lambda path: path.name)


def cells(text):
    return [line.split("|") for line in text.splitlines()[1:]]


@each(EXACT)
def test_every_row_of_sprio_is_reproduced(directory):
    result = run("rank", "--slurm-dir", directory, "--format", "sprio")
    assert result.stdout == (directory / "sprio.txt").read_text()
    assert result.stderr == ""


@each(EXACT)
def test_the_order_is_the_backfill_schedulers(directory):
    tried = [tuple(row) for row in cells((directory / "order.txt").read_text())]
    ranked = [(row["id"], row["partition"]) for row in run_csv("rank", "--slurm-dir", directory)]
    assert len(tried) > 50
    # Backfill skips some array tasks, and so they have no line.
    assert [row for row in ranked if row in tried] == tried


@each([directory for directory in SNAPSHOTS if directory not in (*EXACT, *CAPTURED)])
def test_on_awkward_clusters_only_announced_estimates_differ(directory):
    result = run("rank", "--slurm-dir", directory, "--format", "sprio")
    ours = {tuple(row[:2]): row for row in cells(result.stdout)}
    theirs = {tuple(row[:2]): row for row in cells((directory / "sprio.txt").read_text())}
    assert ours.keys() == theirs.keys()
    estimated = 0
    for key, row in theirs.items():
        if row[4] == FIXED_IN_SEVERAL:
            assert ours[key][3] == "4321"
        elif ours[key] != row:
            assert ours[key][4:8] + ours[key][9:] == row[4:8] + row[9:]
            assert ours[key][8] != row[8] and "job size is an estimate" in result.stderr
            estimated += 1
    assert estimated <= len(theirs) / 20


@each(CAPTURED)
def test_a_capture_of_a_newer_release_agrees_from_either_listing(directory, tmp_path):
    as_json = shutil.copytree(directory, tmp_path / "json",
                              ignore=shutil.ignore_patterns("squeue.txt.gz"))
    queues = []
    for listing in (directory, as_json):
        assert run("slurm", "verify", "--slurm-dir", listing).stdout == CAPTURED[directory]
        rows = run_json("rank", "--slurm-dir", listing)["jobs"]
        queues.append([{**row, "reason": None} for row in rows])  # Only the fields spell one out.
    assert queues[0] == queues[1]
    jobs = {row["name"].split()[0]: row for row in queues[0]}
    assert [jobs[f"--qos={asked}"]["qos"] for asked in ("LOW", "low,high")] == ["low", "high"]


@each(EXACT)
def test_priorities_are_computed_and_not_copied(directory, tmp_path):
    copy = shutil.copytree(directory, tmp_path / "copy")
    original = (directory / "sprio.txt").read_text()
    lines = original.splitlines()[:1]
    for row in cells(original):
        if any(cell != "0" for cell in row[5:11]):  # All zeros mark a fixed priority.
            row[3], row[5:11] = "7", ["1"] * 6
        lines.append("|".join(row))
    (copy / "sprio.txt").write_text("\n".join(lines) + "\n")
    assert run("rank", "--slurm-dir", copy, "--format", "sprio").stdout == original


def test_xfactor_is_added_to_slurms_priority_by_a_kernel():
    alone = {(job["id"], job["partition"]): job for job in run_json("rank", *UNIVERSITY)["jobs"]}
    ranking = run_json("rank", *UNIVERSITY, *XFACTOR)
    assert [factor["mode"] for factor in ranking["pass"]["site_factors"]] == ["native"]
    summed = [job for job in ranking["jobs"] if job["rank"] and not job["fixed_priority"]
              and alone[job["id"], job["partition"]]["priority"] > 1]
    assert sum(job["site_factors"]["xfactor"] > 0 for job in summed) > 100
    for job in summed:
        before = alone[job["id"], job["partition"]]["priority"]
        assert job["priority"] == before + job["site_factors"]["xfactor"]


def test_a_key_of_the_configuration_overrides_slurms(write):
    config = write("site.yaml", "priority: {weights: {qos: 0}}\n")
    jobs = run_json("rank", *UNIVERSITY, "-c", config)["jobs"]
    assert not any(job["factors"]["qos"] for job in jobs)
    assert any(job["factors"]["fairshare"] for job in jobs)


@pytest.mark.parametrize("name", ["now", "config.txt", "partitions.txt", "sshare.txt", "sprio.txt"])
def test_a_missing_file_is_named(name, tmp_path):
    copy = shutil.copytree(SITES / "university", tmp_path / "copy")
    (copy / name).unlink()
    assert f"{copy}/{name}" in rejection("rank", "--slurm-dir", copy)


def assert_ranks_each_pending_job(path, reply):
    pending = {str(job["job_id"]) for job in reply["jobs"] if "PENDING" in job["job_state"]}
    jobs = run_json("rank", "--jobs", path, *XFACTOR)["jobs"]
    assert {job["id"] for job in jobs} == pending, path
    ready = [job["priority"] for job in jobs if job["rank"]]
    assert ready == sorted(ready, reverse=True), path
    return len(pending)


@each(SNAPSHOTS)
def test_a_snapshots_squeue_ranks_as_a_job_file(directory):
    path = directory / "squeue.json.gz"
    assert assert_ranks_each_pending_job(path, json.loads(gzip.decompress(path.read_bytes())))


def test_squeue_of_every_release_ranks(test_data):
    paths = sorted(test_data.glob("squeue-json/*/jobs.json"))
    assert sum(assert_ranks_each_pending_job(path, json.loads(path.read_bytes())) for path in paths)
