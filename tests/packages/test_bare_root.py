"""Each package works in a root that holds nothing else but glibc 2.28."""

import gzip
import json
import os
import signal
from pathlib import Path

import pytest

from feed import AMARA, Feed
from installed import call, needed
from portable import in_bare_root
from program import EXAMPLE_NOW, ROOT

SHARE = "/opt/share/moonrank"
GLIBC_LIBRARIES = {"c", "m", "pthread"}


@pytest.fixture
def bare(prefix, tmp_path):
    return in_bare_root(prefix, tmp_path)


def test_the_root_has_glibc_2_28_and_none_of_the_libraries(bare):
    assert "version 2.28" in call(*bare, "/lib64/libc.so.6").splitlines()[0]
    with pytest.raises(AssertionError, match="GLIBC_|error while loading shared libraries"):
        call(*bare, "--ro-bind", ROOT / "build" / "moonrank", "/usual", "/usual", "--version")


def test_the_program_names_only_glibc(prefix):
    program = prefix / "bin" / "moonrank"
    assert needed(program) <= GLIBC_LIBRARIES
    assert "PATH)" not in call("readelf", "-d", program)  # Neither RPATH nor RUNPATH.


@pytest.mark.parametrize("arguments", [
    f"rank --jobs {{}}/examples/queue.csv -c {{}}/conf/xfactor.yaml --now {EXAMPLE_NOW}",
    "replay {}/examples/sample.swf -c {}/conf/first-come.yaml -c {}/conf/xfactor.yaml",
])
def test_it_answers_as_the_build_on_the_system_s_libraries_does(bare, arguments):
    def answer(runner, share):
        words = [word.format(share) for word in arguments.split()]
        return call(*runner, *words, "--format", "csv").replace(str(share), "")

    usual = answer([ROOT / "build" / "moonrank"], ROOT)
    assert len(usual.splitlines()) > 2
    assert answer([*bare, "/opt/bin/moonrank"], SHARE) == usual


def test_it_reads_compressed_and_quoted_files(bare, tmp_path):
    jobs = tmp_path / "jobs.csv.gz"
    jobs.write_bytes(gzip.compress(b'id,submit,name\n1,5,"a, ""b"""\n'))
    ranking = call(*bare, "/opt/bin/moonrank", "rank", "--jobs", jobs, "--format", "json")
    assert [job["name"] for job in json.loads(ranking)["jobs"]] == ['a, "b"']


class BareFeed(Feed):
    def stop(self):
        """Signals the daemon itself, as bwrap passes no signal on."""
        pid = self.process.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            os.kill(int(child), signal.SIGTERM)
        self.process.wait()
        return super().stop()


def test_it_serves_the_page_and_a_feed_that_survives_a_restart(bare, tmp_path):
    options = {"runner": bare, "program": "/opt/bin/moonrank"}
    with BareFeed(tmp_path, **options) as feed:
        assert "<!doctype html>" in feed.request("/").text.lower()
        feed.submit({"id": "low", **AMARA}, {"id": "high", "manual": 50, **AMARA})
        assert "moonrank_generation" in feed.request("/metrics").text
    with BareFeed(tmp_path, **options) as feed:
        assert feed.drain() == ["high", "low"]
