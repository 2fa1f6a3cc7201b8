"""What users ask about their waiting jobs, on a real Slurm that runs them."""

import json
import shlex

from daemon import Daemon
from lab import Lab
from program import run_json
from waiting import wait_for, wait_for_value

CONF = "AccountingStorageEnforce=limits,nojobs\nSchedulerParameters=sched_interval=1,bf_interval=1"


def state(lab, job):
    return lab.run("squeue", "-h", "-j", job, "-o", "%T").stdout.strip()


def limit_gpus(lab):
    lab.run("sacctmgr", "-i", "modify", "qos", "normal", "set", "MaxTRESPerUser=gres/gpu=2")
    wait_for(lambda: "gres/gpu=2(" in lab.run("scontrol", "show", "assoc_mgr", "flags=qos").stdout)


def test_questions_are_answered_and_a_suggestion_comes_true():
    with Lab("--slurmd", conf=CONF) as lab:
        def ask(*arguments):
            return lab.moonrank(*arguments, "--slurm", user="alice").stdout

        lab.add_users("physics", "alice")
        first = lab.submit("-p", "gpu", "--gres=gpu:2", "-t", "30", "--mem=1G")
        wait_for_value(lambda: state(lab, first), "RUNNING")
        limit_gpus(lab)
        lab.run("scontrol", "create", "reservation", "Reservation=work", "StartTime=now+3hours",
                "Duration=60", "Flags=MAINT", "Users=root", "Nodes=ALL")
        limited, too_large, too_long = (lab.submit(*options.split(), "--mem=1G") for options in (
            "-p gpu --gres=gpu:1 -t 30", "-p gpu --gres=gpu:3 -t 30", "-t 6:00:00"))

        answer = ask("when", limited)
        assert f"using 2 GPUs, the most that QOS normal allows; your job {first} should" in answer
        assert "It should start about" in answer
        assert "It can never start as it is: it asks for 3 GPUs" in ask("explain", too_large)
        answer = ask("user", "alice")
        assert "In use now: 2 GPUs" in answer and "If you submit nothing more" in answer

        answer = ask("when", too_long)
        assert "it would run into the maintenance" in answer
        assert "With a limit of 2 h it would start before the maintenance" in answer
        assert state(lab, too_long) == "PENDING"
        command = next(line for line in answer.splitlines() if "TimeLimit=" in line)
        history = ("--history", lab.scratch / "history.db")
        with Daemon("--slurm", *history, env=lab.path_for("root")) as daemon:
            lab.run(*shlex.split(command), user="alice")
            wait_for_value(lambda: state(lab, too_long), "RUNNING")
            daemon.reload()
            wait_for_value(lambda: daemon.get("status")["nrunning"], 2)

        comparison = run_json("explain", limited, "--vs", too_long, *history)
        assert comparison["versus"]["decided_by"] == "limit"
        assert run_json("explain", too_long, *history)["samples"][0]["priority"] > 0


def test_each_suggested_size_is_one_that_slurm_accepts_and_can_start():
    with Lab("--slurmd", conf=CONF) as lab:
        lab.add_users("physics", "alice")
        lab.run("sacctmgr", "-i", "modify", "qos", "normal", "set",
                "MaxTRESPerJob=cpu=4,node=2,gres/gpu=2")
        wait_for(lambda: "node=2" in lab.run("scontrol", "show", "assoc_mgr", "flags=qos").stdout)
        for options in ("-n8", "-c8", "-N4", "-p gpu --gpus=3", "-p gpu --gres=gpu:3"):
            job = lab.submit(*options.split(), "-t", "5", "--mem=1G")
            answer = json.loads(lab.moonrank("when", job, "--slurm", "--format", "json").stdout)
            assert answer["jobs"][0]["cause"]["code"] == "never", options
            lab.run(*shlex.split(answer["suggestions"][0]["command"]), user="alice")
            wait_for_value(lambda job=job: state(lab, job), "RUNNING")


def test_the_daemon_asks_sacct_only_for_what_is_new():
    with Lab("--slurmd", records_jobs=True) as lab:
        def run_a_job():
            job = lab.submit("-t", "5", "--mem=1G", script="true")
            wait_for(lambda: "COMPLETED" in lab.run("sacct", "-X", "-j", job).stdout)

        def wait_for_history(count):
            wait_for_value(lambda: daemon.get("starts")["forecast"]["history_jobs"], count)

        env, log = lab.path_for("root"), lab.scratch / "sacct.log"
        sacct = lab.scratch / "bin-root" / "sacct"
        sacct.write_text(sacct.read_text().replace("\nexec", f'\necho "$@" >>{log}\nexec'))
        run_a_job()
        with Daemon("--slurm", env=env) as daemon:
            wait_for_history(1)
            run_a_job()
            daemon.reload()
            wait_for_history(2)
        starts = [words[words.index("--starttime") + 1]
                  for words in map(str.split, log.read_text().splitlines())]
        assert starts[0][:10] < starts[-1][:10]
