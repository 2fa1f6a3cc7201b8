"""The replay command, on logs in Standard Workload Format."""

import gzip
import math
import subprocess
import sys

import pytest

from program import ROOT, STYLE, XFACTOR, rejection, run, run_csv, run_json, run_on_terminal
from replays import FIRST_COME, SAMPLE, pick, replayed_jobs, swf_line
from skips import not_under_sanitizers

# Job 2 must wait for job 1. Job 3 ends before then, and so may be backfilled; job 4 would not.
HEADER = "; MaxProcs: 4\n; UnixStartTime: 1000000\n"
JOBS = (swf_line(1, 0, 100, 3, 100, wait=5) + swf_line(2, 10, 50, 4, 60, wait=200, user=2)
        + swf_line(3, 20, 5, 1, 30) + swf_line(4, 30, 999, 1, 200, wait=0, user=3, group=2))


@pytest.fixture
def log(write):
    return write("small.swf", HEADER + JOBS)


def measures(jobs, wait_key, capacity):
    waits = sorted(job[wait_key] for job in jobs)
    slowdowns = [max(1, (job[wait_key] + job["run"]) / max(job["run"], 10)) for job in jobs]
    return pytest.approx({
        "jobs": len(jobs), "mean_wait": sum(waits) / len(jobs), "max_wait": waits[-1],
        "median_wait": waits[math.ceil(len(jobs) / 2) - 1],
        "p95_wait": waits[math.ceil(len(jobs) * 95 / 100) - 1],
        "mean_bounded_slowdown": sum(slowdowns) / len(jobs),
        "utilization": sum(job["cpus"] * job["run"] for job in jobs) / capacity})


def only_measures(result):
    return {key: value for key, value in result.items()
            if key not in ("config", "error", "skipped", "by", "name")}


@pytest.mark.parametrize("backfill, waits", [
    ("easy", [0, 90, 0, 120]), ("none", [0, 90, 130, 120])])
def test_each_jobs_wait(log, tmp_path, backfill, waits):
    jobs = replayed_jobs(tmp_path, log, "--backfill", backfill)
    assert [job["wait:first come"] for job in jobs] == waits
    assert pick(jobs, "submit", "run", "start:recorded") == [
        (1000000, 100, 1000005), (1000010, 50, 1000210), (1000020, 5, ""), (1000030, 200, 1000030)]


def test_runs_are_those_asked_for_and_recorded_stands_apart(log):
    result = run_json("replay", log, *XFACTOR, *FIRST_COME)
    assert [one["config"] for one in result["runs"]] == [str(XFACTOR[1]), str(FIRST_COME[1])]
    assert pick([result["recorded"]], "jobs", "median_wait", "max_wait") == [(3, 5, 200)]
    assert result["runs"][1]["mean_wait"] == run_json("replay", log)["runs"][0]["mean_wait"] == 52.5


def test_measures_follow_from_the_jobs(tmp_path):
    jobs = replayed_jobs(tmp_path, SAMPLE)
    (result,) = run_json("replay", SAMPLE)["runs"]
    end = max(job["start:first come"] + job["run"] for job in jobs)
    capacity = 256 * (end - jobs[0]["submit"])
    assert only_measures(result) == measures(jobs, "wait:first come", capacity)
    bands = {"size": ("cpus", {"1 CPU": (0, 1), "17-64 CPUs": (16, 64)}),
             "time_limit": ("time_limit", {"up to 15m": (0, 900), "1h-4h": (3600, 14400)})}
    for facet, classes in result["by"].items():
        assert sum(one["jobs"] for one in classes) == len(jobs)
        found = {one["name"]: only_measures(one) for one in classes}
        if facet in bands:
            key, bounds = bands[facet]
            members = {name: [job for job in jobs if low < job[key] <= high]
                       for name, (low, high) in bounds.items()}
        else:
            members = {name: [job for job in jobs if job[facet] == name] for name in found}
            used = [one["utilization"] for one in classes]
            assert used == sorted(used, reverse=True)
        for name, own in members.items():
            assert found[name] == measures(own, "wait:first come", capacity)


def test_runs_side_by_side_equal_runs_alone():
    configs = [XFACTOR, FIRST_COME, ("-c", ROOT / "conf" / "university.yaml")]
    together = run_json("replay", SAMPLE, *sum(configs, ()))["runs"]
    assert together == [run_json("replay", SAMPLE, *config)["runs"][0] for config in configs]
    assert together[0]["mean_bounded_slowdown"] < together[1]["mean_bounded_slowdown"]


def test_csv(log):
    rows = run_csv("replay", log, "--by", "account")
    assert pick(rows, "config", "by", "name", "jobs", "max_wait") == [
        ("first come", "", "", "4", "120"), ("first come", "account", "1", "3", "90"),
        ("first come", "account", "2", "1", "120"), ("recorded", "", "", "3", "200"),
        ("recorded", "account", "1", "2", "200"), ("recorded", "account", "2", "1", "0")]


@pytest.mark.parametrize("columns", [60, 80, 120])
def test_table_fits_the_terminal(columns):
    text = STYLE.sub("", run_on_terminal(columns, "replay", SAMPLE, *FIRST_COME, *XFACTOR, "--by",
                                         "size,user", "--top", 2))
    assert max(map(len, text.splitlines())) <= columns
    assert text.count("xfactor.yaml") == 5 and "and 18 more" in text


def test_sample_is_what_its_generator_writes_and_says_so():
    script = ROOT / "examples" / "make_sample_log.py"
    assert subprocess.check_output([sys.executable, script]) == SAMPLE.read_bytes()
    result = run_json("replay", SAMPLE)
    assert result["log"]["generated"] and result["recorded"] is None
    assert "generated" in run("replay", SAMPLE).stdout


@pytest.mark.parametrize("change", [
    lambda text: gzip.compress(text.encode()),
    lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
    lambda text: text.replace(" ", "\t ").rstrip(),
    lambda text: text.replace(" 100 ", " 100.00 ").replace("MaxProcs: 4", "maxnodes : 4 (all)"),
    lambda text: HEADER + "".join(line + " 7\n" for line in reversed(JOBS.splitlines())),
])
def test_saved_another_way(log, write, change):
    other = write("other", change(HEADER + JOBS))
    assert run_csv("replay", other) == run_csv("replay", log)


def test_skipped_jobs_are_counted_by_reason(write):
    text = (HEADER + JOBS + swf_line(5, 0, 0, 1, 9) + swf_line(6, 0, 9, -1, 9)
            + swf_line(7, 0, 9, 5, 9, allocated=1) + swf_line(8, 0, 9, 1, 9, allocated=5)
            + swf_line(9, 0, 9, 1, -1) + swf_line(10, -1, 9, 1, 9)
            + swf_line(1, 0, 9, -1, 9, allocated=2))
    result = run_json("replay", "-", stdin=text)
    assert pick(result["runs"], "jobs", "skipped") == [(5, 6)]
    assert result["log"]["skip_reasons"] == {
        "no_run_time": 1, "no_cpus": 1, "too_wide": 2, "no_time_limit": 1, "no_submit_time": 1}
    assert "skipped 6 of 11 jobs" in run("replay", write("log", text)).stderr


def test_run_times_stand_in_only_for_missing_limits(write, tmp_path):
    bare = swf_line(1, 0, 70, 1, -1) + swf_line(2, 0, 80, 1, -1)
    assert "--use-run-times" in rejection("replay", write("none", HEADER + bare))
    most = write("most", HEADER + bare + swf_line(3, 0, 5, 1, 60))
    assert "--use-run-times" in run("replay", most).stderr
    assert pick(replayed_jobs(tmp_path, most, "--use-run-times"), "time_limit") == [
        (70,), (80,), (60,)]


def test_a_job_is_in_the_first_partition_that_it_lists(write, tmp_path):
    listed = write("listed", HEADER + "1 0 -1 9 1 -1 -1 1 9 -1 1 1 1 -1 -1 2,3 -1 -1\n")
    assert pick(replayed_jobs(tmp_path, listed), "partition") == [("2",)]


def test_size_of_the_machine(log, write):
    eight, nine = (write(f"{cpus}.yaml", f"version: 1\ncluster: {{cpus: {cpus}}}\n")
                   for cpus in (8, 9))
    for options, cpus in [((), 4), ((*XFACTOR, "-c", eight), 8),
                          (("-c", eight, "-c", nine, "--cpus", 6), 6)]:
        assert run_json("replay", log, *options)["log"]["cpus"] == cpus
    assert f"8 CPUs, as {eight} says" in run("replay", log, "-c", eight).stderr
    assert "choose with --cpus" in rejection("replay", log, "-c", eight, "-c", nine)
    assert "--cpus N" in rejection("replay", write("bare", JOBS))


@pytest.mark.parametrize("text, words", [
    ("", "the log is empty"),
    (HEADER, "the log has no jobs"),
    ("id,user\n", "not a job log"),
    (HEADER + JOBS + "5 40 -1 9", ":7: the line has 4 fields"),
    (HEADER + JOBS + JOBS.replace("\n", " ", 1), ":7: the line has 36 fields"),
    (HEADER + swf_line(1, 0, "1,5", 1, 9), ":3: field 4 (run time): '1,5' is not a number"),
    (HEADER + swf_line(1, 2**63 - 1, 1, 1, 9), ":3: field 2 (submit time)"),
    ("; MaxProcs: many\n" + JOBS, ":1: MaxProcs: 'many'"),
    ("; MaxProcs: 1 024\n" + JOBS, ":1: MaxProcs: '1 024'"),
    ("; MaxProcs: 1,024\n" + JOBS, ":1: MaxProcs: '1,024'"),
])
def test_bad_logs(write, text, words):
    assert words in rejection("replay", write("bad.swf", text))


@pytest.mark.parametrize("options, words", [
    (("--by", "size,colour"), "unknown kind 'colour'"),
    (("--backfill", "hard"), "easy or none"),
    (("--every", "5"), "--every"),
    (("--cpus", "0"), "--cpus"),
    (("--format", "sprio"), "use table, json or csv"),
    ((*XFACTOR, *FIRST_COME, "--trace", "t"), "one run"),
    (XFACTOR * 17, "more than 16"),
    (("--jobs-csv", "./small.swf"), "is an input"),
])
def test_bad_usage(log, options, words):
    assert words in run("replay", log, *options, status=2, cwd=log.parent).stderr
    assert log.read_text() == HEADER + JOBS


def test_a_failing_policy_gives_results_and_status_3(log, write):
    write("picky.lua", 'return {score = function(job)\n'
                       '  if job.user == "2" then error("not this one") end\n  return 1\nend}\n')
    config = write("picky.yaml", "version: 1\nsite_factors: [{name: picky, policy: picky.lua}]\n")
    good, bad = run_json("replay", log, *FIRST_COME, "-c", config, status=3)["runs"]
    assert good["error"] is None and "not this one" in bad["error"] and bad["jobs"] == 4


def test_the_interpreter_tries_a_job_that_never_competes(write):
    log = write("alone.swf", HEADER + swf_line(70, 0, 5, 1, 10) + swf_line(60, 100, 5, 1, 10))
    config = write("picky.yaml", """version: 1
site_factors: [{name: picky, formula: 'job.id == "2" and error("the second") or 1'}]
""")
    assert run_json("replay", log, "-c", config)["runs"][0]["error"] is None
    tried = run_json("replay", log, "-c", config, "--interpret", status=3)
    assert "the second" in tried["runs"][0]["error"]


def test_only_its_own_formats_are_offered():
    assert "sprio" not in run("replay", "--help").stdout


def test_files(log, tmp_path):
    run("replay", log, "--trace", "trace", "--activity", "activity", "--report", "page.html",
        cwd=tmp_path)
    counts = [float(line.split()[-1]) for line in (tmp_path / "trace").read_text().splitlines()
              if line.startswith("4 ") and "nsubmitted" in line]
    assert max(counts) == 3 and counts[-1] == 0
    assert (tmp_path / "activity").read_text()
    assert "first come" in (tmp_path / "page.html").read_text()
    assert "cannot write" in run("replay", log, "--jobs-csv", tmp_path, status=1).stderr


@pytest.mark.parametrize("options, slowdown, mean_wait", [
    ((), 92.576540, 6836.8721),
    (("--backfill", "none"), 6814.973310, 353776.4091),
    (XFACTOR, 55.869906, 5317.9487),
])
def test_known_figures(test_data, options, slowdown, mean_wait):
    (result,) = run_json("replay", test_data / "swf" / "KTH-SP2.swf.gz", *options)["runs"]
    assert round(result["mean_bounded_slowdown"], 6) == slowdown
    assert round(result["mean_wait"], 4) == mean_wait


@pytest.mark.parametrize("name, cpus", [
    ("KTH-SP2", 100), ("SDSC-SP2-1998-4.2-cln", 128), ("NASA-iPSC-1993-3.1-cln", 128),
    ("LLNL-Thunder-2007-1.1-cln", 4008),
    pytest.param("CEA-Curie-2011-2.1-cln", 93312, marks=not_under_sanitizers("it is too long"))])
def test_archive_logs(test_data, tmp_path, name, cpus):
    path = test_data / "swf" / f"{name}.swf.gz"
    expected = []
    with gzip.open(path, "rt", encoding="latin-1") as file:
        for fields in (line.split() for line in file if line.strip() and line[0] != ";"):
            number, submit, _, ran, got, _, _, asked, limit = (int(float(x)) for x in fields[:9])
            size, limit = asked if asked > 0 else got, limit if limit > 0 else ran
            if size > 0 and ran > 0 and max(asked, got) <= cpus:
                expected.append((submit, (str(number), size, min(ran, limit), limit, fields[11])))
    expected.sort(key=lambda pair: pair[0])
    jobs = replayed_jobs(tmp_path, path, "--use-run-times")
    assert pick(jobs, "id", "cpus", "run", "time_limit", "user") == [job for _, job in expected]
