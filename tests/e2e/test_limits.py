"""Input past a limit of docs/reference/limits.md is rejected within caps on memory and CPU time."""

import contextlib
import gzip
import itertools
import os
import pty
import re
import resource
import select
import subprocess

import pytest

from program import TIMEOUT, XFACTOR, command_line, environment, run_json
from skips import not_under_sanitizers

MIB = 1 << 20
CPU_SECONDS = 60  # Ends a run that would read for ever, or whose time is quadratic.
RANK = ("rank", "--jobs", "-", "--top", 1)
REPLAY = ("replay", "-", "--cpus", 4, *XFACTOR)
SWF_JOB = "1 0 0 10 1 -1 -1 1 10 -1 1 1 1 1 1 1 -1 -1"

capped = not_under_sanitizers("a sanitizer needs more than the caps allow")


def again(start, text):
    return itertools.chain([start], itertools.repeat(text * (65536 // len(text) + 1)))


def numbered(start, pattern):
    """Endless rows, each with its own number."""
    yield start
    for first in itertools.count(0, 1000):
        yield "".join(pattern.format(i, i % 1000, i // 1000) for i in range(first, first + 1000))


def rejection_under_caps(arguments, pieces=(), memory=256 * MIB, cwd=None):
    """Its last words. Running past the cap on CPU time ends it with a signal instead."""
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    with subprocess.Popen(command_line(*arguments), env=environment(), cwd=cwd, preexec_fn=cap,
                          bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        with contextlib.suppress(BrokenPipeError):
            for piece in pieces:
                process.stdin.write(piece if isinstance(piece, bytes) else piece.encode())
        printed, said = process.communicate(timeout=TIMEOUT)
    assert (process.returncode, printed) == (1, b""), said
    assert re.fullmatch(b"(moonrank: [^\n]{1,500}\n)+", said)
    return said.decode().splitlines()[-1]


def gzip_bomb():
    member = gzip.compress(b"1,1,COMPLETED,name of a job that has ended\n" * 200000)
    return itertools.chain([gzip.compress(b"id,submit,state,name\n")], itertools.repeat(member))


REPEATS = "the same text repeats for longer than the limit of 64 MiB"
STREAMS = {
    "empty rows": (RANK, again("id,submit\n", " " * 30 + ",\n"), REPEATS),
    "headers": (RANK, again("", "id,submit,name,user,account\n"), REPEATS),
    "gzip bomb": (RANK, gzip_bomb(), REPEATS),
    "comments in a log": (REPLAY, again(SWF_JOB + "\n", "; " + "remark " * 20 + "\n"), REPEATS),
    "zeros": (RANK, again("", "\0"), "holds NUL bytes"),
    "line": (RANK, again("id,submit\n", "x"), ":2: the line is longer than the limit of 16 MiB"),
    "quote": (RANK, again('id,submit\n"', "some text\n"), "the limit of 16 MiB: is a quote left"),
    "columns": (RANK, ["id,submit\n1,1", ",x" * MIB], "cells: the limit is 1024"),
    "extras": (RANK, ["id,submit", *(f",c{i}" for i in range(257))], "the limit of 256"),
    "keys": (RANK, numbered("", '{{"id": {0}, "submit": 1, "k{0}": 1}}\n'), "the limit of 256"),
    "id": (RANK, ["id,submit\n", "x" * 1025, ",1\n"], "id is longer than the limit of 1024"),
    "name": (RANK, ["id,submit,name\n1,1,", "x" * (MIB + 1)], ":2: name is longer than the limit"),
    "extra": (RANK, ["id,submit,foo\n1,1,", "x" * (MIB + 1)], ":2: foo is longer than the limit"),
    "JSON string": (RANK, again('{"id": "', "x"), "a value is longer than the limit of 4 MiB"),
    "JSON record": (RANK, again('{"id": [', "1,"), "the record needs more than the limit of 64"),
    "JSON nesting": (RANK, again('{"id": ', "["), "nested deeper than the limit of 64"),
    "partitions": (RANK, numbered("id,submit,partition\n", "{0},1,p{0}\n"),
                   ":10002: partition 'p10000' is one too many: the limit is 10000"),
    "lists of partitions": (RANK, numbered("id;submit;partition\n", "{0};1;a{1},b{2}\n"),
                            ":100002: jobs have given more lists of partitions than the limit"),
    "partitions of a job": (RANK, ["id;submit;partition\n1;1;", *(f"p{i}," for i in range(257))],
                            "at most 256 partitions"),
}


@capped
@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_past_a_limit(name):
    arguments, pieces, message = STREAMS[name]
    assert message in rejection_under_caps(arguments, pieces)


def listed(key, pattern, count):
    return f"{key}:\n" + "".join(f"- {{{pattern.format(i)}}}\n" for i in range(count))


CONFIGS = {
    "size": (lambda: "#" * (32 * MIB + 1), f"limit of {32 * MIB} bytes"),
    "nesting": (lambda: "priority: " + "[" * MIB, "32"),
    "tiers": (lambda: listed("partitions", "name: p{0}, tier: {0}", 10001),
              "more partitions than the limit of 10000"),
    "site factors": (lambda: listed("site_factors", "name: f{0}, formula: '1'", 65), "64"),
    "policy": (lambda: listed("site_factors", "policy: long.lua", 1), "larger than the limit"),
}


@capped
@pytest.mark.parametrize("name", CONFIGS)
def test_a_configuration_past_a_limit(name, write, tmp_path):
    make, message = CONFIGS[name]
    write("site.yaml", make())
    write("long.lua", "-" * (4 * MIB + 1))
    assert message in rejection_under_caps((*RANK, "-c", "site.yaml"), ["id,submit\n"],
                                           cwd=tmp_path)


@capped
def test_a_file_past_the_limit_is_not_read(write):
    path = write("jobs.csv", "id,submit\n")
    os.truncate(path, (16 << 30) + 1)
    assert "larger than the limit of 16 GiB" in rejection_under_caps(("rank", "--jobs", path))


@capped
@pytest.mark.parametrize("memory", [48 * MIB, 100 * MIB])
@pytest.mark.parametrize("arguments, start, row", [
    (RANK, "id,submit,name\n", "{0},1,name {0}\n"),
    (RANK, "", '{{"id": "a rather long id, number {0}", "submit": 1}}\n'),
    (REPLAY, "", "{0}" + SWF_JOB + "\n")], ids=["table", "JSON", "log"])
def test_running_out_of_memory_is_a_message(arguments, start, row, memory):
    assert rejection_under_caps(arguments, numbered(start, row), memory).endswith("out of memory")


def test_input_at_the_limits_is_read():
    rows = [f"{i},1,p{i}," for i in range(1, 10000)] + [f"{'i' * 1024},0,p0,{'n' * MIB}"]
    ranking = run_json(*RANK, stdin="\n".join(["id,submit,partition,name", *rows]))
    first = ranking["jobs"][0]
    assert (ranking["total"], len(first["id"]), len(first["name"])) == (10000, 1024, MIB)


@pytest.mark.parametrize("command", [("rank", "--top", 1), ("explain", 1),
                                     ("diff", XFACTOR[1], "--top", 1)], ids=lambda c: c[0])
def test_reading_shows_progress_on_a_terminal_and_then_wipes_it(command):
    ours, theirs = pty.openpty()
    pieces, shown = numbered("id,submit\n", "{0},1\n"), b""
    with subprocess.Popen(command_line(*command, "--jobs", "-"), env=environment(), stderr=theirs,
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        os.close(theirs)
        for piece in itertools.islice(pieces, 1000):
            process.stdin.write(piece.encode())
            if select.select([ours], [], [], 0.02)[0]:
                break
        process.stdin.close()
        with contextlib.suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    assert re.fullmatch(b"(\rreading standard input: \\d+ jobs\033\\[K)+\r\033\\[K", shown)


def test_reading_shows_no_progress_elsewhere():
    with subprocess.Popen(command_line(*RANK), env=environment(), stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        for piece in itertools.islice(numbered("id,submit\n", "{0},1\n"), 50):
            process.stdin.write(piece.encode())
            select.select([], [], [], 0.01)
        assert process.communicate(timeout=TIMEOUT)[1] == b""
    assert process.returncode == 0
