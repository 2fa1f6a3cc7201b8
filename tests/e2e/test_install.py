"""Programs outside the tree, built against an installation that has since been moved."""

import json
import re
import shlex
import signal
import subprocess
import urllib.request

import pytest

from installed import (BUILD, ENGINE_ONLY, MANUAL_FUNCTIONS, SIX_CALLS, STRICT, call, needed,
                       without_sanitizers)
from manual_shell import ManualShell
from program import ROOT, TIMEOUT, XFACTOR
from waiting import wait_until_idle, wait_until_quiet

pytestmark = without_sanitizers

SITE = """version: 1
priority: {decay_half_life: 0}
accounts: [{name: lab, users: [{name: ann}, {name: bob}]}]
site_factors: [{policy: xfactor, weight: 1000}]
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", BUILD, "--prefix", directory / "first")
    return (directory / "first").rename(directory / "moved")


@pytest.fixture(scope="module")
def libdir(prefix):
    return next(prefix.rglob("libmoonrank.so")).parent


@pytest.fixture(scope="module")
def flags(libdir):
    def ask(*words):
        found = call("pkg-config", "--cflags", "--libs", *words,
                     PKG_CONFIG_PATH=str(libdir / "pkgconfig"))
        return [*shlex.split(found), f"-Wl,-rpath,{libdir}"]

    return ask


def build_c99(source, directory, flags):
    call("cc", "-std=c99", *STRICT, "-xc", "-", "-o", directory / "program", *flags, stdin=source)
    return directory / "program"


def test_the_shared_library_exports_what_the_headers_declare(prefix, libdir):
    headers = "".join(path.read_text() for path in (prefix / "include" / "moonrank").iterdir())
    declared = re.findall(r"^MR_API [^(]*?(mr_\w+)\(", headers, re.MULTILINE)
    exported = call("nm", "-D", "--defined-only", "-j", libdir / "libmoonrank.so").split()
    assert "mr_open" in declared
    assert set(exported) == {"MOONRANK_0", *(f"{name}@@MOONRANK_0" for name in declared)}
    assert "soname: [libmoonrank.so.0]" in call("readelf", "-d", libdir / "libmoonrank.so")


def test_the_static_library_keeps_to_its_prefix(libdir):
    symbols = call("nm", "-g", "--defined-only", "-j", libdir / "libmoonrank.a").split()
    assert "mr_open" in symbols
    assert [name for name in symbols if not name.startswith("mr_")] == []


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++11")])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_header_stands_alone(prefix, compiler, language, standard):
    for header in (prefix / "include" / "moonrank").iterdir():
        call(compiler, f"-std={standard}", *STRICT, f"-I{prefix}/include", "-fsyntax-only",
             f"-x{language}", "-", stdin=f"#include <moonrank/{header.name}>\n")


@pytest.mark.parametrize("static", [False, True])
def test_the_manual_s_six_calls(flags, tmp_path, static):
    found = flags("moonrank")
    if static:
        found = ["-l:libmoonrank.a" if flag == "-lmoonrank" else flag
                 for flag in flags("--static", "moonrank")]
    program = build_c99(SIX_CALLS + MANUAL_FUNCTIONS, tmp_path, found)
    assert call(program, XFACTOR[1]) == "site points: 2000\njob 42 starts\n"
    assert ("moonrank" in needed(program)) != static


def test_c_factors_need_only_the_c_library(flags, tmp_path):
    program = build_c99(ENGINE_ONLY, tmp_path, flags("moonrank-engine"))
    assert call(program) == "priority 100\n"
    assert needed(program) <= {"c", "m"}


def test_the_commands_of_the_manual(libdir):
    with ManualShell(PKG_CONFIG_PATH=str(libdir / "pkgconfig"),
                     LD_LIBRARY_PATH=str(libdir)) as shell:
        shell.follow("docs/reference/library.md")


def test_each_inline_default_has_an_exported_twin(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include" / "moonrank").iterdir())
    inline = re.findall(r"^static inline \w+ (mr_\w+)_defaults\(", headers, re.MULTILINE)
    assert "mr_job" in inline
    assert inline == re.findall(r"^MR_API int (mr_\w+)_init\(", headers, re.MULTILINE)


def test_find_package_gives_the_static_targets(prefix, tmp_path, write):
    write("six.c", SIX_CALLS)
    write("engine.c", ENGINE_ONLY)
    write("CMakeLists.txt", """cmake_minimum_required(VERSION 3.18)
        project(host C)
        find_package(moonrank REQUIRED)
        add_executable(six six.c)
        target_link_libraries(six moonrank::static)
        add_executable(engine engine.c)
        target_link_libraries(engine moonrank::engine)""")
    call("cmake", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", ".", cwd=tmp_path)
    call("ninja", cwd=tmp_path)
    assert "site points: 2000" in call(tmp_path / "six", XFACTOR[1])
    assert call(tmp_path / "engine") == "priority 100\n"


@pytest.fixture(scope="module")
def host(flags, tmp_path_factory):
    directory = tmp_path_factory.mktemp("host")
    (directory / "manual.inc").write_text(MANUAL_FUNCTIONS)
    (directory / "site.yaml").write_text(SITE)
    call("g++", "-std=c++11", *STRICT, "-pthread", "-I.", ROOT / "tests/e2e/hosts/host.cpp",
         "-o", "host", *flags("moonrank"), cwd=directory)
    return directory / "host"


@pytest.mark.parametrize("scenario", ["order", "reloads", "restart", "rejections", "threads"])
def test_a_cpp_host(host, scenario):
    call(host, scenario, cwd=host.parent)


def test_a_host_mounts_the_page(host):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([host, "page"], cwd=host.parent, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as process:
        url = process.stdout.readline().strip()
        assert b"<!doctype html>" in opener.open(url, timeout=TIMEOUT).read().lower()
        job = json.load(opener.open(url + "api/v1/jobs/1", timeout=TIMEOUT))
        assert job["rows"][0]["priority"] == 6000
    assert process.returncode == 0


@pytest.fixture(scope="module", params=["pkg-config", "find_package"])
def scheduler(request, prefix, flags, tmp_path_factory):
    """The command line of the installed example, but for the number of slots."""
    source = prefix / "share/moonrank/examples/scheduler"
    directory = tmp_path_factory.mktemp("built")
    if request.param == "pkg-config":
        call("cc", *STRICT, source / "scheduler.c", "-o", directory / "scheduler",
             *flags("moonrank"))
    else:
        call("cmake", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", source, cwd=directory)
        call("ninja", cwd=directory)
    assert len((source / "scheduler.c").read_text().splitlines()) < 100
    return [directory / "scheduler", source / "scheduler.yaml"]


def test_the_scheduler_runs_commands_by_priority(scheduler, write):
    jobs = write("jobs", "ann 3600 echo long\nbob 60 echo short; false\n\nbad line\n"
                         "cy 600 cat; echo middle")
    with jobs.open() as lines:
        result = subprocess.run([*scheduler, "1"], stdin=lines, capture_output=True, text=True,
                                timeout=TIMEOUT, check=True)
    assert result.stdout.split() == ["short", "middle", "long"]
    assert re.findall(r"line (\d): expected", result.stderr) == ["3", "4"]


def test_the_scheduler_fills_its_slots(scheduler, tmp_path):
    call("mkfifo", tmp_path / "pipe")  # Neither job can end unless both run.
    jobs = "ann 60 cat pipe\nbob 60 echo met >pipe\n"
    assert call(*scheduler, 2, stdin=jobs, cwd=tmp_path) == "met\n"


def test_the_scheduler_sleeps_and_reloads(scheduler, write):
    config = write("site.yaml", "version: 1\n")
    with subprocess.Popen([scheduler[0], config, "1"], stdin=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        def submit():
            print("ann 60 true", file=process.stdin, flush=True)
            return process.stderr.readline()

        assert submit().endswith("job 1 starts, with priority 1\n")
        wait_until_quiet(f"/proc/{process.pid}")

        write("policy.lua", "return {score = function() return 7 end}")
        write("site.yaml", "version: 1\nsite_factors: [{policy: policy.lua}]\n")
        process.send_signal(signal.SIGHUP)
        wait_until_idle(f"/proc/{process.pid}")
        assert submit().endswith("job 2 starts, with priority 7\n")
    assert process.returncode == 0
