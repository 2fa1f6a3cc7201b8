"""Observes what a program offers and answers on the files of the first release, in tests/release/.

Run as a script with MOONRANK set to that release's program, it prints tests/release/observed.txt.
"""

import csv
import io
import json
import re
import tarfile
import tempfile
from pathlib import Path

from daemon import Daemon
from feed import AMARA, Feed
from program import EXAMPLE_NOW, ROOT, run, run_csv, run_json
from served import NOW

RELEASE = ROOT / "tests" / "release"
SNAPSHOT = ("--slurm-dir", RELEASE / "snapshot")
COMMANDS = ("rank", "explain", "check", "diff", "serve", "replay", "tune", "slurm capture",
            "slurm import", "slurm verify", "slurm clear")
ROUTES = ("jobs?user=alice,bob&account=physics&partition=batch&qos=normal&state=ready&q=wrap"
          "&offset=0&limit=5", "jobs/1?partition=batch&vs=2", "jobs/?id=2", "forecast?job=1",
          "histogram?partition=batch&buckets=4&scale=log", "history", "policies",
          "curve?policy=xfactor", "status")
JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number",
              float: "number"}


def unpack_shipped(directory):
    with tarfile.open(RELEASE / "shipped.tar.gz") as archive:
        archive.extractall(directory)
    return directory


def fields_of(value, path=""):
    """Yields the path and type of each field. Any field may be null, so null has no type."""
    if path:
        yield path
        if value is not None:
            yield f"{path}={JSON_TYPES[type(value)]}"
    if isinstance(value, dict):
        for name, item in value.items():
            yield from fields_of(item, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from fields_of(item, f"{path}[]")


def observe_options():
    for command in COMMANDS:
        text = run(*command.split(), "--help").stdout
        options = re.findall(r"(?m)^  (?:(-.), )?(--[\w-]+)", text)
        yield f"options of {command}", filter(None, sum(options, ()))


def observe_priorities(shipped):
    queue = ("--jobs", shipped / "examples" / "queue.csv", "--now", EXAMPLE_NOW)
    for config in sorted(shipped.rglob("*.yaml")):
        for name, source in ("queue.csv", queue), ("the snapshot", SNAPSHOT):
            rows = run_csv("rank", *source, "-c", config)
            yield f"priorities of {name} under {config.name}", [
                f"{row['id']}/{row['partition']}={row['priority']}" for row in rows]


def observe_output(shipped, directory):
    config = ("-c", shipped / "conf" / "xfactor.yaml")
    log = directory / "jobs.swf"
    log.write_text("; MaxProcs: 4\n" + "".join(
        f"{n} {60 * n} 5 {100 * (n % 7 + 1)} {n % 4 + 1} -1 -1 {n % 4 + 1} 900 -1 1 {n % 3} 1"
        " -1 -1 -1 -1 -1\n" for n in range(1, 201)))
    commands = {
        "rank": (*SNAPSHOT, *config),
        "explain": (1, "--vs", 2, *SNAPSHOT, *config),
        "check": config,
        "diff": (shipped / "conf" / "university.yaml", *SNAPSHOT, *config),
        "replay": (log, "-c", shipped / "conf" / "first-come.yaml", *config, "--by", "size"),
        "tune": (log, *config, "--vary", "xfactor.min_time=1m..4h", "--trials", 4),
        "slurm verify": SNAPSHOT,
    }
    for command, arguments in commands.items():
        yield f"JSON of {command}", fields_of(run_json(*command.split(), *arguments))
        if command not in ("tune", "slurm verify"):
            text = run(command, *arguments, "--format", "csv").stdout
            yield f"CSV of {command}", next(csv.reader(io.StringIO(text)))


def observe_daemon(shipped):
    with Daemon(*SNAPSHOT, "-c", shipped / "conf" / "xfactor.yaml") as daemon:
        for route in ROUTES:
            yield f"GET {route.split('?')[0]}", fields_of(daemon.get(route))
        yield "other routes", [f"{path}={daemon.request(path).status}"
                               for path in ("/", "/openapi.yaml", "/healthz")]
        metrics = daemon.request("/metrics").text
    yield "metrics", re.findall(r"(?m)^moonrank_\S+", metrics)
    yield "types of metrics", map("=".join, re.findall(r"(?m)^# TYPE (\S+) (\S+)", metrics))


def observe_feed(directory):
    with Feed(directory, now=NOW) as feed:
        yield "POST jobs", fields_of(feed.submit({"id": "a", **AMARA}, {"id": "b"}))
        yield "PATCH jobs/b", fields_of(feed.change("b", nice=1, action="hold"))
        yield "POST take", fields_of(feed.take(key="worker"))
        yield "GET running", fields_of(feed.call("GET", "running?limit=5"))
        reply = feed.send("DELETE", "jobs/b")
        yield "DELETE jobs/b", [str(reply.status), *fields_of(json.loads(reply.text or "null"))]


def observe(shipped, directory):
    """Maps each subject to a set of words. A later program may add words, but never lose one."""
    return {subject: set(words) for subject, words in (
        *observe_options(), *observe_priorities(shipped), *observe_output(shipped, directory),
        *observe_daemon(shipped), *observe_feed(directory))}


def recorded():
    lines = (RELEASE / "observed.txt").read_text().splitlines()
    return {subject: set(words.split()) for subject, words in (line.split(": ") for line in lines)}


def main():
    with tempfile.TemporaryDirectory() as name:
        for subject, words in observe(unpack_shipped(Path(name)), Path(name)).items():
            # A field that has a type needs no second word for its presence.
            typed = {word.split("=")[0] for word in words if "=" in word}
            print(f"{subject}:", *sorted(words - typed))


if __name__ == "__main__":
    main()
