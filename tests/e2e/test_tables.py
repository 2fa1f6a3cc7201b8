"""Tables in a pipe and on a terminal, and job text that must stay text in every format."""

import json
import unicodedata

import pytest

from program import EXAMPLE, STYLE, UNIVERSITY, XFACTOR, run, run_csv, run_json, run_on_terminal

PLAIN = {"NO_COLOR": "1"}


def width(line):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)


def test_columns_that_say_nothing_are_left_out_at_any_width():
    command = ("rank", *EXAMPLE, *XFACTOR)
    for table in run(*command).stdout, run_on_terminal(300, *command, env=PLAIN):
        assert table.splitlines()[0].split() == [
            "RANK", "ID", "USER", "WAIT", "LIMIT", "PRIORITY", "XFACTOR", "NAME"]
        assert "OTHER" not in table and "no factors" not in table


def test_a_configured_factor_keeps_its_column_of_zeros(write):
    config = write("site.yaml", "priority: {weights: {qos: 10}, tres_weights: GRES/gpu=5}\n"
                                "site_factors: [{name: naught, formula: '0'}]\n")
    titles = run("rank", *EXAMPLE, "-c", config).stdout.splitlines()[0].split()
    assert titles[titles.index("PRIORITY"):] == ["PRIORITY", "QOS", "TRES", "NAUGHT", "NAME"]


def test_a_table_without_factors_says_how_to_get_some():
    assert "no factors are configured: see -c FILE" in run("rank", *EXAMPLE).stdout


@pytest.mark.parametrize("columns", [60, 72, 80, 100, 132, 200])
@pytest.mark.parametrize("command", [
    ("rank", *UNIVERSITY), ("explain", 43, *UNIVERSITY), ("explain", 43, "--vs", 44, *UNIVERSITY),
    ("check",)], ids=["rank", "explain", "versus", "check"])
def test_tables_fit_the_terminal(command, columns):
    lines = STYLE.sub("", run_on_terminal(columns, *command, *XFACTOR)).splitlines()
    assert any("xfactor" in line for line in lines)
    assert [line for line in lines if width(line) > columns] == []


@pytest.mark.parametrize("columns", [60, 80, 100])
def test_a_narrow_row_still_adds_up(columns):
    command = ("rank", *UNIVERSITY, *XFACTOR, "--top", 20)
    titles, *rows = [line.split()
                     for line in run_on_terminal(columns, *command, env=PLAIN).splitlines()]
    first = titles.index("PRIO") if "PRIO" in titles else titles.index("PRIORITY")
    signs = [-1 if title == "NICE" else 1 for title in titles[first + 1:] if title != "NAME"]
    for row, job in zip(rows, run_json(*command)["jobs"]):
        assert (row[1], int(row[first])) == (job["id"], job["priority"])
        total = sum(sign * int(cell) for sign, cell in zip(signs, row[first + 1:]))
        assert total == pytest.approx(job["priority"], abs=1 + len(signs) / 2)


def test_only_a_terminal_that_wants_colour_gets_it():
    command = ("rank", *EXAMPLE, *XFACTOR)
    assert STYLE.search(run_on_terminal(80, *command))
    assert "\033" not in run(*command).stdout
    assert "\033" not in run_on_terminal(80, *command, env=PLAIN)
    assert "\033" not in run_on_terminal(80, *command, env={"TERM": "dumb"})


ODD_TEXTS = ["\033[2J\033]0;title\007", "two\nlines\r", "\u009b31m\u202etxet", 'a"b\\c|d;e', "%s%n",
             "=1+1", "@SUM(A1)", "-2", "計算" * 60]


@pytest.fixture(params=ODD_TEXTS, ids=ascii)
def odd(request, write):
    """A text, and a queue whose first job has it in every text field and in a policy's error."""
    text = request.param + "x"
    job = dict.fromkeys(("id", "name", "user", "account", "qos", "partition"), text)
    jobs = write("jobs.jsonl", json.dumps({**job, "submit": 1}) + '\n{"id": "2", "submit": 2}\n')
    config = write("site.yaml", """site_factors:
      - {name: echo, formula: "job.submit == 1 and error(job.name) or 0"}""")
    return text, ("--jobs", jobs, "-c", config)


def assert_commands_nothing(text):
    assert {letter for letter in text if unicodedata.category(letter) in ("Cc", "Cf")} == {"\n"}


def test_job_text_cannot_command_a_terminal(odd):
    text, source = odd
    for command in ("rank",), ("explain", "2", "--vs", text):
        for layout in "table", "json", "csv", "sprio":
            result = run(*command, *source, "--format", layout, status=3)
            assert_commands_nothing(result.stdout + result.stderr)
            assert all(line.startswith("moonrank: ") for line in result.stderr.splitlines())
    shown = STYLE.sub("", run_on_terminal(80, "rank", *source, status=3))
    assert_commands_nothing(shown)
    assert max(map(width, shown.splitlines())) <= 80


def test_job_text_stays_in_its_cell(odd):
    text, source = odd
    job = run_json("rank", *source, status=3)["jobs"][0]
    assert {job[key] for key in ("id", "name", "user", "account", "qos", "partition")} == {text}
    first, _ = run_csv("rank", *source, status=3)
    assert None not in first and first["priority"] == "1"
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in first.values())
    sprio = run("rank", *source, "--format", "sprio", status=3).stdout
    assert [line.count("|") for line in sprio.splitlines()] == [12] * 3


def test_bytes_that_are_not_utf8_become_replacement_characters(write):
    jobs = write("jobs.csv", b"id,submit,name\n1,1,caf\xe9s\n")
    assert run_json("rank", "--jobs", jobs)["jobs"][0]["name"] == "caf\ufffds"
    for layout in "table", "csv":
        assert "caf\ufffds" in run("rank", "--jobs", jobs, "--format", layout).stdout
