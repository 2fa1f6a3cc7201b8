"""Builds from the source, as a user and a parent project would. Unoptimised, to be quick."""

import json
import shutil

from installed import (ENGINE_ONLY, JOBS, SIX_CALLS, assert_ranks_alone, call, needed,
                       without_sanitizers)
from program import ROOT, XFACTOR

pytestmark = without_sanitizers


def test_an_installed_clone_outlives_its_checkout(tmp_path):
    origin, checkout, prefix = tmp_path / "origin.git", tmp_path / "checkout", tmp_path / "my tools"
    call("git", "init", "--bare", origin)
    git = ("git", f"--git-dir={origin}", f"--work-tree={ROOT}", "-c", "user.name=test",
           "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
    call(*git, "add", "--all", cwd=ROOT)
    call(*git, "commit", "-m", "The working tree", cwd=ROOT)
    call("git", "clone", origin.as_uri(), checkout)

    call("cmake", "-GNinja", "-B", "build", "-DCMAKE_BUILD_TYPE=None", cwd=checkout)
    call("cmake", "--build", "build", JOBS, cwd=checkout)
    call("cmake", "--install", "build", "--prefix", prefix, cwd=checkout)
    shutil.rmtree(checkout)
    assert_ranks_alone(prefix, tmp_path)
    unit = (prefix / "lib/systemd/system/moonrank.service").read_text()
    assert f'ExecStart="{prefix}/bin/moonrank" serve' in unit


def test_add_subdirectory_gives_the_targets_and_nothing_else(tmp_path, write):
    write("six.c", SIX_CALLS)
    write("engine.c", ENGINE_ONLY)
    write("CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.18)
        project(host C)
        enable_testing()
        add_subdirectory("{ROOT}" moonrank)
        set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
        add_executable(shared six.c)
        target_link_libraries(shared moonrank::moonrank)
        add_executable(static six.c)
        target_link_libraries(static moonrank::static)
        add_executable(engine engine.c)
        target_link_libraries(engine moonrank::engine)""")
    build = tmp_path / "build"
    call("cmake", "-GNinja", "-S", tmp_path, "-B", build, "-DMOONRANK_TESTS=ON", CFLAGS="")
    call("cmake", "--build", build, JOBS)
    assert call(build / "shared", XFACTOR[1]) == call(build / "static", XFACTOR[1]) != ""
    assert call(build / "engine") == "priority 100\n"
    assert needed(build / "engine") <= {"c", "m"}

    compiled = json.loads((build / "compile_commands.json").read_text())
    ours = [entry["command"].split() for entry in compiled if entry["file"].endswith("six.c")]
    assert {word for words in ours for word in words if word.startswith("-")} == {
        f"-I{ROOT}/include", "-o", "-c"}
    assert "\nCMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()
    assert "Total Tests: 0" in call("ctest", "-N", cwd=build)
    call("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
