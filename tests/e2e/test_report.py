"""The page that `moonrank replay --report` writes."""

import json
import re
from html.parser import HTMLParser

import pytest

from program import ROOT, XFACTOR, run, run_json

SAMPLE = ROOT / "examples" / "sample.swf"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.text, self.tags, self.attributes = source, "", set(), set()
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def report(tmp_path):
    def replay(*arguments):
        runs = run_json("replay", *arguments, "--report", tmp_path / "page.html")["runs"]
        return runs, Page((tmp_path / "page.html").read_text(encoding="utf-8"))

    return replay


def log_of(count, recorded_wait):
    return "; MaxProcs: 2\n" + "".join(
        f"{n} {n * 50} {recorded_wait} 90 1 -1 -1 1 {100 + n % 7} -1 1 {n % 997} 1 -1 -1 -1 -1 -1\n"
        for n in range(1, count + 1))


def test_tells_the_finding_and_keeps_text_as_text(report, write):
    odd = write("<img src=x>&'.yaml", "")
    runs, page = report(SAMPLE, "-c", odd, *XFACTOR)
    assert runs[1]["mean_wait"] < runs[0]["mean_wait"]
    assert re.search(r"Going from \S*<img src=x>&'.yaml to \S*xfactor.yaml cuts the mean wait",
                     page.text)
    assert all(f"{one['mean_bounded_slowdown']:.1f}" in page.text for one in runs)
    assert all(words in page.text for words in ("This log is generated", "Who gains", "leaves out"))
    assert not page.tags & {"script", "img", "link"} and not page.attributes & {"src", "href"}


@pytest.mark.parametrize("recorded_wait, finding", [(-1, "Under first come"), (30, "log recorded")])
def test_one_job_is_enough(report, write, recorded_wait, finding):
    _, page = report(write("one.swf", log_of(1, recorded_wait)))
    assert finding in page.text and "generated" not in page.text
    assert not re.search(r"\b(nan|inf)\b", page.source)


def test_size_does_not_grow_with_the_log(report, write):
    small, large = (len(report(write("log.swf", log_of(count, 30)))[1].source)
                    for count in (300, 30000))
    assert large < 1.2 * small


def warnings_of(result):
    return [line.removeprefix("moonrank: ") for line in result.stderr.splitlines()]


def site_factor(write, name, score, more=""):
    write(f"{name}.lua", f"return {{ score = function(job) return {score} end }}")
    return write(f"{name}.yaml", "version: 1\nsite_factors:\n"
                 f"- {{name: mine, policy: {name}.lua, weight: 1000}}\n{more}")


def gpu_log(write):
    """Four accounts with long names take turns. Every fifth job has no time limit."""
    rows = (f"{n}|user{n % 4}|{'department-of-computational-' * 2}{n % 4}|"
            f"{('gpu', 'cpu')[n % 2]}|{1700000000 + n}|{60 + n % 4 * 900}|"
            f"{f'0{1 + n % 4}:00:00' if n % 5 else 'UNLIMITED'}|cpu=4,gres/gpu=4\n"
            for n in range(1, 31))
    header = "JobID|User|Account|Partition|Submit|ElapsedRaw|Timelimit|AllocTRES\n"
    return write("sacct.txt", header + "".join(rows)), "--cpus", 8


def test_a_pool_names_what_it_leaves_out(write):
    pool, weights = warnings_of(run("replay", *gpu_log(write), "--use-run-times", *XFACTOR))[1:]
    assert "the GPUs of 30 jobs, the bounds of 2 partitions" in pool and "--slurm-dir" in pool
    assert "none of Slurm's weights" in weights and "--slurm-dir" in weights
    weighted = site_factor(write, "aged", 1, "priority: {weights: {age: 10}}")
    assert "weights" not in run("replay", *gpu_log(write), "-c", weighted).stderr
    assert run("replay", write("log.swf", log_of(9, 30)), *XFACTOR).stderr == ""


def test_every_warning_is_in_the_report_and_a_failure_never_wins(write, tmp_path):
    configs = (site_factor(write, "shares", 0, "priority: {weights: {fairshare: 10}}"),
               site_factor(write, "broken",
                           "job.user == 'user3' and error('<no>') or 1e5 - job.time_limit"),
               site_factor(write, "slow", "job.time_limit"))
    result = run("replay", *gpu_log(write), "--use-run-times", "--report", tmp_path / "page.html",
                 *(word for config in configs for word in ("-c", config)), "--format", "json",
                 status=3)
    page, reply = Page((tmp_path / "page.html").read_text()), json.loads(result.stdout)
    assert all(words in result.stderr for words in ("6 of 30 jobs", "equal shares", "<no>"))
    assert [line for line in warnings_of(result) if line not in page.text] == []
    assert sorted(reply["warnings"]) == sorted(warnings_of(result)[:-1])
    assert min(reply["runs"], key=lambda one: one["mean_wait"])["error"]
    assert "Going from shares.yaml to slow.yaml" in page.text
