"""A daemon whose source and configuration change at random always shows what `rank` shows. It
handles only the jobs that have changed, and `rank` reads them all."""

import gzip
import json
import os
import random
import re
import shutil
import signal

from daemon import Daemon
from program import SITES, run_json
from served import NOW, job_lines, replace, without_timings
from waiting import wait_for

ROUNDS = int(os.environ.get("MOONRANK_TEST_ROUNDS", 6))
SEED = int(os.environ.get("MOONRANK_TEST_SEED", 1))
FACTORS = ("", "{policy: xfactor}", "{policy: take_turns}, {name: size, formula: job.cpus}",
           "{name: tag, formula: '#(job.extra.tag2 or job.name)'}")


def random_config(rng, partitions=""):
    weights = f"{{age: {rng.choice([0, 900])}, partition: 50}}"
    return (f"priority: {{calc_period: 1h, weights: {weights}}}\n"
            f"partitions: [{partitions}]\nsite_factors: [{rng.choice(FACTORS)}]\n")


def follow(rng, arguments, config, make_config, change_source, shows_change):
    def check(step):
        wait_for(lambda: daemon.get("status")["generation"] == generation
                 and shows_change(daemon, step))
        daemon.wait_until_idle()
        assert without_timings(daemon.get("jobs?limit=5000")) == without_timings(
            run_json("rank", *arguments)), step

    generation = 1
    with Daemon(*arguments) as daemon:
        for step in range(1, ROUNDS + 1):
            change_source(step)
            reload = rng.choice([None, None, "during the poll", "after the poll"])
            if reload == "after the poll":
                check(step)
            if reload:
                replace(config, make_config())
                daemon.process.send_signal(signal.SIGHUP)
                generation += 1
            check(step)


def test_a_job_file(write):
    def random_job(step):
        return {"submit": NOW - rng.randrange(9000), "cpus": rng.randrange(1, 9),
                "state": rng.choice(["ready", "ready", "ready", "held", "blocked", "running"]),
                "user": f"u{rng.randrange(5 + step)}", "name": f"n{rng.randrange(10 ** 6)}",
                "partitions": ",".join(rng.sample("abcd", rng.choice([1, 1, 2, 3]))),
                **rng.choice([{}, {}, {f"tag{rng.randrange(step + 3)}": "x" * step},
                              {rng.choice(["gpus", "nice", "manual"]): step}])}

    def change_source(step):
        for _ in range(rng.choice([3, 10, 10, 300])):
            name = rng.choice(["{}", "{}.a-very-long-server-name"]).format(rng.randrange(300))
            jobs[name] = random_job(step)
        for name in rng.sample(sorted(jobs), min(len(jobs), rng.choice([0, 3, 3, 100]))):
            del jobs[name]
        listed = [{"id": name, **job} for name, job in jobs.items()] + [{"id": f"step{step}"}]
        if rng.random() < 0.2:
            rng.shuffle(listed)
        replace(path, job_lines(listed))

    def make_config():
        return random_config(rng, ", ".join(f"{{name: {name}, tier: {rng.randrange(1, 3)}, "
                                            f"job_factor: {rng.randrange(9)}}}" for name in "abc"))

    rng, jobs, path = random.Random(SEED), {}, write("jobs.jsonl", "")
    change_source(0)
    config = write("c.yaml", make_config())
    follow(rng, ("--jobs", path, "-c", config, "--now", NOW), config, make_config, change_source,
           lambda daemon, step: daemon.request(f"/api/v1/jobs/step{step}").status == 200)


def test_a_snapshot_of_slurm(write, tmp_path):
    original = SITES / "university"
    queue = json.loads(gzip.decompress((original / "squeue.json.gz").read_bytes()))
    all_jobs, start = queue["jobs"], int((original / "now").read_text())
    # Each of these changes one kind of number: usage, then what is stored for every job.
    edits = [("sshare.txt", r"\|\d{6,}\|", "|{}00000|"), ("qos.txt", r"high\|\d+", "high|{}"),
             ("partitions.txt", r"PriorityTier=\d+", "PriorityTier={}"),
             ("partitions.txt", r"PriorityJobFactor=\d+", "PriorityJobFactor={}"),
             ("assoc.txt", r"\|carol\|\|\d+\|\d*", "|carol||2|{}")]
    texts = {name: (original / name).read_text() for name, _, _ in edits}

    def change_source(step):
        snapshot = shutil.copytree(original, tmp_path / str(step))
        for job in rng.sample(all_jobs, 5):
            job.update(rng.choice([{"qos": "high"}, {"nice": step}, {"time_limit": 1 + step}]))
        queue["jobs"] = [job for job in all_jobs if rng.random() < 0.97]
        (snapshot / "squeue.json.gz").write_bytes(gzip.compress(json.dumps(queue).encode(), 1))
        name, pattern, value = rng.choice(edits + 3 * edits[:1])
        texts[name] = re.sub(pattern, lambda _: value.format(rng.randrange(1, 4)), texts[name])
        for name, text in {**texts, "now": f"{start + 60 * step}\n"}.items():
            (snapshot / name).write_text(text)
        (tmp_path / "next").symlink_to(snapshot)
        os.replace(tmp_path / "next", link)

    def make_config():
        tier = rng.choice(["", "{name: bigmem, tier: 2}"])
        return random_config(rng, tier) + "forecast: {cpu_share: 0}\n"

    rng, link = random.Random(SEED), tmp_path / "latest"
    change_source(0)
    config = write("c.yaml", make_config())
    follow(rng, ("--slurm-dir", link, "-c", config), config, make_config, change_source,
           lambda daemon, step: daemon.get("status")["now"] == start + 60 * step)
