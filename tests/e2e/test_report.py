"""The page that `moonrank replay --report` writes."""

import re
from html.parser import HTMLParser

import pytest

from program import ROOT, XFACTOR, run_json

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
    assert all(f"{run['mean_bounded_slowdown']:.1f}" in page.text for run in runs)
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
