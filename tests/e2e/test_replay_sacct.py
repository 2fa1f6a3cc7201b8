"""The replay command, on the output of sacct -P."""

import itertools
import random
import re
from datetime import datetime, timezone

import pytest

from lab import Lab
from program import ROOT, rejection, run, run_json
from replays import pick, replayed_jobs
from waiting import poll

NOON = 1709294400
USUAL = {"JobID": "1", "User": "alice", "State": "COMPLETED", "Submit": "2024-03-01T12:00:00",
         "Start": "2024-03-01T12:01:00", "End": "2024-03-01T12:11:00", "Timelimit": "01:00:00",
         "NCPUS": "4"}
XDMOD = ("jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,"
         "end,elapsed,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,"
         "nodelist,jobname")


def dump(*changes, columns=None):
    rows = [{**USUAL, **change} for change in changes]
    columns = columns or list(rows[0])
    return "".join("|".join(cells) + "\n"
                   for cells in [columns] + [[row[name] for name in columns] for row in rows])


@pytest.fixture
def read(write, tmp_path):
    return lambda text, *options, **more: replayed_jobs(
        tmp_path, write("sacct.txt", text), "--cpus", 4096, *options, **more)


@pytest.mark.parametrize("change, expected", [
    ({}, {"submit": NOON, "wait:recorded": 60, "run": 600, "time_limit": 3600, "cpus": 4}),
    ({"Submit": str(NOON + 5)}, {"wait:recorded": 55}),
    ({"Eligible": "2024-03-01T12:00:50"}, {"submit": NOON + 50, "wait:recorded": 10}),
    ({"Eligible": "Unknown"}, {"submit": NOON}),
    ({"Elapsed": "09:30"}, {"run": 570}),
    ({"Elapsed": "1-00:00:01", "Timelimit": "1-00:00:00"}, {"run": 86400}),
    ({"Timelimit": "", "TimelimitRaw": "90"}, {"time_limit": 5400}),
    ({"NCPUS": "1.50K", "ReqCPUS": "1", "ReqNodes": "0.00K"}, {"cpus": 1536, "nodes": 1}),
    ({"ReqMem": "2800Mc"}, {"memory": 11200}),
    ({"ReqMem": "1.50Gn", "NNodes": "2"}, {"memory": 3072}),
    ({"ReqMem": "0?", "AllocTRES": "cpu=4,mem=62.50G,node=3"}, {"memory": 64000, "nodes": 3}),
    ({"AllocTRES": "gres/gpu:a100=2,gres/gpu=2,gres/gpumem=9"}, {"gpus": 2}),
    ({"ReqTRES": "gres/gpu:a100=2,gres/gpu:t4=1"}, {"gpus": 3}),
    ({"Partition": "short,long", "User": "", "UID": "7"}, {"partition": "short", "user": "7"}),
    ({"JobName": '=a "b'}, {"name": "'=a \"b"}),
])
def test_values(read, change, expected):
    (job,) = read(dump(change))
    assert {key: job[key] for key in expected} == expected


def test_local_times(read):
    assert pick(read(dump({}), env={"TZ": "CET-1"}), "submit") == [(NOON - 3600,)]


def test_columns_in_any_order_and_case_or_given_apart(read):
    text = dump({}, {"JobID": "2"})
    header, rows = text.split("\n", 1)
    assert read(text) == read(dump({}, {"JobID": "2"}, columns=sorted(USUAL)))
    titled = f"$ sacct -P -o JobID\nMarch||\n\n{header.upper()}\n{rows}"
    assert read(text) == read(titled.replace("\n", "\r\n"))
    assert read(text) == read(text.replace("\n", "|\n"))
    assert read(text) == read(rows, "--columns", header.lower().replace("|", "%20,"))
    assert read(text) == read(text + text)
    assert read(text) == read(text.replace("JobID", "Job ID"))
    for separator in ",;\t":
        assert read(text) == read("March\n" + text.replace("|", separator))


def test_which_rows_are_jobs(read, write):
    text = dump(
        {}, {"JobID": "1.batch"}, {}, {"Start": "2024-03-01T12:05:00"}, {"JobID": "2_7"},
        {"JobID": "3+1"}, {"JobID": "2_[8-9%1]", "Start": "Unknown", "State": "PENDING"},
        {"JobID": "4", "Start": "None"}, {"JobID": "5", "End": "Unknown", "State": "RUNNING"},
        {"JobID": "6", "Timelimit": "UNLIMITED"}, {"JobID": "7", "Timelimit": "Partition_Limit"})
    assert pick(read(text), "id") == [("1",), ("1#2",), ("2_7",), ("3+1",)]
    assert run_json("replay", write("log", text), "--cpus", 8)["log"]["skip_reasons"] == {
        "repeated": 1, "never_started": 2, "unfinished": 1, "no_time_limit": 2}


@pytest.mark.parametrize("place", [1, 4, len(USUAL)])
@pytest.mark.parametrize("name", ["a|b", "x||4|y", "two\nlines", "a|\nb|c\nd"])
def test_pipes_and_newlines_in_a_name(read, place, name):
    columns = list(USUAL)
    columns.insert(place, "JobName")
    text = dump({"JobName": name}, {"JobID": "2", "JobName": "plain"}, columns=columns)
    assert pick(read(text), "id", "name", "user", "cpus") == [
        ("1", name, "alice", 4), ("2", "plain", "alice", 4)]


def readings(pieces, columns):
    """Every way to share the pieces among the columns, where only the texts may take several."""
    texts = [name for name in columns if name in ("JobName", "Comment", "WorkDir")]
    extra = len(pieces) - len(columns)
    for shares in itertools.product(range(extra + 1), repeat=len(texts)):
        if sum(shares) == extra:
            rest, more = iter(pieces), dict(zip(texts, shares))
            row = {name: "|".join(itertools.islice(rest, 1 + more.get(name, 0)))
                   for name in columns}
            if all(row[name].isdigit() for name in columns if name not in texts + ["User"]):
                yield row


@pytest.mark.parametrize("seed", range(60))
def test_a_row_is_read_just_when_it_has_one_meaning(read, write, seed):
    rng = random.Random(seed)
    row = {"JobID": "1", "User": "alice", "Submit": "2", "ElapsedRaw": "3", "NCPUS": "4"}
    for name in ("JobName", "Comment", "WorkDir"):
        row[name] = "|".join(rng.choices(["x", "y", "7"], k=rng.choice([1, 1, 2, 3])))
    columns = rng.sample(list(row), len(row))
    line = "|".join(row[name] for name in columns)
    text = "|".join(columns) + f"\n{line}\n"
    ways = list(readings(line.split("|"), columns))
    used = [name for name in columns if name not in ("Comment", "WorkDir")]

    def places(way):
        widths = (way[name].count("|") + 1 for name in columns)
        ends = dict(zip(columns, itertools.accumulate(widths)))
        return tuple((ends[name], way[name]) for name in used)

    if len(set(map(places, ways))) == 1:
        assert pick(read(text, "--use-run-times"), "name", "user", "submit", "run", "cpus") == [
            (row["JobName"], "alice", 2, 3, 4)]
    else:
        assert ":2: pipes in a job's own text" in rejection(
            "replay", write("log", text), "--cpus", 9)


@pytest.mark.parametrize("text, words", [
    (dump({}).split("\n", 1)[1], ":1: this is not a header of sacct: name its 8 columns"),
    (dump({}).replace("Submit", "Other"), ":1: a replay needs the column Submit"),
    (dump({"Start": "soon"}), ":2: Start: 'soon' is not a time"),
    (dump({"Submit": "45352.5"}), "submit: 45352 looks like a spreadsheet's day number"),
    (dump({"NCPUS": "200000000000"}), ":2: a duration or amount of 200000000000 is too large"),
    (dump({"JobID": "first"}), ":2: 'first' is not a job id"),
    (dump({"Timelimit": "60"}), ":2: Timelimit: '60' is not a duration"),
    (dump({"ReqMem": "lots"}), ":2: ReqMem: 'lots'"),
    (dump({"JobID": "1.0"}), "1 job step and no jobs"),
    (dump({"User": "a|b"}), ":2: the row has 9 cells: expected 8"),
    (dump({"JobName": "a"}) + "2|bob", ":3: the row has 2 cells for 9 columns"),
    ("JobID|JobName|Submit|ElapsedRaw|NCPUS\n1|cut\n2|b|5|5|5\n", ":2: the row has 2 cells"),
    (dump({}) + dump({}).replace("Start|End", "End|Start"), ":3: this header has 'End' where"),
    (dump({"JobName": "|" * 2000}), "over 1000 extra pipes"),
])
def test_rejections(write, text, words):
    assert words in rejection("replay", write("log", text), "--cpus", 8)


def test_the_machines_size_is_asked_for(write):
    assert "8 were in use" in rejection("replay", write("log", dump({}, {"JobID": "2"})))


def seconds(duration):
    days, _, clock = duration.rpartition("-")
    return int(days or 0) * 86400 + sum(
        int(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))


def plainly_read(lines, columns):
    def moment(text):
        return int(datetime.fromisoformat(text).replace(tzinfo=timezone.utc).timestamp())

    jobs = []
    for row in (dict(zip(columns, line.split("|"), strict=True)) for line in lines):
        ran, limit = seconds(row["elapsed"]), seconds(row["timelimit"])
        if ran and "[" not in row["jobid"]:
            arrival = max(moment(row["submit"]), moment(row["eligible"]))
            size, unit, each = re.fullmatch(r"([\d.]+)([MG]?)([cn])", row["reqmem"]).groups()
            times = int(row["ncpus" if each == "c" else "nnodes"])
            gpus = re.search(r"gres/gpu=(\d+)", row.get("alloctres", ""))
            jobs.append((arrival, row["jobid"], row["user"], int(row["ncpus"]), min(ran, limit),
                         moment(row["start"]), float(size) * (1024 if unit == "G" else 1) * times,
                         int(gpus[1]) if gpus else 0))
    return sorted(jobs, key=lambda job: job[0])


@pytest.mark.parametrize("name, given", [
    ("ub-micro", None), ("xdmod-phillips", XDMOD), ("xdmod-arrays", XDMOD)])
def test_real_dumps(test_data, read, name, given):
    text = (test_data / "slurm-text" / f"sacct-{name}.txt").read_text()
    lines = text.splitlines()
    columns = given.split(",") if given else lines.pop(0).lower().split("|")
    jobs = read(text, *(("--columns", given) if given else ()))
    assert pick(jobs, "submit", "id", "user", "cpus", "run", "start:recorded", "memory",
                "gpus") == plainly_read(lines, columns)


@pytest.mark.parametrize("name, expected", [
    ("slurm2sql", [("43974388", "cs", 2, 12805, 432000), ("43977780", "cs", 1, 17, 60)]),
    ("ub-2110", [("7957382", "account001", 2, 56, 86400)]),
    ("ub-multiline", [("7957382", "account001", 2, 56, 86400),
                      ("9067954", "ccrtech", 576, 9600, 18000)]),
])
def test_real_dumps_with_every_column(test_data, read, name, expected):
    jobs = read((test_data / "slurm-text" / f"sacct-{name}.txt").read_text())
    assert pick(jobs, "id", "account", "cpus", "run", "time_limit") == expected


def test_a_real_dump_of_steps(test_data):
    assert "68 job steps" in rejection("replay", test_data / "slurm-text" / "sacct-gcm.txt")


def check_captured_history(lab, finished):
    """An ordinary user captures the lab, and replays it with its limit, outage and reservation."""
    lab.run("sacctmgr", "-i", "modify", "account", "root", "set", "GrpTRES=cpu=2")
    lab.run("scontrol", "update", "NodeName=c08", "State=DRAIN", "Reason=broken fan")
    lab.run("scontrol", "create", "ReservationName=course", "StartTime=now", "Duration=60",
            "Nodes=c07", "Users=bob")
    poll(lambda: lab.run("sacctmgr", "-P", "show", "event").stdout, lambda text: "c08" in text)
    poll(lambda: lab.run("sacctmgr", "-P", "show", "reservation").stdout,
         lambda text: "course" in text)
    home = lab.scratch / "home"
    home.mkdir()
    home.chmod(0o777)
    snapshot = home / "snapshot"
    lab.moonrank("slurm", "capture", snapshot, "--history", "1d", user="bob")
    for name, part in (("events", "c08"), ("past-reservations", "c07"), ("reservations", "c07"),
                       ("assoc", "cpu=2"), ("sacct", "--array")):
        assert part in (snapshot / f"{name}.txt").read_text()
    saved = run("replay", "--slurm-dir", snapshot)
    live = lab.moonrank("replay", "--slurm", "--history", "1d", user="bob")
    for result in saved, live:
        assert f"({finished}): the request is over GrpTRES of account 'root'" in result.stderr


def test_the_manuals_command_on_a_real_slurm(read):
    manual = (ROOT / "docs/reference/replay.md").read_text()
    command = re.search(r"SLURM_TIME_FORMAT=%s sacct[^>]+", manual)[0]
    with Lab("--slurmd", records_jobs=True, conf="AccountingStorageEnforce=limits") as lab:
        lab.add_users("physics", "alice", "bob")
        plain = lab.submit("-n", 3, "-t", 5, "--mem-per-cpu", "100M", script="sleep 2")
        array = lab.submit("--array", "1-2", "-t", 7, "--mem", "1G", user="bob", script="sleep 2")
        lab.submit("--hold")
        text = poll(lambda: lab.run("bash", "-c", command).stdout,
                    lambda printed: printed.count("COMPLETED") == 3)
        check_captured_history(lab, plain)
    jobs = read(text)
    assert sorted(pick(jobs, "id", "user", "time_limit", "memory")) == [
        (plain, "alice", 300, 300), (f"{array}_1", "bob", 420, 1024),
        (f"{array}_2", "bob", 420, 1024)]
    assert all(job["run"] >= 2 and job["wait:recorded"] >= 0 for job in jobs)
    assert "first come" in run("replay", "-", "--cpus", 8, stdin=text).stdout
