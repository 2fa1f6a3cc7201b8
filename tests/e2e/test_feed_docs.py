"""The shell examples of docs/reference/feed.md work as they are printed."""

import re
import subprocess

from feed import Feed, query_file
from program import ROOT, TIMEOUT


def test_the_walk_through_and_the_worker(tmp_path):
    page = (ROOT / "docs/reference/feed.md").read_text()
    script = "".join(re.findall("```sh\n(.*?)```", page, re.S))
    with Feed(tmp_path) as feed:
        printed = subprocess.check_output(
            ["sh", "-ec", script.replace("127.0.0.1:8470", "%s:%d" % feed.address)],
            cwd=tmp_path, encoding="utf-8", timeout=TIMEOUT).splitlines()
        assert "two" in printed and "one" not in printed
        assert query_file(feed.state, "SELECT state FROM jobs") == [("finished",)] * 3
