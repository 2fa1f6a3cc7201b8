"""The command line: help, its examples, mistakes, and the manual page."""

import gzip
import re
import shlex
import shutil

import pytest

from program import EXAMPLE, ROOT, SITES, UNIVERSITY, XFACTOR, run, run_csv, run_json

COMMANDS = ["rank", "explain", "check"]
MANUAL = (ROOT / "docs/reference/commands.md").read_text(encoding="utf-8")


def test_the_overview_lists_the_commands():
    overview = run("--help").stdout
    assert all(f"\n  {command} " in overview for command in COMMANDS)
    assert run("help").stdout == run(status=2).stderr == overview
    assert re.fullmatch(r"moonrank \d+\.\d+\.\d+\n", run("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_in_help_run(command, tmp_path):
    snapshot = shutil.copytree(SITES / "university", tmp_path / "snapshot")
    (tmp_path / "squeue.json").write_bytes(
        gzip.decompress((snapshot / "squeue.json.gz").read_bytes()))
    for original, name in [("examples/queue.csv", "queue.csv"), ("conf/xfactor.yaml", "site.yaml"),
                           ("policies/agetime.lua", "mine.lua")]:
        shutil.copy(ROOT / original, tmp_path / name)
    page = run(command, "--help").stdout
    assert page == run("help", command).stdout
    assert max(map(len, page.splitlines())) <= 80
    examples = re.findall(r"^  moonrank ([^|\n]+)", page, re.MULTILINE)
    assert len(examples) >= 3
    for words in map(shlex.split, examples):
        assert run(*words, cwd=tmp_path).stdout


@pytest.mark.parametrize("arguments, message", [
    (["rnak"], "did you mean 'rank'"),
    (["--jobs", "x"], "must come before '--jobs'"),
    (["rank"], "needs a source"),
    (["rank", "queue.csv"], "unexpected argument 'queue.csv'"),
    (["rank", *EXAMPLE, *UNIVERSITY], "give one"),
    (["rank", *EXAMPLE, "--fromat", "json"], "did you mean '--format'"),
    (["rank", *EXAMPLE, "--part=gpu"], "no option '--part': did you mean '--partition'"),
    (["rank", *EXAMPLE, "--vs", "1"], "no option '--vs'"),
    (["rank", *EXAMPLE, "-x"], "no option '-x'"),
    (["rank", *EXAMPLE, "--format", "xml"], "use table, json, csv or sprio"),
    (["rank", *EXAMPLE, "--top", "-1"], "'-1' is not a count"),
    (["rank", *EXAMPLE, "--top"], "--top needs a value"),
    (["rank", *EXAMPLE, "--now", "5"], "--now is given twice"),
    (["rank", *EXAMPLE, "--interpret=no"], "takes no value"),
    (["rank", *UNIVERSITY, "--now", "teatime"], "--now: 'teatime'"),
    (["explain", *EXAMPLE], "needs a job id"),
    (["check"], "check needs -c FILE"),
    (["check", "xfactor", *XFACTOR], "not both"),
    (["check", "xfactor", *UNIVERSITY], "list 'xfactor' under site_factors"),
    (["check", "xfactor", "--format", "sprio"], "no format 'sprio'"),
])
def test_bad_usage_says_what_is_wrong_and_where_help_is(arguments, message):
    result = run(*arguments, status=2)
    problem, advice = result.stderr.splitlines()
    assert message in problem and "--help" in advice and result.stdout == ""


def test_check_passes_or_fails_in_each_format(write):
    wrong = write("wrong.lua", "return { score = function(job) return job.timelimit end }")
    for subject, status in (XFACTOR, 0), (("xfactor",), 0), ((wrong,), 1):
        assert ("is ok" in run("check", *subject, status=status).stdout) == (status == 0)
        assert run_json("check", *subject, status=status)["ok"] == (status == 0)
        kinds = {row["kind"] for row in run_csv("check", *subject, status=status)}
        assert ("failure" in kinds) == (status == 1)


def keys_of(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_of, value.values()))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


@pytest.mark.parametrize("command", [
    ("rank", *EXAMPLE), ("explain", "113", "--vs", "114", *EXAMPLE), ("check",)], ids=COMMANDS)
def test_the_manual_names_every_option_and_field(command):
    names = keys_of(run_json(*command, *XFACTOR)) | set(run_csv(*command, *XFACTOR)[0])
    names |= set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", run("help", command[0]).stdout, re.M))
    assert not [name for name in names - {"xfactor"} if not re.search(f"`{name}[` ]", MANUAL)]
