"""One hostile text, sent through every command and route that writes job text out."""

import csv
import io
import json
import re
import unicodedata
from html.parser import HTMLParser
from urllib.parse import quote

import pytest
import yaml

from daemon import Daemon
from feed import Feed
from program import run
from waiting import wait_for

# A formula, terminal commands, a direction override, markup, quotes, and a second line that would
# be a formula, a metric, a log entry or a YAML key. Every output must keep the word at its start.
WORD = '=mark(1),@x;"\'\\\033[2J\007\u009b\u202e<script>&</svg>%s%n'
TEXT = WORD + "\r\n+injected: 1\n-x"
TEXT_FIELDS = ("id", "name", "user", "account", "qos", "partition")
ECHO = """priority: {weights: {age: 1000}}
site_factors:
  - {name: echo, formula: "job.submit == 1 and error(job.name) or 0"}
"""


def assert_inert(text):
    assert {letter for letter in text if unicodedata.category(letter) in ("Cc", "Cf")} <= {"\n"}
    assert not re.search(r"^\W*injected", text, re.MULTILINE)


def assert_no_formula(text):
    header, *rows = csv.reader(io.StringIO(text), strict=True)
    assert rows and {len(row) for row in rows} == {len(header)}
    for cell in (cell for row in (header, *rows) for cell in row):
        assert not re.match(r"\s*[=+@]|\s*-(?![\d.e+-]+$)", cell), cell
        assert_inert(cell.replace("\n", " "))


def check_formats(*command, status=0):
    """Returns all that the command printed."""
    printed = ""
    for layout in "table", "json", "csv":
        result = run(*command, "--format", layout, status=status)
        assert_inert(result.stderr)
        (assert_no_formula if layout == "csv" else assert_inert)(result.stdout)
        if layout == "json":
            assert json.loads(result.stdout)
        printed += result.stdout
    return printed


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def queue(write):
    job = dict.fromkeys(TEXT_FIELDS, TEXT) | {"partition": TEXT.replace(",", ""), TEXT: TEXT}
    jobs = [job | {"submit": 1}, job | {"id": TEXT + "2", "submit": 2}, {"id": "3", "submit": 3}]
    return "--jobs", write("jobs.json", json.dumps(jobs)), "--now", 90000


@pytest.fixture
def log(write):
    """Only a job's name can have several lines in sacct's output, but a file's name can too."""
    rows = [f"{n}|{1700000000 + n * 60}|600|{n % 3 + 1}0|2|{WORD}|{WORD}|{WORD}|{WORD}|{TEXT}\n"
            for n in range(1, 61)]
    header = "JobID|Submit|ElapsedRaw|TimelimitRaw|NCPUS|User|Account|QOS|Partition|JobName\n"
    return write(TEXT.replace("/", "") + ".txt", header + "".join(rows)), "--cpus", 4


def test_rank_explain_and_diff(queue, write):
    config = write("echo.yaml", ECHO)
    for command in ("rank",), ("explain", TEXT), ("explain", "3", "--vs", TEXT):
        assert "mark" in check_formats(*command, *queue, "-c", config, status=3)
    newest_first = write("new.yaml", "site_factors: [{name: late, formula: job.submit * 1000}]")
    assert "mark" in check_formats("diff", newest_first, *queue)


@pytest.mark.parametrize("field", ["submit", "state", "cpus", "time_limit", "memory", "id"])
def test_errors(field, write):
    job = {"id": "1", "submit": 1, field: TEXT}
    message = run("rank", "--jobs", write("jobs.json", json.dumps([job, job])), status=1).stderr
    assert "mark" in message
    assert_inert(message)


def test_replay(log, write, tmp_path):
    config = write(TEXT.replace("/", "") + ".yaml", "priority: {weights: {fairshare: 10}}")
    assert "mark" in check_formats("replay", *log, "-c", config, "--by", "user,account")
    files = {name: tmp_path / name for name in ("report", "jobs-csv", "trace", "activity")}
    run("replay", *log, "-c", config, *(f"--{name}={path}" for name, path in files.items()))
    assert_no_formula(files["jobs-csv"].read_text())
    page = Tags(files["report"].read_text())
    assert "script" not in page.names and "<script>" in page.text
    for name in "trace", "activity":
        assert "mark" not in files[name].read_text()


def test_tune(log, write, tmp_path):
    config = write(TEXT.replace("/", "") + ".yaml",
                   "site_factors: [{policy: xfactor, weight: 5}]\n")
    tuned = tmp_path / "tuned.yaml"
    result = run("tune", *log, "-c", config, "--vary", "xfactor.weight=1..9", "--trials", 4,
                 "-o", tuned)
    assert_inert(result.stdout + result.stderr + tuned.read_text())
    assert list(yaml.safe_load(tuned.read_text())) == ["site_factors"]


def test_slurm_import(write):
    name = "=mark:'{[&*!|>%@"  # It rejects one that it could not show.
    conf = write(TEXT.replace("/", ""), f"""PriorityType=priority/multifactor
PriorityParameters={WORD.replace('"', "")}
NodeName=n1 CPUs=2
PartitionName="{name}" Nodes=n1
""")
    result = run("slurm", "import", conf)
    assert_inert(result.stdout + result.stderr)
    assert [entry["name"] for entry in yaml.safe_load(result.stdout)["partitions"]] == [name]


def assert_metrics_are_well_formed(daemon):
    text = daemon.request("/metrics").text
    assert_inert(text)
    sample = r'moonrank_\w+(\{\w+="([^"\\]|\\["\\n])*"\})? \S+'
    assert all(re.fullmatch(f"# .*|{sample}", line) for line in text.splitlines())
    assert "mark" in text


def test_daemon(queue, write, tmp_path):
    trace = tmp_path / "trace"
    with Daemon(*queue, "-c", write("echo.yaml", ECHO), "--trace", trace) as daemon:
        assert daemon.get("jobs/" + quote(TEXT, safe=""))
        for route in "jobs", "status", "policies", "jobs/no" + quote(TEXT, safe=""):
            assert_inert(daemon.request("/api/v1/" + route).text)
        assert_metrics_are_well_formed(daemon)
        wait_for(lambda: "mark" in daemon.log())
        assert_inert(daemon.log())
    assert "mark" not in trace.read_text()


def test_feed(tmp_path):
    job = dict.fromkeys(TEXT_FIELDS, TEXT) | {"partition": "mark\033\n\"", "submit": 1, TEXT: TEXT}
    with Feed(tmp_path, ECHO) as feed:
        assert feed.send("POST", "jobs", [job]).status == 200
        feed.reload()
        assert_metrics_are_well_formed(feed)
        replies = [feed.send("POST", "jobs", [job | {"id": "2", "cpus": TEXT}]),
                   feed.send("POST", "take"), feed.send("GET", "running")]
        for reply in replies:
            assert "mark" in reply.text and "json" in reply.headers["Content-Type"]
            assert_inert(reply.text)
        assert json.loads(replies[1].text)["name"] == TEXT
        assert_inert(feed.log())
