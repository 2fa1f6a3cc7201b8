"""What the first release shipped, wrote and answered still works. See tests/release/README.md."""

import gzip
import re
import shutil

import pytest

from feed import Feed
from installed import BUILD, STRICT, call, without_sanitizers
from mock_slurm import MockSlurm
from plugin_lab import PluginLab
from program import run
from release import RELEASE, observe, recorded, unpack_shipped
from served import NOW


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    return unpack_shipped(tmp_path_factory.mktemp("shipped"))


def test_no_option_field_route_or_metric_is_lost_and_priorities_are_the_same(shipped, tmp_path):
    today = observe(shipped, tmp_path)
    assert today.keys() == recorded().keys()
    assert {subject: words - today[subject] for subject, words in recorded().items()
            if not words <= today[subject]} == {}


@pytest.mark.parametrize("mode", [(), ("--interpret",)])
def test_its_policies_pass_their_own_examples(shipped, mode):
    policies = sorted(shipped.rglob("*.lua"))
    assert len(policies) == 15
    for policy in policies:
        run("check", policy, *mode)


def compile_with_its_headers(shipped, source, program):
    call("cc", *STRICT, f"-I{shipped}/include", source, "-o", program, f"-L{BUILD}", "-lmoonrank",
         f"-Wl,-rpath,{BUILD}")
    return program


@without_sanitizers
def test_the_library_has_every_function_of_its_headers(shipped):
    headers = "".join(path.read_text() for path in shipped.glob("include/moonrank/*.h"))
    declared = re.findall(r"(?m)^MR_API [^(]*?(mr_\w+)\(", headers)
    exported = call("nm", "-D", "--defined-only", "-j", BUILD / "libmoonrank.so.0").split()
    assert "mr_open" in declared
    assert {f"{name}@@MOONRANK_0" for name in declared} <= set(exported)


@without_sanitizers
def test_a_program_with_its_headers_gets_the_same_results(shipped, tmp_path):
    host = compile_with_its_headers(shipped, RELEASE / "host.c", tmp_path / "host")
    assert call(host, shipped / "conf" / "xfactor.yaml") == (RELEASE / "host.txt").read_text()


@without_sanitizers
def test_its_example_scheduler_runs(shipped, write, tmp_path):
    example = shipped / "examples" / "scheduler"
    scheduler = compile_with_its_headers(shipped, example / "scheduler.c", tmp_path / "scheduler")
    jobs = write("jobs", "ann 3600 echo long\nbob 60 echo short\n")
    assert call("sh", "-c", '"$0" "$1" 1 <"$2"', scheduler, example / "scheduler.yaml",
                jobs) == "short\nlong\n"


def test_its_feed_database_opens_after_a_crash(tmp_path):
    for packed in RELEASE.glob("feed/*.gz"):
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    with Feed(tmp_path, now=NOW + 100) as feed:
        assert feed.take(key="worker")["id"] == "taken"
        assert feed.take()["id"] == "first"
        assert feed.take()["extra"] == {"command": "make é"}
        assert feed.take() is None
        feed.change("done", 409, action="cancel")
        feed.change("held", action="release")
        assert feed.drain() == ["held"]


@pytest.mark.parametrize("writer, sites", [
    ("write-back", (10, 53, 30)), ("plugin-running", (510, 753, 530)),
    ("plugin-stopped", (510, 753, 530))])
def test_its_state_file_gives_back_the_value_set_by_hand(tmp_path, write, writer, sites):
    slurm = MockSlurm(tmp_path)
    for job, site in enumerate(sites, 1):
        slurm.submit(job, site=site)
    shutil.copy(RELEASE / writer / "moonrank.state", tmp_path)
    config = write("site.yaml", f"slurm: {{state_dir: {tmp_path}}}")
    run("slurm", "clear", "-c", config, env=slurm.env)
    assert slurm.sites() == {1: 0, 2: 33, 3: 0}


def test_today_s_plugin_goes_on_from_the_files_of_its_plugin():
    """There is no /etc/slurm/moonrank.yaml, so only the stored copy can give points."""
    with PluginLab("--light") as lab:
        first, second = lab.submit("-n1", user="alice"), lab.submit("-n2", user="bob")
        lab.update(first, "SiteFactor=510")
        lab.update(second, "SiteFactor=753")
        shutil.copytree(RELEASE / "plugin-stopped", lab.state, dirs_exist_ok=True)
        lab.recalculate()
        lab.wait_for_log("using the last good policies")
        lab.update(second, "NumCPUs=4")
        new = lab.submit("-n5", user="alice")
        assert lab.sites() == {first: 510, second: 700 + 40 + 33, new: 550}
