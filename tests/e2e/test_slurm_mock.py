"""Write-back, `slurm clear` and watching, against mock commands that answer as Slurm can."""

import os
import shutil

import pytest

from daemon import Daemon
from mock_slurm import MockSlurm, as_ordinary_user
from program import run, run_json
from served import metrics
from waiting import wait_for, wait_for_value

NO_INDEX = "Job update not available right now, the DB index is being set, try again in a bit"
CRON = "Cannot modify scrontab jobs through scontrol"


@pytest.fixture
def slurm(tmp_path):
    return MockSlurm(tmp_path)


def configure(slurm, settings="timeout: 10m", period="1h"):
    """Each job gets ten points a CPU. With the usual time-out no scontrol counts as stalled."""
    path = slurm.directory / "site.yaml"
    path.write_text(f"priority: {{calc_period: {period}}}\n"
                    f"slurm: {{state_dir: {slurm.directory}, {settings}}}\n"
                    "site_factors: [{name: size, formula: 10 * job.cpus}]\n")
    return "-c", path


def writing(slurm, *arguments, **options):
    return Daemon("--slurm", "--write-back", *arguments, env=slurm.env, **options)


def clear(slurm, *arguments, **options):
    return run("slurm", "clear", *configure(slurm), *arguments, env=slurm.env, **options)


def wait_for_counts(daemon, **wanted):
    wait_for_value(lambda: {name: daemon.get("status")["write_back"][name] for name in wanted},
                   wanted)


def wait_for_warning(daemon, words):
    wait_for(lambda: words in (daemon.get("status")["warning"] or ""))
    assert words in daemon.log()


def test_a_dry_run_with_nothing_to_write_says_so(slurm):
    with writing(slurm, *configure(slurm), "--dry-run") as daemon:
        wait_for(lambda: "nothing to write" in daemon.log())
    result = clear(slurm, "--dry-run")
    assert (result.stdout, result.stderr) == ("", "moonrank: there is nothing to write\n")


@pytest.mark.parametrize("message, advice", [
    ("Access/permission denied", "operator"), ("Requested operation is presently disabled", "")])
def test_a_rejected_update_is_reported_and_counted(slurm, message, advice):
    slurm.submit(1, 2, 3)
    slurm.reject(2, message)
    with writing(slurm, *configure(slurm)) as daemon:
        wait_for_warning(daemon, f"of 1 job. It rejected the update of job 2: {message}")
        assert advice in daemon.get("status")["warning"]
        assert slurm.sites() == {1: 10, 2: 0, 3: 30}
        shown = metrics(daemon)
        assert [shown[f"write_back_{name}"]
                for name in ("written_total", "refused_total", "behind")] == [2, 1, 1]
        slurm.accept(2)
        daemon.reload()
        wait_for_counts(daemon, written=3, refused=1, behind=0)
        assert daemon.get("status")["warning"] is None
    slurm.reject(2, message)
    assert message in clear(slurm, status=1).stderr
    slurm.accept(2)
    clear(slurm)
    assert slurm.sites() == {1: 0, 2: 0, 3: 0}


def test_a_full_disk_for_history_does_not_stop_write_back(slurm, small_disk):
    (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).free))
    slurm.submit(1)
    with writing(slurm, *configure(slurm), "--history", small_disk / "history.db") as daemon:
        wait_for_warning(daemon, "history is not being saved")
        slurm.submit(2)
        daemon.reload()
        wait_for_value(slurm.sites, {1: 10, 2: 20})


def test_a_job_that_has_ended_is_no_trouble(slurm):
    slurm.submit(1, 2, 3)
    slurm.reject(2, "Job has already finished")
    slurm.reject(3, "Invalid job id specified")
    with writing(slurm, *configure(slurm)) as daemon:
        wait_for_counts(daemon, written=1, refused=0, behind=0)
        assert daemon.get("status")["warning"] is None


@pytest.mark.parametrize("period", ["1s", "1h"])
def test_jobs_that_stall_hold_up_no_other(slurm, period):
    slurm.submit(1, 2, 3, 4, 5)
    for job in (5, 3):
        slurm.stall(job)
    with writing(slurm, *configure(slurm, "timeout: 20s", period)) as daemon:
        wait_for_value(slurm.sites, {1: 10, 2: 20, 3: 0, 4: 40, 5: 0})
        wait_for_warning(daemon, "has not confirmed the update of job")
        for job in (5, 3):
            slurm.reject(job, NO_INDEX)
        wait_for_warning(daemon, "slurmdbd has yet to record the job")
        for job in (5, 3):
            slurm.accept(job)
        wait_for_value(slurm.sites, {job: 10 * job for job in slurm.jobs})
        wait_for(lambda: daemon.get("status")["warning"] is None)


def test_a_late_answer_is_counted_once(slurm):
    slurm.submit(1, site=7)
    slurm.stall(1)
    with writing(slurm, *configure(slurm)) as daemon:
        wait_for(slurm.requests)
        wait_for_counts(daemon, written=0, behind=1)
        daemon.reload()
        wait_for(lambda: len(slurm.requests()) == 2)
        slurm.accept(1)
        wait_for_counts(daemon, written=1, behind=0)
        assert slurm.sites() == {1: 17}
    clear(slurm)
    assert slurm.sites() == {1: 7}


def test_the_daemon_stops_while_an_update_stalls(slurm):
    slurm.submit(1)
    slurm.stall(1)
    with writing(slurm, *configure(slurm, "timeout: 1d")):
        wait_for(slurm.requests)
    assert slurm.sites() == {1: 0}


def test_a_scrontab_job_is_skipped_with_one_note(slurm):
    slurm.submit(1, 2)
    slurm.reject(2, CRON)
    with writing(slurm, *configure(slurm)) as daemon:
        wait_for_counts(daemon, written=1, skipped=1)
        slurm.submit(3)
        daemon.reload()
        wait_for_counts(daemon, written=2, refused=0, behind=0, skipped=1)
        assert daemon.get("status")["warning"] is None
        assert daemon.log().count("only the plugin reaches") == slurm.requests().count(2) == 1
    slurm.submit(4)
    slurm.reject(3, CRON)
    assert "only the plugin reaches" in clear(slurm).stderr


@pytest.mark.parametrize("parameters, rate", [
    ("rl_enable", 1.6), ("idle_on_node_suspend,rl_enable,rl_refill_rate=5,rl_refill_period=4", 1)])
def test_it_keeps_to_slurms_rate_limit_and_says_that_it_is_behind(slurm, parameters, rate):
    slurm.configure(f"SlurmctldParameters = {parameters}\nSlurmUser = slurm(64030)")
    slurm.submit(*range(1, 61))
    with writing(slurm, *configure(slurm), runner=as_ordinary_user()) as daemon:
        wait_for_warning(daemon, f"at the {rate} updates a second that Slurm's rate limit allows")
        wait_for_counts(daemon, rate=rate, rate_limited=True)
        assert "rl_enable" in daemon.log()
        assert wait_for(slurm.requests)[0] == 60


def test_slurm_user_has_no_rate_limit(slurm):
    slurm.configure(f"SlurmctldParameters = rl_enable\nSlurmUser = slurm({os.geteuid()})")
    slurm.submit(1)
    with writing(slurm, *configure(slurm)) as daemon:
        wait_for_counts(daemon, written=1, rate=200, rate_limited=False)


def test_an_expedited_job_goes_first(slurm):
    slurm.submit(1, site=5, State="EXPEDITING")
    slurm.submit(2, site=50, Reservation="course")
    slurm.submit(3, site=500)
    rows = run_json("rank", "--slurm", env=slurm.env)["jobs"]
    assert [(row["id"], row["slurm_rank"]) for row in rows] == [("1", 1), ("2", 2), ("3", 3)]
    report = run_json("explain", 2, "--vs", 1, "--slurm", env=slurm.env)
    assert report["versus"]["decided_by"] == "expedited"
    assert "Expedited jobs take 1 place ahead of it" in report["rows"][0]["summary"]
    with Daemon("--slurm", env=slurm.env) as daemon:
        for route in ("histogram", "histogram?partition=batch"):
            assert [(bucket["from"], bucket["count"]) for bucket in daemon.get(route)["buckets"]
                    ] == [(5, 1), (50, 1), (500, 1)]


def test_slurms_own_numbers_are_shown_where_they_differ(slurm):
    slurm.submit(1, site=15)
    slurm.submit(2, site=10)
    source = ("--slurm", *configure(slurm))
    report = run_json("explain", 2, "--vs", 1, *source, env=slurm.env)
    row = report["rows"][0]
    assert (row["priority"], row["rank"]) == (30, 1)
    assert (row["slurm_priority"], row["slurm_rank"]) == (10, 2)
    assert "there it has priority 10, not 30, and is 2nd in the queue" in row["summary"]
    assert "the other way round, with priority 15 for job 1" in report["versus"]["summary"]
    assert " 2:10 " in run("rank", *source, env=slurm.env).stdout
    with Daemon(*source, env=slurm.env) as daemon:
        assert daemon.get("jobs/2")["rows"][0]["summary"] == row["summary"]
    assert "SLURM" not in run("rank", "--slurm", env=slurm.env).stdout
    assert "own numbers" not in run("explain", 2, "--slurm", env=slurm.env).stdout


def test_a_throttled_array_draws_no_note(slurm):
    slurm.submit(1, ArrayJobID=1, ArrayTaskID="2-9%1", EligibleTime="N/A",
                 Reason="JobArrayTaskLimit")
    assert run("rank", "--slurm", env=slurm.env).stderr == ""
