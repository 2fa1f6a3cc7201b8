"""A bad file, key or value gets one message: the file, the line, the value, what was expected."""

import gzip
import shutil

import pytest

from program import EXAMPLE, ROOT, SITES, rejection

BAD_JOBS = [
    ("id,submit\n1,100\n2,yesterday\n", 3, "'yesterday'", "expected"),
    ("id,submit\n1,01/02/2024\n", 2, "'01/02/2024'", "as in 2024-03-01"),
    ("id,submit,time_limit\n1,100,soon\n", 2, "'soon'", "expected"),
    ("id,submit,cpus\n1,100,-4\n", 2, "'-4'", "expected"),
    ("id,submit,memory\n1,100,4Q\n", 2, "'4Q'", "expected"),
    ("id,submit,state\n1,100,sleepy\n", 2, "'sleepy'", "ready"),
    ("id,submit\n7,100\n\n7,200\n", 4, "'7'", "each needs its own"),
    ("id,submit\n1,100\n2,100,3\n", 3, "3 cells", "expected 2"),
    ("id,user\n1,amara\n", 1, "'submit'", "expected"),
    ('{"id": 1, "submit": 100}\n{"id": 2, "submit": "x"}\n', 2, "'x'", "expected"),
    ('{"id": 1, "submit": 100}\n{"id": 2, "submit": NaN}\n', 2, "NaN", "not valid JSON"),
]

BAD_CONFIGURATIONS = [
    ("version: 1\npriorty: {}\n", 2, "'priorty'", "'priority'"),
    ("version: 2\n", 1, "2", "1"),
    ("priority:\n  max_age: 7\n", 2, "'7'", "expected a unit"),
    ("priority:\n  fairshare: fairest\n", 2, "'fairest'", "fair_tree"),
    ("priority:\n  weights:\n    age: -5\n", 3, "'-5'", "expected"),
    ("priority:\n\tmax_age: 7d\n", 2, "max_age: 7d", "use spaces"),
    ("site_factors:\n  - policy: xfacter\n", 2, "'xfacter'", "'xfactor'"),
    ("site_factors:\n  - policy: xfactor\n    weight: heavy\n", 3, "'heavy'", "expected"),
    ("site_factors:\n  - policy: xfactor\n    params: {min_tim: 1m}\n", 3, "'min_tim'", "min_time"),
    ("site_factors:\n  - policy: xfactor\n    params: {min_time: x}\n", 3, "'x'", "expected"),
]


def assert_tells(message, place, value, expected):
    assert message.startswith(f"moonrank: {place}: ")
    cause = message.removeprefix(f"moonrank: {place}: ")
    assert value in cause and expected in cause


@pytest.mark.parametrize("text, line, value, expected", BAD_JOBS)
def test_a_bad_job_file(text, line, value, expected, write):
    path = write("jobs", text)
    assert_tells(rejection("rank", "--jobs", path), f"{path}:{line}", value, expected)


@pytest.mark.parametrize("text, line, value, expected", BAD_CONFIGURATIONS)
@pytest.mark.parametrize("command", [("rank", *EXAMPLE), ("check",)], ids=["rank", "check"])
def test_a_bad_configuration(command, text, line, value, expected, write):
    path = write("site.yaml", text)
    assert_tells(rejection(*command, "-c", path), f"{path}:{line}", value, expected)


@pytest.mark.parametrize("name, key", [
    ("config.txt", "PriorityWeightAge"), ("partitions.txt", "PriorityTier"),
    ("nodes.txt", "CPUTot")])
def test_a_bad_value_in_a_snapshot(name, key, tmp_path):
    path = shutil.copytree(SITES / "university", tmp_path / "copy") / name
    before, rest = path.read_text().split(key, 1)
    path.write_text(f"{before}{key}=many{rest.lstrip(' =')}")
    line = before.count("\n") + 1
    assert_tells(rejection("rank", "--slurm-dir", path.parent), f"{path}:{line}", "'many",
                 "expected")


def test_a_policy_that_does_not_parse(write):
    write("mine.lua", "return {\n  score = function(job) return 1 + end,\n}\n")
    config = write("site.yaml", "site_factors: [{policy: mine.lua}]")
    assert "mine.lua:2: " in rejection("rank", *EXAMPLE, "-c", config)


def test_a_file_that_was_cut_short(write):
    whole = gzip.compress(b"id,submit\n" + b"".join(b"%d,100\n" % i for i in range(1000)))
    for path in write("a.gz", whole[:-20]), write("b.json", '{"jobs": [{"id": 1, "submit": 1}'):
        assert rejection("rank", "--jobs", path).startswith(f"moonrank: {path}")


@pytest.mark.parametrize("arguments, message", [
    (["--jobs", "nowhere"], "nowhere"), (["--slurm-dir", "nowhere"], "nowhere"),
    ([*EXAMPLE, "-c", "nowhere"], "nowhere: cannot open it: No such file"),
    (["--jobs", "docs"], "Is a directory"), (["--slurm-dir", "dev"], "expected the directory"),
    ([*EXAMPLE, "-c", "policies/xfactor.lua"], "is a policy: expected a YAML configuration")])
def test_a_path_to_the_wrong_thing(arguments, message):
    assert message in rejection("rank", *arguments, cwd=ROOT)
