"""explain: one job's terms, and two jobs compared."""

import gzip
import json
import re

import pytest

from program import (EXAMPLE, EXAMPLE_NOW, ROOT, UNIVERSITY, XFACTOR, rejection, run, run_csv,
                     run_json)


def test_the_terms_give_the_priority_that_rank_shows():
    ranked = run_json("rank", *UNIVERSITY, *XFACTOR)["jobs"]
    for job_id in {job["id"] for job in ranked[::8]}:
        rows = run_json("explain", job_id, *UNIVERSITY, *XFACTOR)["rows"]
        wanted = [job for job in ranked if job["id"] == job_id]
        assert [{key: row[key] for key in wanted[0]} for row in rows] == wanted
        for row in rows:
            if row["state"] != "held" and not row["fixed_priority"]:
                total = sum(term["points"] for term in row["terms"])
                assert row["priority"] == pytest.approx(max(total, 1), abs=1)
                assert sum(abs(term["share"]) for term in row["terms"]) == pytest.approx(1)


def test_each_format_shows_a_factors_value_weight_and_points():
    command = ("explain", "114", *EXAMPLE, *XFACTOR)
    table = run(*command).stdout
    assert "Job 114 is 4th of 12 in the queue. What holds it back most is xfactor" in table
    assert "xfactor policy score 3.5000 1000 3500 100.0%" in " ".join(table.split())
    row, = run_json(*command)["rows"]
    for terms, key in (row["terms"], "name"), (run_csv(*command), "factor"):
        term, = [term for term in terms if term[key] == "xfactor"]
        assert [float(term[part]) for part in ("value", "weight", "points")] == [3.5, 1000, 3500]
    assert run(*command, "--format", "sprio").stdout.splitlines()[1:] == [
        "114||boris|3500|3500|0|0|0|0|0|0|0|"]


def test_a_job_has_a_row_in_each_partition_unless_one_is_named():
    def partitions(*options):
        return [row["partition"] for row in run_json("explain", 43, *UNIVERSITY, *options)["rows"]]

    assert partitions() == ["bigmem", "batch"]
    assert partitions("--partition", "batch") == ["batch"]


def test_an_array_task_may_be_named_as_squeue_prints_it():
    jobs = "id,submit,array_job_id,array_tasks\n90,100,77,\"1,4-10:2%2\"\n"
    for name in "77_1", "77_6", "77_[1,4-1":
        assert run_json("explain", name, "--jobs", "-", stdin=jobs)["id"] == "90"
    assert "no job '77_5'" in run("explain", "77_5", "--jobs", "-", stdin=jobs, status=1).stderr


@pytest.mark.parametrize("mode", [(), ("--interpret",)])
def test_the_forecast_is_the_second_at_which_rank_changes_its_order(mode):
    def order(now):
        jobs = run_json("rank", *EXAMPLE[:2], *XFACTOR, "--now", now)["jobs"]
        return [job["id"] for job in jobs if job["id"] in ("111", "114")]

    command = ("explain", "114", "--vs", "111", *EXAMPLE, *XFACTOR, *mode)
    versus = run_json(*command)["versus"]
    assert (versus["ahead"], versus["decided_by"]) == ("111", "priority")
    # (2100 + t) / 600 meets (14400 + t) / 3600 at t = 360, where the older job wins the tie.
    assert versus["overtakes_at"] == EXAMPLE_NOW + 361
    assert order(EXAMPLE_NOW + 360) == ["111", "114"]
    assert order(EXAMPLE_NOW + 361) == ["114", "111"]
    table = run(*command).stdout
    assert "Job 111 is ahead of job 114 by 500 points" in table
    assert "job 114 overtakes it in 6m 1s, at 2025-03-03T12:06:01Z" in table


PAIRS = """id,submit,state,partition,manual
held,100,held,low,0
urgent,300,ready,high,0
boosted,300,ready,low,50
old,100,ready,low,0
job9,200,ready,low,0
job10,200,ready,low,0
"""


@pytest.mark.parametrize("ahead, behind, decider", [
    ("old", "held", "state"), ("urgent", "boosted", "tier"), ("boosted", "old", "priority"),
    ("old", "job9", "submit"), ("job9", "job10", "id")])
def test_a_comparison_names_what_decides(ahead, behind, decider, write):
    config = write("site.yaml", "partitions: [{name: low, tier: 1}, {name: high, tier: 2}]")
    source = ("--jobs", write("jobs.csv", PAIRS), "-c", config)
    for first, second in (ahead, behind), (behind, ahead):
        versus = run_json("explain", first, "--vs", second, *source)["versus"]
        assert (versus["ahead"], versus["decided_by"]) == (ahead, decider)
        assert (versus["overtakes_at"], versus["row"]["id"]) == (None, second)
        assert versus["summary"].startswith(f"Job {ahead} is ahead of job {behind}")


@pytest.mark.parametrize("arguments, message", [
    (["999"], "there is no job '999'"), (["113", "--vs", "999"], "there is no job '999'"),
    (["104"], "job '104' is running"), (["113", "--vs", "113"], "compared with itself"),
    (["113", "--partition", "gpu"], "not in partition 'gpu'")])
def test_a_job_that_cannot_be_explained_is_rejected(arguments, message):
    assert message in rejection("explain", *arguments, *EXAMPLE)


def test_a_task_of_a_real_array_is_found_as_squeue_names_it():
    with gzip.open(UNIVERSITY[1] / "squeue.json.gz") as file:
        pending = [job for job in json.load(file)["jobs"]
                   if job["job_state"] == "PENDING" and job["array_job_id"]]
    assert pending
    for job in pending:
        task = re.match(r"\d+", job["array_task_string"] or str(job["array_task_id"]))[0]
        found = run_json("explain", f"{job['array_job_id']}_{task}", *UNIVERSITY)
        assert found["id"] == str(job["job_id"])


def test_a_past_queue_is_not_passed_off_as_known():
    job = run_json("rank", *UNIVERSITY)["jobs"][0]["id"]
    assert "past queue" not in run("explain", job, *UNIVERSITY).stderr
    notes = run("explain", job, *UNIVERSITY, "--now", "-1d").stderr
    assert "a past queue cannot be told from today's" in notes


def test_a_job_file_has_nothing_to_do_with_slurm(write):
    path = write("jobs.csv", "id,submit,reason\n1,1,no licence\n")
    text = " ".join(run("explain", 1, "--jobs", path).stdout.split())
    assert "reason is no licence" in text and "Slurm" not in text


CAMPUS = (*UNIVERSITY, "-c", ROOT / "conf" / "university.yaml")


def test_a_comparison_is_in_a_shared_partition_and_tells_of_a_lead_lost_again():
    table = run("explain", 85, "--vs", 118, *CAMPUS).stdout
    assert "by 192 points" in table and "overtakes it in 1d 14h" in table
    versus = run_json("explain", 115, "--vs", 135, *CAMPUS)["versus"]
    for second, ahead in ((versus["regains_at"] - 1, "115"), (versus["regains_at"], "135")):
        then = run_json("explain", 115, "--vs", 135, *CAMPUS, "--now", second)
        assert then["versus"]["ahead"] == ahead
    assert "It loses the lead again" in versus["summary"]


def test_the_points_in_the_tables_add_up():
    titles, *lines = (line.split() for line in run("rank", *CAMPUS).stdout.splitlines())
    first, nice = titles.index("PRIORITY"), titles.index("NICE")
    counted = [i for i in range(first + 1, nice) if not titles[i].startswith("(")]
    rows = [row for row in lines if row[0].isdigit() and row[first].isdigit() and row[first] != "1"]
    assert len(rows) > 140
    for row in rows:
        assert sum(int(row[i]) for i in counted) - int(row[nice]) == int(row[first]), row
    terms = [line.split() for line in run("explain", 133, *CAMPUS).stdout.splitlines()]
    assert sum(int(words[-2]) for words in terms if words and words[-1].endswith("%")) == 4948
