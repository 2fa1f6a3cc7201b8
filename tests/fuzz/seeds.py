"""seeds.py NAME DIR: writes DIR/seeds/ and DIR/words, the dictionary, for one target.

The seeds are cut from the project's samples. The words are the short strings in the source of the
parsers, so they keep up with it.
"""
import gzip
import json
import re
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SITES = sorted(path.parent for path in ROOT.glob("tests/slurm/sites/*/config.txt"))
EXAMPLE = ROOT / "examples/cluster"
LITERAL = r'"(?:[^"\\\n]|\\[nrt"\\])*"'
EDGES = ["-1", "2147483648", "4294967294", "4294967295", "99999999999", "9007199254740993",
         "9223372036854775807", "-9223372036854775808", "1e308", "1e-320", "nan", "inf"]
JSON = ["null", "true", "[]", "{}", "\\u0000", "\\ud800"]
LUA_WORDS = ("and break do else elseif end false for function goto if in local nil not or repeat "
             "return then true until while ... .. :: // << >> ~= <= == <const> <close>").split()


def read(*patterns):
    return [path.read_text(encoding="utf-8")
            for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def strings(*patterns):
    """The string literals of those files. Adjacent ones are not joined."""
    return [json.loads(literal, strict=False)
            for text in read(*patterns) for literal in re.findall(LITERAL, text)]


def head(text, count):
    return "".join(text.splitlines(keepends=True)[:count])


def some_jobs(site):
    jobs = json.loads(gzip.decompress((site / "squeue.json.gz").read_bytes()))["jobs"]
    return [{key: value for key, value in job.items() if value} for job in jobs[::-20]]


def sprio_with_size(sprio, job):
    header, *rows = sprio.splitlines()
    return header + "|JOBSIZE\n" + "".join(
        row + "|0.25\n" for row in rows if row.startswith(f"{job['job_id']}|"))


def squeue_fields():
    columns = re.findall(r'\{"([\w-]+)", "\w+", ([A-Z]+)\}',
                         *read("sources/slurm/jobs/squeue_fields.c"))
    usual = dict(re.findall(r'\{"([\w-]+)", "([^"]*)"\}',
                            *read("tests/slurm/squeue_fields_test.c")))
    marked = ("NAME", "TEXT", "RESOURCE", "REASON")
    return "".join(
        "".join({**usual, **change}.get(name, "N/A") + ("#" + "0" * 16 if kind in marked else "|")
                for name, kind in columns) + "\n"
        for change in ({"JobID": "JOBID"}, {"ArrayTaskID": "1"}, {"ArrayTaskID": "2"}))


def values():
    return strings("tests/formats/units_test.c") + [
        "127.0.0.1:8470", "[::1]:80", "/queue/", "cpu=4,mem=16G,gres/gpu:a100=2", "CPU=1.0,Mem=2G"]


def conf():
    examples = re.findall(r'(?s)"""(.*?)"""', *read("tests/e2e/test_import.py"))
    return [*read("tests/slurm/sites/*/slurm.conf"), *strings("tests/slurm/hostlist_test.c"),
            *(text for text in examples if "=" in text)]


def slurm():
    yield "\f" * 7 + squeue_fields()
    yield "\f" * 8 + "moonrank-state 1 with-values\n7 0 12 11\n8 -5\n"
    for site in SITES:
        config, partitions, nodes, qos, assoc, sshare, sprio = (
            (site / f"{name}.txt").read_text(encoding="utf-8")
            for name in ("config", "partitions", "nodes", "qos", "assoc", "sshare", "sprio"))
        config = "".join(re.findall(r"(?m)^(?:Prio|Fair|Select|Cluster|Preempt|SLURM_V|"
                                    r"AccountingStorageT).*\n", config))
        machines = [config, partitions, head(nodes, 2), qos, "", ""]
        yield "\f".join([config, "", "", "", assoc, sshare])
        yield "\f".join(machines + [head(sprio, 4), squeue_fields()])
        for job in some_jobs(site):
            yield "\f".join(machines + [sprio_with_size(sprio, job), json.dumps({"jobs": [job]})])


def model():
    for path in sorted(EXAMPLE.glob("*.txt")):
        lines = 12 if path.name in ("sacct.txt", "squeue.txt") else None
        yield f"{path.name}\n" + head(path.read_text(encoding="utf-8"), lines)


def swf():
    (sample,) = read("examples/sample.swf")
    return [head(sample, 16), "".join(sample.splitlines(keepends=True)[20:10:-1])]


def jobs():
    columns = ("JobID,UID,User,Partition,State,Submit,Eligible,Start,End,Elapsed,Timelimit,NCPUS,"
               "NNodes,ReqMem,AllocTRES,JobName")
    row = ("|1001|amara|short|COMPLETED|2024-03-01T12:00:00|Unknown|2024-03-01T12:01:00|"
           "2024-03-01T12:11:00|10:00|01:00:00|4|2|2Gc|cpu=4,mem=8G,gres/gpu=2|relax\n")
    rows = "".join(name + row for name in ("1", "1.batch", "2_1"))
    return [columns.replace(",", "|") + "\n" + rows, rows + "\f" + columns,
            json.dumps({"jobs": some_jobs(SITES[0])[:1], "errors": [], "meta": None}),
            *read("examples/queue.csv"),
            *strings("tests/formats/job_file_test.c", "tests/formats/table_test.c")]


def bytecode():
    return read("policies/*.lua", "tests/lua/corpus/*.lua")


TARGETS = {
    "values": (values, strings("formats/values/*.c", "engine/multifactor/tres.c")),
    "conf": (conf, strings("sources/slurm/import/*.c", "sources/slurm/cluster/settings.c")
             + ["Include ", "[1-9]", "\\\n"]),
    "slurm": (slurm, strings("sources/slurm/cluster/*.c", "sources/slurm/jobs/*.c",
                             "sources/slurm/write_back/state_file*.c") + JSON),
    "model": (model, strings("sources/slurm/model/*.c")),
    "swf": (swf, strings("replay/log/swf*.c")),
    "jobs": (jobs, strings("replay/log/sacct*.c", "formats/io/slurm_rows.c",
                           "formats/job_file/*.c", "engine/jobs/fields.[ch]") + JSON),
    "bytecode": (bytecode, [f" {word} " for word in LUA_WORDS] + ["\n" * 60]),
}


def main(name, directory):
    make_seeds, words = TARGETS[name]
    (directory / "seeds").mkdir(parents=True, exist_ok=True)
    if name == "model":
        shutil.rmtree(directory / "whole", ignore_errors=True)
        shutil.copytree(EXAMPLE, directory / "whole")
    for number, seed in enumerate(make_seeds()):
        (directory / "seeds" / str(number)).write_text(seed, encoding="utf-8")
    words = sorted({word.encode() for word in words + EDGES if 0 < len(word.encode()) <= 60
                    and (name == "bytecode" or word.count(" ") < 2)})
    (directory / "words").write_text(
        "".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in words))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
