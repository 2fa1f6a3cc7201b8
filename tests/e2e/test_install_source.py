"""Builds from the source, as a user and a parent project would. Unoptimised, to be quick."""

import json
import re
import shlex
import shutil

import pytest

from installed import (ENGINE_ONLY, JOBS, SIX_CALLS, assert_ranks_alone, call, needed,
                       run_manual_block, without_sanitizers)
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

    run_manual_block("From source", 0, checkout, None, {"/usr/local": shlex.quote(str(prefix))},
                     CMAKE_BUILD_TYPE="None", CMAKE_GENERATOR="Ninja")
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


def test_cmake_names_every_library_that_is_missing_or_too_old(tmp_path, write):
    for module, version in {"lua": "5.3.4", "sqlite3": "3.26.0", "libmicrohttpd": "0.9.59",
                            "zlib": "1.2.11", "yaml-0.1": "0.1.7"}.items():  # As in RHEL 8.
        write(f"{module}.pc", f"Name: {module}\nDescription: -\nVersion: {version}\n")
    with pytest.raises(AssertionError) as failure:
        call("cmake", "-GNinja", "-S", ROOT, "-B", tmp_path / "build",
             "-DCMAKE_IGNORE_PATH=/usr/include", PKG_CONFIG_LIBDIR=str(tmp_path))
    message = str(failure.value)
    assert re.findall(r"(?m)^ +(\w+).* (\S+) is too old", message) == [
        ("Lua", "5.3.4"), ("libmicrohttpd", "0.9.59"), ("SQLite", "3.26.0")]
    assert re.findall(r"(?m)^ +(\w+).* is missing", message) == ["libcyaml", "yajl", "libcsv"]
    assert ("Ubuntu: liblua5.4-dev libcyaml-dev libyajl-dev libmicrohttpd-dev libsqlite3-dev "
            "libcsv-dev\n") in message
    assert "EPEL: lua-devel libcyaml-devel yajl-devel " in message
