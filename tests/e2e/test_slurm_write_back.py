"""`serve --slurm --write-back` and `slurm clear`, against a real controller."""

import json
import os
import shutil
import signal
import time

import pytest

from lab import Lab
from program import run, run_json
from waiting import wait_for
from writer import configure, writing

# Points by time limit, so that the right value does not depend on the clock.
BY_LIMIT = "%d // (job.time_limit // 60)"
SCONTROL = shutil.which("scontrol")


@pytest.fixture(scope="module")
def cluster():
    with Lab("--light") as started:
        yield started


@pytest.fixture
def lab(cluster):
    """With no jobs and no state file."""
    yield cluster
    cluster.run("sh", "-c", "squeue -h -o %F | xargs -r scancel")
    (cluster.state / "moonrank.state").unlink(missing_ok=True)


def set_site(lab, job, value):
    lab.run("scontrol", "update", f"JobId={job}", f"SiteFactor={value}")


def spy_on_scontrol(lab):
    """Returns a start for PATH, and the file that gets each run of scontrol and its input."""
    directory, record = lab.scratch / "spy", lab.scratch / "scontrol.log"
    directory.mkdir(exist_ok=True)
    record.write_text("")
    (directory / "scontrol").write_text(
        f'#!/bin/sh\n[ $# = 0 ] || exec {SCONTROL} "$@"\necho run >>{record}\n'
        f"tee -a {record} | {SCONTROL}\n")
    (directory / "scontrol").chmod(0o755)
    return f"{directory}:", record


def test_points_go_on_top_of_manual_and_are_never_counted_twice(lab):
    short, long = lab.submit("-t", "10"), lab.submit("-t", "100")
    set_site(lab, long, 7)
    configure(lab, BY_LIMIT % 10000)
    with writing(lab) as writer:
        lab.wait_for_sites({short: 1000, long: 107})
        configure(lab, BY_LIMIT % 20000)
        writer.send(signal.SIGHUP)
        lab.wait_for_sites({short: 2000, long: 207})
        row = writer.get(f"jobs/{long}")["rows"][0]
        assert row["site_factors"] == {"manual": 7, "short": 200}
        writer.end(signal.SIGKILL)

    set_site(lab, short, -50)
    with writing(lab) as writer:
        lab.wait_for_sites({short: 1950, long: 207})
        lab.skip(0)
        writer.wait_for_passes()
        assert lab.sites() == {short: 1950, long: 207}
        set_site(lab, short, 0)
        lab.wait_for_sites({short: 2000, long: 207})

    ranked = lab.moonrank("rank", "--slurm", "-c", lab.scratch / "site.yaml", "--format", "json",
                          user="bob")
    assert {job["id"]: job["site_factors"] for job in json.loads(ranked.stdout)["jobs"]} == {
        short: {"manual": 0, "short": 2000}, long: {"manual": 7, "short": 200}}
    lab.moonrank("slurm", "capture", "saved")
    saved = run_json("rank", "--slurm-dir", lab.scratch / "saved", "-c", lab.scratch / "site.yaml")
    assert sorted(job["factors"]["site"] for job in saved["jobs"]) == [207, 2000]
    plain = lab.moonrank("rank", "--slurm", "--format", "json", user="bob")
    assert {job["id"]: job["factors"]["site"] for job in json.loads(plain.stdout)["jobs"]} == {
        short: 2000, long: 207}
    assert "in force with -c" in plain.stderr and "in force with -c" not in ranked.stderr

    assert "SiteFactor=7" in lab.moonrank("slurm", "clear", "--dry-run").stdout
    assert lab.sites() == {short: 2000, long: 207}
    lab.moonrank("slurm", "clear")
    assert lab.sites() == {short: 0, long: 7}
    assert "nothing to clear" in lab.moonrank("slurm", "clear").stdout


def test_a_held_job_keeps_its_manual_and_is_cleared_too(lab):
    job = lab.submit("-t", "10")
    set_site(lab, job, 5)
    configure(lab, BY_LIMIT % 10000)
    with writing(lab) as writer:
        lab.wait_for_sites({job: 1005})
        lab.run("scontrol", "hold", job)
        writer.wait_for_passes()
        lab.run("scontrol", "release", job)
        writer.wait_for_passes()
        lab.wait_for_sites({job: 1005})  # sprio lists it again only once the scheduler has run.
        lab.run("scontrol", "hold", job)
    lab.moonrank("slurm", "clear")
    lab.run("scontrol", "release", job)
    lab.wait_for_sites({job: 5})


def test_tasks_split_from_an_array_keep_their_own_numbers(lab):
    array = lab.submit("-t", "10", "-a", "1-5")
    configure(lab, BY_LIMIT % 10000)
    with writing(lab) as writer:
        lab.wait_for_sites({array: 1000})
        lab.run("scontrol", "update", f"JobId={array}_2", "TimeLimit=5")
        task = next(job for job in lab.sites() if job != array)
        lab.wait_for_sites({array: 1000, task: 2000})
        # Only the array's own number moves, but writing it reaches the task too.
        configure(lab, "job.time_limit == 300 and 2000 or 400")
        writer.send(signal.SIGHUP)
        lab.wait_for_sites({array: 400, task: 2000})
        writer.wait_for_passes()
        assert lab.sites() == {array: 400, task: 2000}
    lab.moonrank("slurm", "clear")
    assert lab.sites() == {array: 0, task: 0}


def test_one_scontrol_sends_the_most_important_first_and_only_what_moved(lab):
    jobs = {limit: lab.submit("-t", str(limit)) for limit in (40, 10, 50, 20)}
    path, record = spy_on_scontrol(lab)
    band = "slurm: {dead_band: 30, write_rate: 4, timeout: 1h}"
    configure(lab, BY_LIMIT % 10000, band, period="1h")
    with writing(lab, path=path) as writer:
        lab.wait_for_sites({job: 10000 // limit for limit, job in jobs.items()})
        configure(lab, BY_LIMIT % 11000, band, period="1h")
        writer.send(signal.SIGHUP)
        wait_for(lambda: lab.sites()[jobs[20]] == 550)
        wait_for(lambda: "SiteFactor=550" in record.read_text())
    batches = [[(10, 1000), (20, 500), (40, 250), (50, 200)], [(10, 1100), (20, 550)]]
    assert record.read_text() == "".join(
        "run\n" + "".join(f"update JobId={jobs[limit]} SiteFactor={value}\n"
                          for limit, value in writes) for writes in batches)


def test_an_update_that_slurm_puts_off_is_sent_again(lab):
    job = lab.submit("-t", "10")
    path, _ = spy_on_scontrol(lab)
    (lab.scratch / "spy" / "scontrol").write_text(
        f'#!/bin/sh\n[ $# = 0 ] && mkdir {lab.scratch}/once 2>/dev/null ||\n'
        f'exec {SCONTROL} "$@"\ncat >/dev/null\n'
        "echo Job update not available right now, the DB index is being set, "
        "try again in a bit for job 1 >&2\nexit 1\n")
    configure(lab, BY_LIMIT % 10000, period="1h")
    with writing(lab, path=path) as writer:
        lab.wait_for_sites({job: 1000})
        wait_for(lambda: writer.get("status")["warning"] is None)
    (lab.scratch / "once").rmdir()
    lab.run("sh", "-c", f'PATH={path}$PATH exec "$@"', "sh", lab.program, "slurm", "clear")
    assert lab.sites() == {job: 0}


def test_the_rate_limit_holds_writes_back(lab):
    jobs = [lab.submit("-t", "10") for _ in range(4)]
    configure(lab, BY_LIMIT % 10000, "slurm: {write_rate: 1}", period="1h")
    began = time.monotonic()
    with writing(lab):
        lab.wait_for_sites(dict.fromkeys(jobs, 1000))
    assert time.monotonic() - began >= len(jobs) - 1


def test_a_dry_run_prints_and_changes_nothing(lab):
    job = lab.submit("-t", "10")
    configure(lab, BY_LIMIT % 10000)
    with writing(lab, "--dry-run", user="bob") as writer:
        assert writer.daemon.process.stdout.readline() == f"update JobId={job} SiteFactor=1000\n"
    assert lab.sites() == {job: 0}
    assert not (lab.state / "moonrank.state").exists()


def test_a_second_writer_is_rejected(lab):
    config = configure(lab, BY_LIMIT % 10000)
    with writing(lab):
        second = lab.moonrank("serve", "--slurm", "--write-back", "-c", config, "--listen",
                              "127.0.0.1:0", status=1)
        assert "another writer" in second.stderr and "serve --write-back" in second.stderr
        assert "another writer" in lab.moonrank("slurm", "clear", status=1).stderr


def test_a_writer_that_shares_no_lock_is_noticed(lab):
    jobs = [lab.submit("-t", "10") for _ in range(12)]
    configure(lab, BY_LIMIT % 10000, period="1h")
    theirs = {job: 3000 + int(job) for job in jobs}
    with writing(lab) as writer:
        lab.wait_for_sites(dict.fromkeys(jobs, 1000))
        lab.run("scontrol", stdin="".join(f"update JobId={job} SiteFactor={value}\n"
                                          for job, value in theirs.items()))
        writer.send(signal.SIGHUP)
        assert "only one writer" in wait_for(lambda: writer.get("status")["warning"])
    assert lab.sites() == theirs


def test_a_user_who_may_not_write_is_told_so(lab):
    job = lab.submit("-t", "10")
    config = configure(lab, BY_LIMIT % 10000)
    rejected = lab.moonrank("serve", "--slurm", "--write-back", "-c", config, user="bob", status=1)
    assert "slurm.state_dir" in rejected.stderr
    directory = lab.scratch / "bobs"
    directory.mkdir()
    os.chmod(directory, 0o777)
    configure(lab, BY_LIMIT % 10000, f"slurm: {{state_dir: {directory}}}")
    with writing(lab, user="bob") as writer:
        assert "operator" in wait_for(lambda: writer.get("status")["warning"])
    assert lab.sites() == {job: 0}


def test_a_state_file_from_a_newer_release_is_rejected(lab):
    (lab.state / "moonrank.state").write_text("moonrank-state 2 with-values\n")
    assert "newer moonrank" in lab.moonrank("slurm", "clear", status=1).stderr
    assert (lab.state / "moonrank.state").exists()


def test_a_short_job_overtakes_an_older_long_one_and_starts_first():
    with Lab("--slurmd") as lab:
        whole = ("-p", "gpu", "-N", "2", "--exclusive")
        blocker = lab.submit(*whole, "-t", "600")
        wait_for(lambda: "RUNNING" in lab.run("squeue", "-j", blocker, "-o", "%T").stdout)
        long, short = lab.submit(*whole, "-t", "600"), lab.submit(*whole, "-t", "1")
        config = lab.scratch / "site.yaml"
        config.write_text("priority: {calc_period: 1s}\nsite_factors:\n"
                          "  - {policy: xfactor, weight: 100000, params: {min_time: 1m}}\n")
        with writing(lab):
            wait_for(lambda: (sites := lab.sites()).get(short, 0) > sites.get(long, 0) + 1000)
            lab.run("scancel", blocker)
            running = wait_for(lambda: [job for job in lab.run(
                "squeue", "-h", "-t", "R,TO", "-o", "%i").stdout.split() if job != blocker])
        assert running == [short]


@pytest.mark.parametrize("arguments, complaint", [
    (("--jobs", "x.csv", "--write-back", "-c", "x.yaml"), "use --slurm"),
    (("--slurm", "--write-back"), "add -c FILE"),
    (("--slurm", "--write-back", "-c", "x.yaml", "--now", "+1h"), "drop --now"),
    (("--slurm", "--dry-run"), "goes with --write-back")])
def test_usage(arguments, complaint):
    assert complaint in run("serve", *arguments, status=2).stderr
