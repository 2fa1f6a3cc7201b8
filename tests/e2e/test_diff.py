"""`moonrank diff`, against two runs of `rank` and on queues small enough to work out by hand."""

from statistics import mean

import pytest

from program import (ROOT, SNAPSHOTS, STYLE, UNIVERSITY, XFACTOR, rejection, run, run_csv, run_json,
                     run_on_terminal)

NEW = ROOT / "conf" / "university.yaml"
QUEUE = """id,submit,user,account,partitions,cpus,state
1,100,ann,x,a,1,ready
2,200,bob,x,a,1,ready
3,300,=cy,y,b,8,ready
4,400,ann,y,a,1,held
"""
WIDE = "site_factors: [{name: wide, formula: 'job.cpus > 1 and 50 or 0'%s}]"


def ready_rows(*arguments):
    rows = run_json("rank", *arguments)["jobs"]
    return {(row["id"], row["partition"]): row for row in rows if row["rank"]}


@pytest.fixture
def diff(write):
    """Between two configurations' texts, on a queue that can be read only once."""
    return lambda old, new, *more, how=run_json, **options: how(
        "diff", write("new.yaml", new), "-c", write("old.yaml", old), "--jobs", "-", "--now", 1000,
        *more, stdin=QUEUE, **options)


@pytest.mark.parametrize("snapshot", SNAPSHOTS, ids=lambda directory: directory.name)
def test_agrees_with_rank(snapshot):
    source = ("--slurm-dir", snapshot, "--now", "+6h")
    old, new = ready_rows(*source, *XFACTOR), ready_rows(*source, "-c", NEW)
    result = run_json("diff", NEW, *source, *XFACTOR)
    assert result["rose"] and result["rows"] == len(result["jobs"]) == len(old)
    for row in result["jobs"]:
        before, after = old[row["id"], row["partition"]], new[row["id"], row["partition"]]
        assert (row["old_rank"], row["old_priority"]) == (before["rank"], before["priority"])
        assert (row["new_rank"], row["new_priority"]) == (after["rank"], after["priority"])
        assert (row["cause"] is None) == (before["rank"] == after["rank"])
    for field in ("user", "account"):
        moves = [group["move"] for group in result[field + "s"]]
        assert moves == sorted(moves, reverse=True)
        assert {group["name"]: group["move"] for group in result[field + "s"]} == pytest.approx({
            name: mean(row["move"] for row in result["jobs"] if row[field] == name)
            for name in {row[field] for row in result["jobs"]}})


@pytest.mark.parametrize("old, new, factors, causes", [
    ("", WIDE % "", {"wide": "added"}, {"3": "wide", "1": "others moved", "2": "others moved"}),
    (WIDE % "", "", {"wide": "removed"}, {"3": "wide", "1": "others moved", "2": "others moved"}),
    (WIDE % "", WIDE % ", weight: 2", {"wide": "changed"}, {}),
    ("", WIDE % ", shadow: true", {}, {}),
    ("", "partitions: [{name: a}, {name: b, tier: 2}]", {},
     {"3": "tier", "1": "others moved", "2": "others moved"}),
    ("", (WIDE % "}, {name: all, formula: '9000'"), {"wide": "added", "all": "added"},
     {"3": "wide", "1": "others moved", "2": "others moved"}),
])
def test_causes(diff, old, new, factors, causes):
    result = diff(old, new)
    assert {factor["name"]: factor["change"] for factor in result["factors"]} == factors
    assert {row["id"]: row["cause"] for row in result["jobs"] if row["move"]} == causes


@pytest.mark.parametrize("queues, causes", [
    ("{name: root.b, offset: 500}", {"1": "others moved", "2": "queue tree"}),
    ("{name: root.a, fence: true}", {"1": "queue tree", "2": "others moved"}),
    ("{name: root, offset: 900}, {name: root.a.x, offset: -500}",
     {"1": "queue tree", "2": "others moved"}),
])
def test_a_queue_tree_as_the_cause(queues, causes, write):
    jobs = write("jobs.csv", "id,submit,manual,queue\n1,100,20,root.a.x\n2,200,10,root.b\n")
    result = run_json("diff", write("new.yaml", f"queues: [{queues}]"), "--jobs", jobs)
    assert {row["id"]: row["cause"] for row in result["jobs"]} == causes


def test_top_and_filters_keep_the_ranks(diff):
    top = diff("", WIDE % "", "--top", 1)
    assert [(row["id"], row["move"], row["changes"]) for row in top["jobs"]] == [
        ("3", 2, {"wide": 50}), ("2", -1, {"wide": 0})]
    for only in (("--user", "=cy"), ("--account", "y"), ("--partition", "b")):
        assert [row["old_rank"] for row in diff("", WIDE % "", *only)["jobs"]] == [3]
    assert "no ready job has user 'al'" in diff("", "", "--user", "al", how=run).stderr


def test_csv(diff):
    lines = diff("", WIDE % "", "--top", 1, how=run_csv)
    assert [(line["kind"], line["name"], line["move"]) for line in lines] == [
        ("job", "3", "2"), ("job", "2", "-1"), ("user", "'=cy", "2"), ("user", "bob", "-1"),
        ("account", "y", "2"), ("account", "x", "-1")]


@pytest.mark.parametrize("columns", [50, 80, 120])
def test_table_fits(columns):
    text = STYLE.sub("", run_on_terminal(columns, "diff", NEW, *UNIVERSITY))
    assert max(map(len, text.splitlines())) <= columns
    assert all(word in text for word in ("Jobs", "Users", "Accounts", "CAUSE", "starvation"))


def test_failures(diff):
    assert "new.yaml:1" in diff("version: 1", "priorty: {}", how=rejection)
    odd = "site_factors: [{name: odd, formula: 'job.extra.none + 1'}]"
    assert "site factor 'odd' failed" in diff("", odd, how=run, status=3).stderr
