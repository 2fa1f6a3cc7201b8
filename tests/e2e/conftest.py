"""Fixtures for every end-to-end test. The ways to run the program are in program.py."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("feed", "manual_shell", "program", "waiting")

from daemon import Daemon  # noqa: E402
from page_sites import QUICK, SLOW, jobs_csv, policy  # noqa: E402
from program import EXAMPLE_NOW, ROOT, UNIVERSITY  # noqa: E402
from skips import UNAVOIDABLE, skip_unavoidably  # noqa: E402


def fail_avoidable_skip(report):
    if not report.skipped or not os.environ.get("MOONRANK_NO_SKIPS"):
        return
    reason = str(report.longrepr)
    if UNAVOIDABLE not in reason:
        report.outcome = "failed"
        report.longrepr = f"MOONRANK_NO_SKIPS is set, so this is a failure. {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_avoidable_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_avoidable_skip((yield).get_result())


@pytest.fixture
def test_data():
    """The directory of large outside data."""
    directory = os.environ.get("MOONRANK_TEST_DATA")
    if not directory:
        skip_unavoidably("MOONRANK_TEST_DATA does not name a directory of outside data")
    return Path(directory).resolve()


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes under a name in the test's own directory, and returns the path."""
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_disk(tmp_path):
    """An empty file system of 1 MiB, for a test to fill."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, check=False).returncode:
        pytest.skip("a tmpfs cannot be mounted here")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    from browser import Browser  # Only the tests that use a browser need Selenium.

    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.driver.quit()


@pytest.fixture
def page(browser):
    """The shared browser, with a desktop's window and an empty console."""
    browser.emulate()
    browser.complaints()
    yield browser
    browser.driver.get("about:blank")


@pytest.fixture(scope="module")
def university():
    with Daemon(*UNIVERSITY, "-c", ROOT / "conf" / "university.yaml") as daemon:
        yield daemon


@pytest.fixture
def site(write):
    """Makes a daemon whose first site factor is mine.lua; `more` continues its configuration."""
    def make(jobs=(SLOW, QUICK), lua=policy(), more="", **options):
        write("mine.lua", lua)
        config = "version: 1\nsite_factors:\n- {name: mine, policy: mine.lua, weight: 1000}\n"
        return Daemon("--jobs", write("jobs.csv", jobs_csv(jobs)), "--now", EXAMPLE_NOW,
                      "-c", write("site.yaml", config + more), **options)

    return make
