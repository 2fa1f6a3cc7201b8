"""The examples of docs/reference/feed.md do what the page says."""

from feed import query_file
from manual_shell import ManualShell


def test_the_walk_through_and_the_worker():
    def run_worker(shell, loop):
        assert "two" in shell.call(loop).splitlines()
        workers.append(loop)

    workers = []
    with ManualShell() as shell:
        shell.follow("docs/reference/feed.md", {"(while .*)": run_worker})
        for name in "state.db", "backup.db":
            states = query_file(shell.directory / name, "SELECT state FROM jobs")
            assert states == [("finished",)] * 3
    assert workers
