"""The daemon follows a source that changes, breaks and recovers."""

import gzip
import json
import os
import shutil

import pytest

from daemon import Daemon
from program import SITES, XFACTOR, rejection
from served import NOW, agrees_with_rank, metrics, numbered_jobs, replace
from waiting import wait_for


@pytest.fixture(name="snapshot")
def copy_of_a_snapshot(tmp_path):
    return shutil.copytree(SITES / "university", tmp_path / "snapshot")


def advance(snapshot, seconds):
    now = int((snapshot / "now").read_text()) + seconds
    (snapshot / "now").write_text(f"{now}\n")
    return now


def wait_for_status(daemon, **wanted):
    wait_for(lambda: wanted.items() <= daemon.get("status").items())


def test_an_array_task_may_be_named_as_squeue_prints_it(write):
    jobs = write("q.csv", "id,submit,array_job_id,array_task_id,array_tasks\n"
                          "77,100,77,,4-9\n78,100,77,3,\n91,100,90,2,\n")
    with Daemon("--jobs", jobs) as daemon:
        for name, record in ("77_5", "77"), ("77_%5B4-9%5D", "77"), ("77_3", "78"), ("90_2", "91"):
            assert daemon.get(f"jobs/{name}")["id"] == record
        for name in "77_2", "77_", "7_3", "77_5x", "90_%5B2":
            daemon.get(f"jobs/{name}", 404)


def test_a_job_file_changes_breaks_and_recovers(write):
    jobs = write("q.jsonl", numbered_jobs(5))
    # The period is so long that only a notice of the change can make the daemon read the file.
    config = write("c.yaml", "priority: {calc_period: 1h}\nsite_factors: [{policy: xfactor}]")
    arguments = ("--jobs", jobs, "-c", config, "--now", NOW)
    with Daemon(*arguments) as daemon:
        for count, breakage in enumerate([lambda: jobs.write_text(numbered_jobs(2) + '{"id": '),
                                          lambda: jobs.write_text(numbered_jobs(2) * 2),
                                          lambda: jobs.write_text(""), jobs.unlink], 7):
            replace(jobs, numbered_jobs(count, time_limit=60 * count))
            wait_for_status(daemon, nsubmitted=count, stale=False, source_error=None)
            assert agrees_with_rank(daemon, *arguments)
            before = daemon.get("jobs")["jobs"]
            breakage()
            wait_for_status(daemon, stale=True)
            assert "q.jsonl" in daemon.get("status")["source_error"]
            assert metrics(daemon)["source_ok"] == 0 and daemon.get("jobs")["jobs"] == before


def test_the_limit_on_partitions_counts_unchanged_jobs_too(write):
    def jobs_of(numbers):
        return "id,submit,partition\n" + "".join(f"{number},100,p{number}\n" for number in numbers)

    jobs = write("q.csv", jobs_of(range(6000)))
    with Daemon("--jobs", jobs) as daemon:
        replace(jobs, jobs_of(range(12000)))
        wait_for_status(daemon, stale=True, nsubmitted=6000)
        assert "the limit is 10000 names" in daemon.get("status")["source_error"]
        replace(jobs, jobs_of(range(5000, 12000)))
        wait_for_status(daemon, stale=False, nsubmitted=7000)


@pytest.mark.parametrize("now", [(), ("--now", "+6h")], ids=["present", "later"])
def test_a_snapshot_changes_breaks_and_recovers(snapshot, now):
    arguments = ("--slurm-dir", snapshot, *XFACTOR, *now)
    with Daemon(*arguments) as daemon:
        before, started = daemon.get("jobs")["jobs"], daemon.get("status")["now"]
        queue = json.loads(gzip.decompress((snapshot / "squeue.json.gz").read_bytes()))
        (snapshot / "squeue.json.gz").write_text('{"jobs": [')
        wait_for_status(daemon, stale=True)
        assert daemon.get("jobs")["jobs"] == before

        del queue["jobs"][::5]
        advance(snapshot, 7200)
        (snapshot / "squeue.json.gz").write_bytes(gzip.compress(json.dumps(queue).encode()))
        wait_for_status(daemon, stale=False, now=started + 7200)
        assert agrees_with_rank(daemon, *arguments)
        daemon.reload()
        assert agrees_with_rank(daemon, *arguments)


@pytest.mark.parametrize("site", ["classic", "inexact", "university"])
def test_a_reload_does_not_turn_fair_share_back(site):
    arguments = ("--slurm-dir", SITES / site, "--now", "+2d")
    with Daemon(*arguments) as daemon:
        before = [row["priority"] for row in daemon.get("jobs")["jobs"]]
        daemon.reload()
        assert [row["priority"] for row in daemon.get("jobs")["jobs"]] == before


def test_slurms_numbers_stay_with_their_partition_when_a_reload_changes_tiers(write):
    arguments = ("--slurm-dir", SITES / "university", "-c", write("c.yaml", "version: 1"))
    with Daemon(*arguments) as daemon:
        write("c.yaml", "partitions: [{name: bigmem, tier: 3}]")
        assert daemon.reload()["generation"] == 2
        assert agrees_with_rank(daemon, *arguments)


def test_a_snapshot_of_another_cluster_is_followed_through_a_link(tmp_path, write):
    config = write("c.yaml", "site_factors: [{policy: take_turns}, {policy: current_use}]")
    link = tmp_path / "latest"
    link.symlink_to(SITES / "university")
    with Daemon("--slurm-dir", link, "-c", config) as daemon:
        for site in ("classic", "sockets"):
            copy = shutil.copytree(SITES / site, tmp_path / site)
            (tmp_path / "next").symlink_to(copy)
            os.replace(tmp_path / "next", link)
            wait_for_status(daemon, now=int((copy / "now").read_text()))
            assert agrees_with_rank(daemon, "--slurm-dir", link, "-c", config)
        wait_for_status(daemon, now=advance(copy, 60))


def test_a_reload_can_cure_a_stale_source(snapshot, write):
    def rename(old, new):
        for path in (snapshot / "assoc.txt", snapshot / "sshare.txt"):
            path.write_text(path.read_text().replace(old, new))

    rename("physics", "optics")
    config = write("c.yaml", "accounts: [{name: lasers, parent: optics}]")
    with Daemon("--slurm-dir", snapshot, "-c", config) as daemon:
        rename("optics", "physics")
        wait_for_status(daemon, stale=True)
        write("c.yaml", "version: 1")
        assert daemon.reload()["generation"] == 2
        wait_for_status(daemon, stale=False)


def test_only_a_reload_reads_the_configuration_and_its_policies(snapshot, write):
    def points():
        return {row["site_factors"]["mine"] for row in daemon.get("jobs")["jobs"]}

    write("mine.lua", "return { score = function() return 1 end }")
    config = write("c.yaml", "site_factors: [{name: mine, policy: mine.lua}]")
    with Daemon("--slurm-dir", snapshot, "-c", config) as daemon:
        write("mine.lua", "return { score = function() return 2 end }")
        write("c.yaml", "site_factors: [{name: mine, policy: mine.lua, weight: 10}]")
        wait_for_status(daemon, now=advance(snapshot, 60))
        assert points() == {1}
        daemon.reload()
        assert points() == {20}


def test_standard_input_is_read_once(write):
    with write("q.jsonl", numbered_jobs(3)).open() as jobs:
        with Daemon("--jobs", "-", stdin=jobs) as daemon:
            status = daemon.reload()
            assert (status["nready"], status["stale"]) == (3, False)


def test_it_does_not_start_on_a_broken_source(write):
    assert "q.csv" in rejection("serve", "--jobs", write("q.csv", "id,submit\n1,soon\n"),
                                "--listen", "127.0.0.1:0")


def test_a_job_file_may_replace_all_its_extras(write):
    def jobs(prefix):
        names = ",".join(f"{prefix}{number}" for number in range(150))
        return f"id,submit,user,{names}\n" + "".join(
            f"{number},1,{prefix}{',x' * 150}\n" for number in range(5))

    path = write("jobs.csv", jobs("a"))
    with Daemon("--jobs", path) as daemon:
        for prefix in "bcde":
            write("next.csv", jobs(prefix)).replace(path)
            wait_for(lambda: [job["user"] for job in daemon.get("jobs")["jobs"]] == [prefix] * 5)
        assert daemon.get("status")["source_error"] is None


def test_why_a_hidden_policy_is_interpreted_is_hidden_too(write):
    write("count.lua", "local heidi = 0\n"
                       "return { score = function() heidi = heidi + 1 return heidi end }")
    config = write("site.yaml", "web: {anonymize: true}\n"
                                "site_factors: [{name: count, policy: count.lua}]\n")
    with Daemon("--jobs", write("jobs.csv", "id,submit\n1,1\n"), "-c", config) as daemon:
        reply = daemon.request("/api/v1/policies").text
        assert "interpreted" in reply and "heidi" not in reply
