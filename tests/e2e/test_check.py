"""`moonrank check`, and the sandbox's guards, as an administrator meets them."""

import pytest

from program import UNIVERSITY, rejection, run, run_csv, run_json

JOBS = "id,submit,account\n1,5,physics\n2,5,bio\n3,5,art\n"


def policy(score, rest=""):
    return f"return {{ {rest} score = function(job, p, ctx)\n{score}\nend }}\n"


def findings(*arguments, kind, status=0):
    [checked] = run_json("check", *arguments, status=status)["policies"]
    return [finding["text"] for finding in checked["findings"] if finding["kind"] == kind]


@pytest.fixture
def site(write):
    """The options that name a configuration of one factor, x, with these keys."""
    return lambda keys: ("-c", write("site.yaml", f"site_factors: [{{name: x, {keys}}}]\n"))


def rank(config, status=0):
    rows = run_csv("rank", *config, "--jobs", "-", "--now", 100, stdin=JOBS, status=status)
    return sorted(rows, key=lambda row: row["id"])


def test_a_failed_example_gives_got_and_wanted(write):
    examples = "examples = { { job = { wait = 3 }, want = 4 } },"
    path = write("a.lua", policy("return job.wait", examples))
    [failure] = findings(path, kind="failure", status=1)
    assert failure.endswith("a.lua: example 1: got 3, wanted 4")


def test_an_example_has_only_the_texts_that_it_gives(write):
    examples = "examples = { { job = { user = 'amara', qos = 'high' }, want = 5 } },"
    path = write("a.lua", policy("return #job.user + #job.comment + #job.account", examples))
    assert findings(path, kind="note") == ["1 example passed"]


def test_an_interpreted_policy_is_given_the_line_and_the_reason(write):
    path = write("a.lua", policy("hours = (hours or 0) + job.wait / 3600 return hours"))
    [mode] = findings(path, kind="mode")
    assert mode.startswith("interpreted: ")
    assert "a.lua:2: it sets 'hours'" in mode


@pytest.mark.parametrize("score, warning", [
    ("return job.time_limit / job.time_limit", "a job with no time limit: "),
    ("return 1000000 // job.wait", "a job with no wait: "),
    ("return job.user:byte() + 1", "a job with empty strings: "),
    ("return job.wait > 3e7 and {} or 1", "a job with a wait of a year: "),
    ("return p.bonsu or 1", "did you mean p.bonus?"),
    ("return job.nodes > 5000 and job.wiat or 1", "a.lua:2: job has no field 'wiat': did you"),
])
def test_it_warns_of_what_only_some_jobs_meet(score, warning, write):
    path = write("a.lua", policy(score, "params = { bonus = 1 },"))
    assert warning in findings(path, kind="warning")[0]


def test_an_awkward_job_is_ordinary_in_every_other_way(write):
    assert findings(write("a.lua", policy("return job.id % 7")), kind="warning") == []


@pytest.mark.parametrize("weight, share", [(0.001, "all"), (0.9, "most"), (1, "some")])
def test_it_warns_of_a_weight_that_leaves_no_points(weight, share, site):
    [warning] = findings(*site(f"policy: xfactor, weight: {weight}"), kind="warning")
    assert f"the points of {share} ordinary jobs truncate to 0" in warning
    advised = warning.rsplit(" ", 1)[1]
    assert findings(*site(f"policy: xfactor, weight: {advised}"), kind="warning") == []


def test_the_kernel_is_shown_on_request():
    assert findings("xfactor", kind="kernel") == []
    assert "  v2 = max(v1, 600)" in findings("xfactor", "--show", kind="kernel")


@pytest.mark.parametrize("source, message", [
    (policy("if job.wait > 3 then return 1"), "a.lua:3: unexpected symbol"),
    ("return { scor = function() end }", "did you mean 'score'?"),
    ("function slurm_job_submit() end", "expected it to end with return { score"),
    (policy("return 1").encode("utf-16"), "expected UTF-8"),
])
def test_a_file_that_is_no_policy_is_rejected(source, message, write):
    assert message in rejection("check", write("a.lua", source))


def test_a_misspelt_parameter_is_rejected(site):
    message = rejection("check", *site("policy: xfactor, params: {mintime: 3}"))
    assert "site.yaml:1: " in message and "did you mean 'min_time'?" in message


def test_a_policy_saved_on_windows_is_the_same(write):
    source = policy("return job.wiat")
    clean = findings(write("a.lua", source), kind="failure", status=1)
    saved = write("a.lua", "\ufeff" + source.replace("\n", "\r\n"))
    assert "a.lua:2: " in clean[0]
    assert findings(saved, kind="failure", status=1) == clean


@pytest.mark.parametrize("table", [
    "account,bonus\nphysics,1500\nbio,-2.5\n",
    "\ufeffaccount;bonus\r\nphysics;1500\r\n;\r\nbio;-2.5\r\n",
    '"account"\t"bonus"\n"physics"\t"1500"\n"bio"\t"-2.5"',
    "Account;Bonus\nphysics;1.500,00\nbio;-2,5\n",
    "ACCOUNT\tBONUS\nphysics\t1\u202f500\nbio\t-2,50\n",
    ',,\n,Account,Bonus\n,physics,"1,500.00"\n,bio,-2.5\n',
    "| account | bonus |\n|---|--:|\n| physics | 1'500 |\n| bio | -2.5 |\n",
])
def test_a_table_may_come_from_a_spreadsheet(table, site, write):
    write("bonus.csv", table)
    rows = rank(site("policy: bonus_table, weight: 10, params: {file: bonus.csv}"))
    assert [row["x"] for row in rows] == ["15000", "-25", "0"]


@pytest.mark.parametrize("keys, table, found", [
    ("policy: bonus_table, params: {file: t.csv}", "account,bonus\nbio,5%\n", 'bio has "5%"'),
    ("policy: bonus_table, params: {file: t.csv}", "why,account,bonus\ndue,bio,2\n",
     "put the column 'account' first"),
    ("policy: overuse, params: {awards: t.csv}", ",account,award,used\n0,bio,5,1\n",
     "put the column 'account' first"),
    ("policy: overuse, params: {awards: t.csv}", "account,award,used\nbio,5,n/a\n",
     "bio has \"n/a\" under the header 'used'"),
])
def test_a_cell_that_is_no_number_is_named(keys, table, found, site, write):
    write("t.csv", table)
    assert found in findings(*site(keys), kind="failure", status=1)[0]


@pytest.mark.parametrize("row, cause", [
    (b"caf\xe9;1", "is not UTF-8"), (b"bio\xc2\xa0;1", "no-break space"),
    (b"bio;1.500", "write 1500 or 1.5000")])
def test_a_row_that_would_be_misread_is_rejected(row, cause, site, write):
    write("t.csv", b"account;bonus\n" + row)
    source = site("policy: bonus_table, params: {file: t.csv}")
    message = findings(*source, kind="failure", status=1)[0]
    assert "t.csv:2: " in message and cause in message


@pytest.mark.parametrize("runaway, limits, message", [
    ("while true do end", "", "over the budget of 1000000 instructions"),
    ("for _ = 1, 600 do end", "job_instructions: 500", "over the budget of 500 instructions"),
    ("local s = 'x' while true do s = s .. s end", "memory: 8M", "may hold 8 MiB"),
])
def test_a_runaway_costs_only_its_own_job(runaway, limits, message, site, write):
    write("a.lua", policy(f"if job.account == 'bio' then {runaway} end return 7"))
    rows = rank(site(f"policy: a.lua, limits: {{{limits}}}"), status=3)
    assert [row["x"] for row in rows] == ["7", "0", "7"]
    assert message in rows[1]["errors"]


def test_a_flood_of_prints_is_cut_short(site, write):
    write("a.lua", policy("for _ = 1, 1000 do print('hello') end"))
    log = run("rank", *site("policy: a.lua"), "--jobs", "-", "--now", 100, stdin=JOBS).stderr
    assert log.count("hello") == 50
    assert log.count("it prints too much") == 1


def test_each_policy_is_tried_on_the_clusters_jobs(write):
    user = run_json("rank", *UNIVERSITY)["jobs"][0]["user"]
    write("picky.lua", "return { score = function(job)"
                       f" return job.user == '{user}' and error('no entry') or 1 end }}")
    config = write("site.yaml", "site_factors:\n  - {name: fine, policy: xfactor}\n"
                                "  - {name: picky, policy: picky.lua}\n")
    run("check", "-c", config)
    fine, picky = run_json("check", "-c", config, *UNIVERSITY, status=1)["policies"]
    assert fine["ok"] and not picky["ok"]
    text = picky["findings"][-1]["text"]
    assert "of the cluster's" in text and "picky.lua:1: no entry" in text


@pytest.mark.parametrize("hooks, limit", [
    ("update = function() for _ = 1, 1e9 do end end, score = function() end", "pass"),
    ("score = function() for _ = 1, 1e9 do end end", "job"),
])
def test_an_overrun_names_its_limit(write, hooks, limit):
    write("slow.lua", f"return {{ {hooks} }}")
    config = write("site.yaml", "site_factors: [{name: slow, policy: slow.lua, "
                                "limits: {pass_instructions: 90000, job_instructions: 900}}]")
    assert f"(limits.{limit}_instructions)" in run("check", "-c", config, "--format", "csv",
                                                   status=1).stdout
