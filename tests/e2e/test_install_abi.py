"""The ABI check, on headers that have been changed."""

import shutil
import subprocess
import sys

import pytest

from installed import without_sanitizers
from program import ROOT

pytestmark = without_sanitizers


@pytest.fixture
def check(tmp_path):
    include = shutil.copytree(ROOT / "include", tmp_path / "include")

    def after(header, old, new, verb="check"):
        path = include / "moonrank" / header
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
        return subprocess.run([sys.executable, ROOT / "tests/lint/abi.py", verb, include],
                              capture_output=True, text=True, check=False)

    return after


@pytest.mark.parametrize("header, old, new, complaint", [
    ("job.h", "int64_t nodes;", "int64_t racks, nodes;", "field mr_job.cpus was"),
    ("job.h", "int64_t gpus;", "double gpus;", "field mr_job.gpus was"),
    ("job.h", "job.deadline = MR_NEVER", "job.deadline = 0", "default mr_job.deadline was"),
    ("job.h", "MR_HELD,", "MR_PAUSED, MR_HELD,", "constant MR_HELD was 3, and is now 4"),
    ("base.h", "MR_SITE_MAX 2147483645", "MR_SITE_MAX 1", "constant MR_SITE_MAX was"),
    ("base.h", "(*mr_log)(void *data, ", "(*mr_log)(", "type mr_log was"),
    ("engine.h", "mr_pass(mr_engine *engine, mr_time", "mr_pass(mr_engine *engine, int",
     "function mr_pass was"),
    ("engine.h", "MR_API void mr_walk", "void mr_walk", "function mr_walk was exported"),
    ("engine.h", "void mr_walk(", "void mr_stroll(", "function mr_walk is gone"),
    ("engine.h", "} mr_bucket;", "int more; } mr_bucket;", "mr_bucket is fixed"),
    ("rules.h", "} mr_site_factor;", "bool more; } mr_site_factor;", "padding"),
])
def test_a_break_is_caught(check, header, old, new, complaint):
    result = check(header, old, new)
    assert result.returncode == 1 and complaint in result.stderr


@pytest.mark.parametrize("header, old, new", [
    ("job.h", "} mr_job;", "int64_t more; } mr_job;"),
    ("engine.h", "} mr_row;", "size_t more; } mr_row;"),
    ("base.h", "} mr_code;", "MR_EMORE } mr_code;"),
    ("web.h", "MR_END_DECLS", "MR_API void mr_more(void);\nMR_END_DECLS"),
])
def test_growth_is_allowed_and_then_held_to(check, header, old, new):
    assert check(header, old, new, "record").returncode == 0
    assert "is gone" in check(header, new, old).stderr
