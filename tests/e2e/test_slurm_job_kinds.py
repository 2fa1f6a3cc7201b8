"""Unusual jobs, nodes and queue orders in a real controller."""

import json
import os
import re

import pytest

from lab import Lab
from waiting import wait_for
from writer import configure, writing

CONF = """
PreemptType=preempt/qos
PreemptMode=REQUEUE
PriorityWeightTRES=CPU=1000,GRES/gpu=3000
DebugFlags=Backfill
SlurmctldDebug=verbose
SchedulerParameters=bf_interval=1
NodeName=c[01-02] NodeAddr=head,head Port=[7001-7002] CPUs=32 RealMemory=128000
NodeName=g[01-02] NodeAddr=head,head Port=[7201-7202] CPUs=48 RealMemory=384000 Gres=gpu:4
NodeName=f[1-2] NodeAddr=head,head Port=[7301-7302] CPUs=100 RealMemory=128000 State=FUTURE
PartitionName=batch Nodes=c[01-02],f[1-2] Default=YES MaxTime=2-0
PartitionName=gpu Nodes=g[01-02] MaxTime=1-0
"""


@pytest.fixture(scope="module")
def cluster():
    with Lab(conf=CONF) as started:
        started.run("sacctmgr", "-i", "add", "qos", "low,other")
        started.run("sacctmgr", "-i", "add", "qos", "high", "preempt=low")
        started.add_users("physics", "alice")
        started.skip(0)
        yield started


@pytest.fixture
def lab(cluster):
    yield cluster
    cluster.run("scancel", "-u", "alice")


def ask(lab, *arguments):
    return json.loads(lab.moonrank(*arguments, "--slurm", "--format", "json").stdout)


def assert_verified(lab):
    result = lab.moonrank("slurm", "verify")
    assert re.fullmatch(r"([1-9]\d*) of sprio's \1 rows agree\n", result.stdout)
    return result.stderr


def test_each_component_of_a_heterogeneous_job_has_its_own_points(lab):
    leaders = [int(lab.submit("-n1", ":", "-n4", ":", "-n2")) for _ in range(6)]
    points = {str(leader + offset): 1000 * cpus
              for leader in leaders for offset, cpus in enumerate((1, 4, 2))}
    configure(lab, "1000 * job.cpus")
    with writing(lab) as writer:
        lab.wait_for_sites(points)
        writer.wait_for_passes()
        assert (lab.sites(), writer.get("status")["warning"]) == (points, None)
    report = ask(lab, "explain", f"{leaders[0]}+1")
    assert report["id"] == str(leaders[0] + 1)
    assert "starts only together with the others" in report["rows"][0]["summary"]
    assert "no job" in lab.moonrank("explain", f"{leaders[0]}+3", "--slurm", status=1).stderr
    lab.moonrank("slurm", "clear")
    assert lab.sites() == dict.fromkeys(points, 0)


def test_an_array_with_a_task_that_has_ended_is_written_without_a_warning(lab):
    array = lab.submit("-a", "1-5")
    lab.run("scontrol", "update", f"JobId={array}_2", "Nice=1")
    lab.run("scancel", f"{array}_2")
    configure(lab, "1000")
    with writing(lab) as writer:
        lab.wait_for_sites({array: 1000})
    assert "lacks" not in writer.daemon.log()
    lab.moonrank("slurm", "clear")


def test_future_nodes_count_for_job_size(lab):
    lab.submit("-n", "20")
    assert assert_verified(lab) == ""


@pytest.mark.parametrize("field", ["Comment", "Extra", "Reason"])
def test_a_nodes_free_text_may_hold_anything(lab, field):
    lab.submit("-n", "20")
    text = os.fsdecode(b"one\ntwo CPUEfctv=9\r\n\nNodeName=c09 is next\n\xff \xc3\xa9")
    state = ["State=DRAIN"] * (field == "Reason")
    lab.run("scontrol", "update", "NodeName=c02", *state, f"{field}={text}")
    assert assert_verified(lab) == ""


def test_policies_see_the_cpus_that_come_with_gpus(lab):
    lab.submit("-p", "gpu", "--gpus=8", "--cpus-per-gpu=4")
    assert ask(lab, "rank")["jobs"][0]["cpus"] == 32
    assert_verified(lab)


def test_rank_is_the_order_of_the_backfill_scheduler(lab):
    lab.run("scontrol", "create", "reservation", "ReservationName=course", "Users=alice",
            "StartTime=now", "Duration=600", "Nodes=c01", "Flags=IGNORE_JOBS")
    jobs = {name: lab.submit(f"--nice={nice}", *options) for name, nice, *options in (
        ("low", 300, "-q", "low"), ("last", 400, "-q", "other"), ("high", 350, "-q", "high"),
        ("first", 100, "-q", "other"), ("reserved", 900, "--reservation=course"))}
    order = [jobs[name] for name in ("reserved", "first", "high", "low", "last")]
    start = len(lab.log())
    lab.run("scontrol", "update", f"JobId={jobs['last']}", "Comment=changed")
    cycle = lab.wait_for_log(r"(?s)beginning\n(.*?)completed testing", start)[1]
    assert re.findall(r"test for JobId=(\d+)", cycle) == order
    assert [row["id"] for row in ask(lab, "rank")["jobs"]] == order
    for ahead, behind, decider, words in (
            ("reserved", "first", "reservation", "Jobs with a reservation take 1 place"),
            ("high", "low", "preemption", "Jobs that may preempt it take 1 place"),
            ("first", "high", "priority", "It may preempt others")):
        report = ask(lab, "explain", jobs[behind], "--vs", jobs[ahead])
        assert (report["versus"]["ahead"], report["versus"]["decided_by"]) == (jobs[ahead], decider)
        assert words in report["rows"][0]["summary"]


@pytest.mark.parametrize("name", ["a|b", "é x"])
def test_an_account_or_a_qos_may_have_an_odd_name(lab, name):
    lab.run("sacctmgr", "-i", "add", "qos", name, "priority=5", "description=c|d\ne")
    lab.run("sacctmgr", "-i", "add", "account", name, "description=c|d\ne")
    lab.run("sacctmgr", "-i", "add", "user", "alice", f"account={name}")
    wait_for(lambda: f"{name}|alice" in lab.run("sshare", "-anP", "-o", "Account,User").stdout)
    lab.submit("-A", name, "-q", name)
    row = ask(lab, "rank")["jobs"][0]
    assert (row["account"], row["qos"], row["factors"]["qos"]) == (name, name, 1000)


def test_cloud_nodes_that_are_powered_down_count_for_job_size():
    with Lab("--light", conf="""
SuspendProgram=/bin/true
ResumeProgram=/bin/true
SuspendTime=100000
NodeName=c01 NodeAddr=head CPUs=32 RealMemory=128000
NodeName=k[1-3] NodeAddr=head,head,head Port=[7301-7303] CPUs=10 RealMemory=128000 State=CLOUD
PartitionName=batch Nodes=c01,k[1-2] Default=YES State=DOWN
PartitionName=cloud Nodes=k[1-3] State=DOWN
""") as lab:
        lab.submit("-n", "20")
        assert "job size is" not in assert_verified(lab)
