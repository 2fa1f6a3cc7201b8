"""`rank --jobs` and `replay` read the tables of sacct and squeue in the same way."""

import csv
import io

import pytest

from program import rejection, run, run_json
from replays import pick, replayed_jobs

# The rows have no State, so they are ready to `rank` and have ended to `replay`.
JOB = {"JobID": "1", "JobName": "sim", "User": "ann", "Submit": "2024-03-01T12:00:00",
       "Elapsed": "00:10:00", "Timelimit": "01:00:00", "NCPUS": "4"}
KEYS = ("id", "name", "user", "submit", "time_limit", "nodes", "cpus", "gpus")
FIRST = dict(zip(KEYS, ("1", "sim", "ann", 1709294400, 3600, 1, 4, 0)))


def rows_of(*changes):
    jobs = [{key: cell for key, cell in {**JOB, **change}.items() if cell is not None}
            for change in changes]
    return [list(jobs[0]), *(list(job.values()) for job in jobs)]


def piped(rows):
    return "".join("|".join(row) + "\n" for row in rows)


def saved(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def aligned(rows):
    rows = [rows[0], ["-" * 19] * len(rows[0]), *rows[1:]]
    return "".join(" ".join(f"{cell:>19}" for cell in row) + "\n" for row in rows)


@pytest.fixture
def read_by_both(write, tmp_path):
    def read(text):
        path = write("table.txt", text)
        ranked = pick(run_json("rank", "--jobs", path)["jobs"], *KEYS)
        assert ranked == pick(replayed_jobs(tmp_path, path, "--cpus", 4096), *KEYS)
        return [dict(zip(KEYS, job)) for job in ranked]
    return read


@pytest.mark.parametrize("change, expected", [
    ({"JobName": "gen|sort"}, {"name": "gen|sort"}),
    ({"JobName": '"a" run'}, {"name": '"a" run'}),
    ({"JobName": "two\nlines"}, {"name": "two\nlines"}),
    ({"NCPUS": "1.50K"}, {"cpus": 1536}),
    ({"NCPUS": None, "AllocCPUS": "32"}, {"cpus": 32}),
    ({"NCPUS": None, "AllocCPUS": "0", "AllocTRES": "", "ReqTRES": "cpu=64,gres/gpu=8,node=2"},
     {"cpus": 64, "gpus": 8, "nodes": 2}),
    ({"AllocTRES": "gres/gpu:a100=2,gres/gpu:t4=1"}, {"gpus": 3}),
    ({"TRES_ALLOC": "cpu=4,mem=8G,node=2,gres/gpu=6"}, {"gpus": 6, "nodes": 2}),
    ({"NODES": "2", "TRES_PER_NODE": "gres:gpu:a100:2,gres:gpumem:9"}, {"gpus": 4, "nodes": 2}),
    ({"TRES_PER_NODE": "gres/gpu:a100"}, {"gpus": 1}),
    ({"TRES_PER_NODE": "N/A", "TRES_PER_JOB": "gres/gpu=5"}, {"gpus": 5}),
    ({"ReqMem": "0?"}, {}),
    ({"Timelimit": "", "TimelimitRaw": "90"}, {"time_limit": 5400}),
    ({"User": "", "UID": "7"}, {"user": "7"}),
], ids=repr)
def test_values(read_by_both, change, expected):
    assert read_by_both(piped(rows_of(change))) == [{**FIRST, **expected}]


@pytest.mark.parametrize("layout", [
    piped, aligned, saved,
    pytest.param(lambda rows: saved(rows, delimiter=";").lower().replace("t12", "T12"), id="lower"),
    pytest.param(lambda rows: saved(rows, delimiter="|", quoting=csv.QUOTE_ALL), id="quoted"),
    pytest.param(lambda rows: piped(rows).replace("\n", "|\r\n"), id="trailing_pipe"),
    pytest.param(lambda rows: piped([row + row[:1] for row in rows]), id="id_twice"),
    pytest.param(lambda rows: piped([rows[0], ["---+---"], *rows[1:]]), id="rule"),
    pytest.param(lambda rows: "CLUSTER: a\n" + piped(
        [*rows[:2], [name.upper() for name in rows[0]], *rows[2:]]), id="joined"),
])
def test_layouts_with_job_steps(read_by_both, layout):
    rows = rows_of({}, {"JobID": "1.0"}, {"JobID": "1.batch"}, {"JobID": "2", "JobName": "a b"})
    assert read_by_both(layout(rows)) == [FIRST, {**FIRST, "id": "2", "name": "a b"}]


NAME_LAST = piped(rows_of({"JobName": None, "Name": "x"}))


@pytest.mark.parametrize("text, words", [
    (NAME_LAST + "sacct: error: timed out\n", ":3: 'sacct: error: timed out' is a message"),
    (piped(rows_of({"JobName": None})) + "squeue: error: down\n", ":3: 'squeue: error: down' is"),
    (f"CLUSTER: a\n{NAME_LAST}\nCLUSTER: b\n{NAME_LAST}", ":5: the file lists several clusters"),
    (NAME_LAST + "2|ann\n", ":3: the row has 2 cells for 7 columns"),
    (NAME_LAST + NAME_LAST.replace("User|Submit", "Submit|User"), ":3: this header has 'Submit'"),
    (piped(rows_of({"ReqTRES": "cpu"})), ":2: ReqTRES: bad resource 'cpu'"),
    (aligned(rows_of({"AllocTRES": "billing=4,cpu=4,gr+"})), ":3: AllocTRES: 'billing=4,cpu=4,gr+"),
    ("JobID|Submit|Elapsed|NCPUS|JobName|Comment\n1|5|0:10|4|a|b|c\n", "unclear where JobName is"),
])
def test_both_reject(write, text, words):
    path = write("table.txt", text)
    assert words in rejection("rank", "--jobs", path)
    assert words in rejection("replay", path, "--cpus", 8)


def test_an_ambiguous_comment_is_left_out_with_a_note(write):
    path = write("table.txt", piped(rows_of({"Comment": "a|b", "WorkDir": "/x"})))
    assert "skipped 2 comments or extras that pipes" in run("rank", "--jobs", path).stderr
    assert "skipped 1 comment or extra that pipes" in run("replay", path, "--cpus", 8).stderr


def test_a_requeued_attempt_has_ended_for_both(write, tmp_path):
    path = write("table.txt", piped(rows_of(
        {"State": "REQUEUED", "End": "2024-03-01T12:10:00"},
        {"State": "PENDING", "End": "Unknown", "Submit": "2024-03-01T12:10:00"})))
    assert pick(run_json("rank", "--jobs", path)["jobs"], "submit") == [(FIRST["submit"] + 600,)]
    assert pick(replayed_jobs(tmp_path, path, "--cpus", 8), "submit") == [(FIRST["submit"],)]


def test_a_dependency_is_over_once_sacct_has_an_eligible_time(write):
    waiting = {"State": "PENDING", "Reason": "Dependency"}
    path = write("table.txt", piped(rows_of({**waiting, "Eligible": "2024-03-01T13:00:00"},
                                            {**waiting, "Eligible": "Unknown", "JobID": "2"})))
    assert pick(run_json("rank", "--jobs", path)["jobs"], "id", "state") == [
        ("1", "ready"), ("2", "blocked")]


def test_scontrols_output_is_named_as_such(write):
    path = write("job.txt", "JobId=5 JobName=sim\n   SubmitTime=2024-03-01T12:00:00\n")
    assert "scontrol show job is not a job file" in rejection("rank", "--jobs", path)


@pytest.mark.parametrize("reason, eligible, state, shown", [
    ("BeginTime", "2024-03-01T13:00:00", "ready", None),
    ("JobHeldUser", "2024-03-01T13:00:00", "ready", None),
    ("BeginTime", "2024-03-09T00:00:00", "blocked", "BeginTime"),
    ("JobHeldUser", "Unknown", "held", "JobHeldUser"),
    ("", "Unknown", "blocked", None),
])
def test_saccts_eligible_time_decides_whether_its_reason_holds(write, reason, eligible, state,
                                                               shown):
    text = piped(rows_of({"State": "PENDING", "Reason": reason, "Eligible": eligible}))
    jobs = run_json("rank", "--jobs", write("table.txt", text), "--now", "2024-03-02")["jobs"]
    assert [(job["state"], job["reason"]) for job in jobs] == [(state, shown)]


@pytest.mark.parametrize("reason", [
    "launch failed requeued held", "user env retrieval failed requeued held",
    "launch failure limit exceeded requeued held", "job requeued in held state",
    "launch\xa0failed\xa0requeued\xa0held"])
def test_a_job_that_slurm_requeued_with_a_hold_is_held(write, reason):
    text = f"JOBID|SUBMIT_TIME|STATE|REASON\n1|2024-03-01T12:00:00|PENDING|{reason}\n"
    assert run_json("rank", "--jobs", write("queue.txt", text))["jobs"][0]["state"] == "held"


def test_all_of_squeues_columns(write):
    path = write("queue.txt", "GROUP|JOBID|COMMAND||MIN_MEMORY|JOBID|GROUP|CPUS|SUBMIT_TIME\n"
                              "staff|12|/bin/sim||4G|12|100|8|2024-03-01T12:00:00\n")
    assert pick(run_json("rank", "--jobs", path)["jobs"], "id", "cpus") == [("12", 8)]
    notes = run("rank", "--jobs", path).stderr
    assert "MIN_MEMORY may be for each node or for each CPU" in notes
    assert "did you mean" not in notes


@pytest.mark.parametrize("header, statuses, jobs", [
    ("", (1, 2, 3), 1), ("; Preemption: Double\n", (2, 4, 0), 1), ("", (2, 2, 3), 3)])
def test_the_parts_of_a_job_with_a_summary_line_are_not_jobs(write, tmp_path, header, statuses,
                                                             jobs):
    lines = "".join(f"7 0 0 60 1 -1 -1 1 99 -1 {status} 1 1 1 1 1 -1 -1\n" for status in statuses)
    assert len(replayed_jobs(tmp_path, write("log.swf", header + lines), "--cpus", 4)) == jobs


@pytest.mark.parametrize("separator", ",;\t|")
def test_too_many_columns_are_named_as_the_cause(write, separator):
    rows = [["id", "submit", *(f"c{i}" for i in range(1100))], ["1"] * 1102]
    path = write("wide.csv", saved(rows, delimiter=separator))
    assert ":1: the row has 1102 cells: the limit is 1024" in rejection("rank", "--jobs", path)


def test_steps_alone_are_not_an_empty_queue(write):
    path = write("table.txt", piped(rows_of({"JobID": "1.0"})))
    assert "1 job step and no jobs" in rejection("rank", "--jobs", path)
