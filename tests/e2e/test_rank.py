"""rank: its order, its formats and its options."""

import gzip
import subprocess
import time

import pytest

from program import (EXAMPLE, EXAMPLE_NOW, ROOT, SITES, TIMEOUT, UNIVERSITY, XFACTOR, command_line,
                     run, run_csv, run_json)

# 1000 x wait / max(limit, 10m), worked out by hand from examples/queue.csv.
ORDER = [("113", 6000), ("112", 5000), ("111", 4000), ("114", 3500), ("108", 3000), ("105", 2000),
         ("101", 1500), ("103", 1250), ("109", 500), ("102", 285), ("115", 83), ("106", 1),
         ("107", 1), ("110", 0)]


def test_json_lists_ready_rows_in_order_and_then_the_rest():
    ranking = run_json("rank", *EXAMPLE, *XFACTOR)
    assert (ranking["now"], ranking["total"]) == (EXAMPLE_NOW, 14)
    assert [(job["id"], job["priority"]) for job in ranking["jobs"]] == ORDER
    assert [job["rank"] for job in ranking["jobs"]] == [*range(1, 13), None, None]
    assert ranking["jobs"][0] == {
        "id": "113", "partition": "", "user": "dana", "account": "", "qos": "", "name": "debug-run",
        "queue": "",
        "state": "ready", "reason": None, "rank": 1, "partition_rank": 1, "tier": 1,
        "priority": 6000,
        "fixed_priority": None, "wait": 3600, "submit": EXAMPLE_NOW - 3600, "future": False,
        "time_limit": 600, "nodes": 2, "cpus": 64, "gpus": 0,
        "factors": {"age": 0, "assoc": 0, "fairshare": 0, "job_size": 0, "partition": 0, "qos": 0,
                    "tres": 0, "site": 6000, "nice": 0},
        "site_factors": {"manual": 0, "xfactor": 6000}, "errors": {}}


def test_csv_table_and_sprio_say_what_json_says():
    source = ("rank", *UNIVERSITY, *XFACTOR)
    jobs = run_json(*source)["jobs"]
    wanted = [[job["id"], job["partition"], str(job["priority"])] for job in jobs]
    rows = run_csv(*source)
    assert [[row["id"], row["partition"], row["priority"]] for row in rows] == wanted
    for row, job in zip(rows, jobs):
        assert row["rank"] == str(job["rank"] or "")
        assert int(row["xfactor"]) == job["site_factors"]["xfactor"]
        for name, points in job["factors"].items():
            assert float(row.get(f"{name}_factor", row[name])) == points

    titles, *table = [line.split() for line in run(*source).stdout.splitlines()]
    column = titles.index("PRIORITY")
    assert [[*row[1:3], row[column].lstrip("=")] for row in table[:len(jobs)]] == wanted

    sprio = [line.split("|") for line in run(*source, "--format", "sprio").stdout.splitlines()[1:]]
    assert sorted([*row[:2], row[3]] for row in sprio) == sorted(
        row for row, job in zip(wanted, jobs) if job["rank"])


def test_a_site_factor_cannot_take_the_name_of_a_csv_column(write):
    config = write("site.yaml", "site_factors: [{name: wait, formula: '7'}]")
    row = run_csv("rank", *EXAMPLE, "-c", config)[0]
    assert (row["wait"], row["site:wait"]) == ("259200", "7")


@pytest.mark.parametrize("option, value", [
    ("user", "erin"), ("user", "erin,bob"), ("account", "mech"), ("partition", "bigmem")])
def test_a_filter_hides_rows_and_keeps_ranks(option, value):
    wanted = [job for job in run_json("rank", *UNIVERSITY)["jobs"]
              if job[option] in value.split(",")]
    ranking = run_json("rank", *UNIVERSITY, f"--{option}", value, "--top", 3)
    assert len(wanted) > 3
    assert (ranking["total"], ranking["jobs"]) == (len(wanted), wanted[:3])


def test_an_empty_ranking_says_why():
    result = run("rank", *UNIVERSITY, "--user", "eri", "--partition", "gpu", "--format", "csv")
    assert len(result.stdout.splitlines()) == 1
    assert "no waiting job has user 'eri' and partition 'gpu'" in result.stderr
    result = run("rank", "--jobs", "-", stdin="id,submit,state\n1,100,running\n")
    assert "no job is waiting; 1 is running" in result.stderr


@pytest.mark.parametrize("now, zone", [
    (EXAMPLE_NOW, "Asia/Tokyo"), ("2025-03-03T12:00:00Z", "Asia/Tokyo"),
    ("2025-03-03T13:00+01:00", "UTC"), ("2025-03-03 21:00", "Asia/Tokyo")])
def test_now_has_several_spellings(now, zone):
    ranking = run_json("rank", *EXAMPLE[:2], *XFACTOR, "--now", now, env={"TZ": zone})
    assert (ranking["now"], ranking["jobs"][0]["wait"]) == (EXAMPLE_NOW, 3600)


def test_now_defaults_to_the_snapshots_moment_or_the_clock():
    moment = int((SITES / "university" / "now").read_text())
    assert run_json("rank", *UNIVERSITY)["now"] == moment
    assert run_json("rank", *UNIVERSITY, "--now", "+6h")["now"] == moment + 6 * 3600
    before = time.time()
    assert before - 2 <= run_json("rank", *EXAMPLE[:2])["now"] <= time.time()


def test_jobs_from_the_future_get_a_note():
    assert run("rank", *EXAMPLE).stderr == ""
    note = run("rank", *EXAMPLE[:2], "--now", "2025-03-03T11:10Z").stderr
    assert "in the future for 2 jobs (up to 2025-03-03T11:30:00" in note
    assert "in the future" in run("rank", *UNIVERSITY, "--now", "2001-01-01").stderr


@pytest.mark.parametrize("config", sorted((ROOT / "conf").glob("*.yaml")), ids=lambda p: p.stem)
def test_the_interpreter_gives_the_same_ranking(config):
    native = run_json("rank", *UNIVERSITY, "-c", config)
    interpreted = run_json("rank", *UNIVERSITY, "-c", config, "--interpret")
    modes = [[factor["mode"] for factor in ranking["pass"]["site_factors"]]
             for ranking in (native, interpreted)]
    count = len(modes[0])
    assert bool(count) == ("\nsite_factors:" in config.read_text())
    assert modes == [["native"] * count, ["interpreted"] * count]
    assert interpreted["jobs"] == native["jobs"]


CLEAN = "id,submit,account,time_limit\n1,1000,physics,1h\n2,2000,arts,600\n"


@pytest.mark.parametrize("content", [
    gzip.compress(CLEAN.encode()),
    "\ufeffQueue\r\n\r\nJobID;Submit;Account;Timelimit\r\n1;1000; physics ;1:00:00\r\n"
    "2;2000;arts;10m",
    '{"id": 1, "submit": 1000, "account": " physics ", "time_limit": "1h"}\n'
    '{"id": "2 ", "submit": " 2000", "account": "arts", "time_limit": 600, "name": ""}\n',
], ids=["gzip", "spreadsheet", "json-lines"])
def test_a_queue_saved_another_way_ranks_the_same(content, write):
    options = (*XFACTOR, "--now", 8000)
    wanted = run_csv("rank", "--jobs", "-", *options, stdin=CLEAN)
    assert [row["priority"] for row in wanted] == ["10000", "1944"]
    assert run_csv("rank", "--jobs", write("jobs", content), *options) == wanted


@pytest.mark.parametrize("mode", [(), ("--interpret",)])
def test_a_policy_that_fails_for_one_job_costs_only_that_factor(mode, write):
    write("picky.lua", "return { score = function(job)\n"
                       "  if job.id == '113' then error('unlucky') end\n  return 5\nend }\n")
    config = write("site.yaml", "site_factors: [{policy: xfactor, weight: 1000},"
                                " {name: picky, policy: picky.lua}]")
    command = ("rank", *EXAMPLE, "-c", config, *mode)
    first, second, *_ = run_json(*command, status=3)["jobs"]
    assert (first["priority"], second["priority"], second["errors"]) == (6000, 5005, {})
    assert "picky.lua:2: unlucky" in first["errors"]["picky"]
    assert "picky.lua:2: unlucky" in run_csv(*command, status=3)[0]["errors"]
    table = run(*command, status=3)
    assert "!0" in table.stdout.splitlines()[1]
    assert "site factor 'picky' failed for 1 of 14 jobs" in table.stderr
    run("explain", "113", *command[1:], status=3)


def test_a_reader_that_leaves_early_is_no_failure(write):
    jobs = write("jobs.csv", "id,submit\n" + "".join(f"{i},1000\n" for i in range(20000)))
    with subprocess.Popen(command_line("rank", "--jobs", jobs, "--format", "json"),
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(TIMEOUT)) == (b"", 0)


def test_a_full_disk_is_a_failure():
    with open("/dev/full", "wb") as full:
        result = subprocess.run(command_line("rank", *EXAMPLE), stdout=full, stderr=subprocess.PIPE,
                                timeout=TIMEOUT, check=False)
    assert result.returncode == 1
    assert b"cannot write the output" in result.stderr


@pytest.mark.parametrize("header, points", [
    ("core_hours,x", 5), ("Core Hours,x", 5), ("CORE_HOURS,Core Hours", 5),
    ("Core Hours,core_hours", 7)])
def test_an_extra_is_found_in_any_case_of_its_header(write, header, points):
    config = write("site.yaml", "site_factors: [{name: f, formula: job.extra.core_hours + 0}]")
    jobs = write("jobs.csv", f"id,submit,{header}\n1,1,5,7\n")
    assert run_json("rank", "--jobs", jobs, "-c", config)["jobs"][0]["priority"] == points


@pytest.mark.parametrize("encoding, noted", [("utf-8", False), ("cp1252", True)])
def test_a_table_in_a_code_page_gets_a_note(tmp_path, encoding, noted):
    jobs = tmp_path / "jobs.csv"
    jobs.write_text("id,submit,user\n" + "".join(f"{i},1,{'é' * 99}\n" for i in range(400)),
                    encoding=encoding)
    assert ("not UTF-8" in run("rank", "--jobs", jobs).stderr) == noted


def test_running_jobs_are_charged_only_up_to_their_limits(write):
    """Once nothing is charged, all usage decays alike, so fair share stands still."""
    config = write("site.yaml", "priority: {fairshare: classic, weights: {fairshare: 1000000}}")

    def fairshare(now):
        rows = run_json("rank", *UNIVERSITY, "-c", config, "--now", now)["jobs"]
        return {row["id"]: row["factors"]["fairshare"] for row in rows}

    assert fairshare("+30d") == pytest.approx(fairshare("+60d"), abs=1)
    assert fairshare("+30d") != pytest.approx(fairshare("+1s"), abs=1)
