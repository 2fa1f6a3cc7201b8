"""site_factor/moonrank in a real slurmctld, with slurmdbd."""

import fcntl
import re
import time
from contextlib import contextmanager

import pytest

from lab import slurm_release
from plugin_lab import PLUGIN, TIME_BUDGET, PluginLab, assert_exports_only_hooks, build_plugin
from skips import skip_unavoidably
from waiting import wait_for

JOB_SUBMIT = """
function slurm_job_submit(job)
  if job.comment == "urgent" then job.site_factor = 700 end
  return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
"""
# Prints all that a policy sees of a job but its wait, which depends on the moment.
SHOW_JOBS = """
local function show(job, prefix, fields)
  local line = {}
  for name, value in pairs(fields) do
    if name ~= "wait" and (type(value) == "string" or type(value) == "number") then
      line[#line + 1] = prefix .. name .. "=" .. value
    end
  end
  print("shown " .. job.id .. " " .. table.concat(line, " "))
end
return { peers = { "user" }, score = function(job, p, ctx)
  show(job, "", job)
  show(job, "extra.", job.extra)
  show(job, "", { ["peers.rank"] = job.peers.rank, ["ctx.ready"] = ctx.ready,
    ["ctx.cluster_nodes"] = ctx.cluster_nodes, ["ctx.cluster_cpus"] = ctx.cluster_cpus })
end }"""
XFACTOR = f"xfactor_min_time=2,xfactor_max=10000000,xfactor_weight=100000,{TIME_BUDGET}"


@pytest.fixture(name="shared", scope="module")
def shared_lab():
    """Nothing runs in it. It starts without a configuration."""
    conf = ("PriorityFlags=ACCRUE_ALWAYS\n"  # So that sprio lists every job.
            "PreemptType=preempt/qos\nPreemptMode=REQUEUE")
    with PluginLab(conf=conf) as lab:
        job = lab.submit()
        lab.update(job, "SiteFactor=7")
        assert lab.sites() == {job: 7}
        assert "no policies, so site factors stay as they are" in lab.log()
        assert not list(lab.state.glob("moonrank*"))
        lab.write("job_submit.lua", JOB_SUBMIT)
        lab.add_to_conf("JobSubmitPlugins=lua")
        lab.write("moonrank.yaml", "site_factors: [{name: test, formula: '1'}]")
        lab.recalculate()
        yield lab


@pytest.fixture(name="lab")
def empty_lab(shared):
    shared.cancel_all()
    shared.use_formula("100 * job.cpus")
    return shared


def test_only_slurms_symbols_are_exported():
    build_plugin()
    assert_exports_only_hooks(PLUGIN)


def test_an_edit_takes_effect_on_reconfigure(lab):
    job = lab.submit("-n3")
    assert lab.sites() == {job: 300}
    lab.use_formula("-7 * job.cpus")
    second = lab.submit("-n2")
    lab.update(job, "Comment=touched")
    assert lab.sites() == {job: -21, second: -14}


def jobs_shown(output):
    """Returns what SHOW_JOBS last printed of each job, by id."""
    jobs = {}
    for job, pairs in re.findall(r"shown (\d+) (.*)", output):
        # A pending reason may be a sentence, so a space alone does not end a value.
        jobs.setdefault(job, {}).update(re.findall(r"([\w.]+)=(.*?)(?= [\w.]+=|$)", pairs))
    return jobs


def test_policies_see_what_rank_would(lab):
    lab.add_users("physics", "alice", "bob")
    lab.run("sacctmgr", "-i", "modify", "user", "bob", "set", "fairshare=5")
    lab.write("show.lua", SHOW_JOBS)
    lab.reconfigure("site_factors: [{policy: show.lua}]")
    held = lab.submit("--hold")
    blocked = lab.submit(f"--dependency=afterok:{held}", user="bob")
    whole = lab.submit("-Jshown", "-pgpu", "-N2", "-n4", "--gres=gpu:2", "--mem=1G", "--nice=5",
                       "--array=1-6", "--comment=why")
    with_gpus = lab.submit("-pgpu", "--gpus=8", "--cpus-per-gpu=4")
    leader = lab.submit("-n1", ":", "-n4")
    split = lab.submit("--array=1-9")
    lab.update(f"{split}_4", "Comment=split")
    # Later releases of squeue list an array task by task, which loses the step and the limit.
    stepped = lab.submit("--array=0-40:4%2") if slurm_release() < (23, 2) else None
    start = len(lab.log())
    lab.recalculate()
    by_plugin = jobs_shown(lab.log()[start:])
    by_rank = jobs_shown(lab.moonrank("rank", "--slurm", "-c", "/etc/slurm/moonrank.yaml").stderr)

    for job, seen in by_plugin.items():
        if job != held:  # The scheduler may change any other job's reason at any moment.
            seen.pop("extra.reason", None)
            by_rank[job].pop("extra.reason", None)
        assert float(seen.pop("fairshare")) == pytest.approx(float(by_rank[job].pop("fairshare")),
                                                             abs=1e-6)
    assert by_plugin == by_rank
    assert (by_plugin[held]["state"], by_plugin[blocked]["state"]) == ("held", "blocked")
    assert by_plugin[whole].items() >= {
        "gpus": "4", "memory": "2048", "tasks": "6", "user": "alice", "extra.preempt": "qos",
        "extra.array_job_id": whole, "extra.array_tasks": "1-6", "ctx.cluster_cpus": "480"}.items()
    assert by_plugin[with_gpus]["cpus"] == "32"
    assert by_plugin[str(int(leader) + 1)].items() >= {
        "extra.het_job_id": leader, "extra.het_job_offset": "1"}.items()
    assert by_plugin[split]["extra.array_tasks"] == "1-3,5-9"
    assert by_plugin[str(int(split) + 1)]["extra.array_task_id"] == "4"
    assert not stepped or by_plugin[stepped]["extra.array_tasks"] == "0-40:4%2"


def test_a_job_with_several_qos_is_seen_under_the_highest():
    if slurm_release() < (24, 11):
        skip_unavoidably("a job can list several QOS from Slurm 24.11")
    conf = "AccountingStorageEnforce=associations,qos,nojobs\nSchedulerParameters=sched_interval=1"
    with PluginLab(conf=conf) as lab:
        lab.run("sacctmgr", "-i", stdin="add qos high priority=9\nadd qos low priority=1\n"
                "add account physics\nadd user alice account=physics qos=normal,high,low\nexit\n")
        formula = '(job.qos == "high" and 300 or 100) + (job.extra.qos_list and 1 or 0)'
        lab.write("moonrank.yaml", f"site_factors: [{{name: test, formula: '{formula}'}}]")
        lab.recalculate()
        both, high, low = (lab.submit(f"--qos={asked}") for asked in ("low,high", "high", "low"))
        lab.run("sdiag", "--reset")
        wait_for(lambda: int(re.search(r"Total cycles: +(\d+)", lab.run("sdiag").stdout)[1]) > 1)
        for job in (both, high, low):
            lab.update(job, "Comment=touched")
        assert lab.sites() == {both: 301, high: 300, low: 100}


@pytest.mark.parametrize("policy, complaint", [
    ("return { score = function( }", "bad.lua:1:"),
    ("while true do end", "endless loop"),
    ("return { score = function() while true do end end }", "endless loop"),
    ("local t, s = {}, ('x'):rep(1e6) return { score = function() return 1 end,"
     " update = function() for i = 1, 1e9 do t[i] = s .. i end end }", "out of memory"),
    ("local function f(s) return (s:gsub('.', f)) end return { score = function(job) return"
     " #f(job.id) end }", "stack overflow"),
], ids=["syntax", "loop-in-file", "loop-in-score", "memory", "recursion"])
def test_a_broken_reload_keeps_the_last_good_policies(lab, policy, complaint):
    jobs = [lab.submit("-n2") for _ in range(9)]
    start = len(lab.log())
    lab.write("bad.lua", policy)
    # Where new pages are slow to come by, filling the usual 256 MiB spends the pass's budget first.
    lab.reconfigure("site_factors: [{policy: bad.lua, limits: {memory: 16M}}]")
    # From 23.11 the controller starts again, and so takes them from the stored copy.
    assert re.search("(keeping|using) the last good policies", lab.log()[start:])
    assert complaint in lab.log()[start:]
    jobs.append(lab.submit("-n2"))
    assert lab.sites() == dict.fromkeys(jobs, 200)
    lab.cancel_all()


def test_the_last_good_policies_outlast_a_restart(lab):
    lab.write("rate.lua", "return 10")
    lab.write("rates.csv", "user,rate\nalice,3\n")
    lab.write("good.lua", """local rate = require "rate"
      return { params = { rates = { type = "file" } }, score = function(job, p)
        return rate * (p.rates[job.user] or { rate = 0 }).rate
      end }""")
    lab.reconfigure("site_factors: [{policy: good.lua, params: {rates: rates.csv}}]")
    for name in ("rate.lua", "rates.csv", "good.lua"):
        (lab.directory / "etc" / name).unlink()
    start = len(lab.log())
    lab.recalculate()
    assert ("using the last good policies, from /var/spool/slurm/ctld/moonrank.config"
            in lab.log()[start:])
    job = lab.submit()
    assert lab.sites() == {job: 30}


def test_manual_is_never_counted_twice(lab):
    plain, urgent = lab.submit(), lab.submit("--comment=urgent")
    held, array = lab.submit("--hold"), lab.submit("--array=1-5")
    lab.update(plain, "SiteFactor=-30")
    lab.update(held, "SiteFactor=11")
    lab.update(array, "SiteFactor=5")
    lab.run("scontrol", "hold", f"{array}_2")
    lab.update(f"{array}_3", "SiteFactor=0")
    wanted = {plain: 70, urgent: 800, array: 105, str(int(array) + 2): 100}
    assert lab.sites() == wanted
    lab.recalculate()
    assert lab.sites() == wanted
    lab.run("scontrol", "hold", urgent)
    lab.crash()
    lab.run("scontrol", "release", f"{held},{urgent},{array}_2")
    assert lab.sites() == {**wanted, held: 111, str(int(array) + 1): 105}


@contextmanager
def stopped(lab):
    """Stops the controller, and holds the writer's lock once it is free."""
    lab.signal_controller("TERM")
    with open(lab.state / "moonrank.lock", "r+", encoding="utf-8") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def test_it_takes_over_from_another_writer(lab):
    job = lab.submit()
    with stopped(lab):
        start = len(lab.log())
        lab.recalculate()
        (lab.state / "moonrank.state").write_text(f"moonrank-state 1 with-values\n{job} 4 54\n")
        lab.update(job, "SiteFactor=54")
        assert lab.sites() == {job: 54}
        assert lab.log()[start:].count("another writer sets this cluster's site factors") == 1
    lab.update(job, "Comment=touched")
    assert lab.sites() == {job: 104}


def test_a_long_queue_is_read_without_waiting_for_the_next_period():
    """Slurm calls the update hook only once, with time for a part of the queue."""
    with PluginLab(parameters="config=/etc/slurm/moonrank.yaml,time_budget=1ms") as lab:
        lab.write("moonrank.yaml", "site_factors: [{policy: test.lua}]")
        lab.write("test.lua", "return { score = function() return 1 end }")
        lab.recalculate()
        lab.wait_for_log("moonrank: loaded")
        lab.update(f"{lab.submit('--array=1-1000')}_[1-999]", "Comment=split")
        lab.write("test.lua", "return { score = function() return 2 end }")
        start = len(lab.log())
        lab.recalculate()
        # A new policy replaces the last good one only after a trial on the whole queue.
        lab.wait_for_log("moonrank: loaded", start)


def test_a_short_job_overtakes_and_starts_first():
    cluster = ("NodeName=c01 NodeAddr=head Port=7001 CPUs=1 RealMemory=4000\n"
               "PartitionName=batch Nodes=c01 Default=YES MaxTime=2-0\n"
               "SchedulerParameters=sched_interval=1,bf_interval=1")
    with PluginLab("--slurmd", "--clock", parameters=XFACTOR, conf=cluster) as lab:
        def running():
            return lab.run("squeue", "-h", "-t", "R", "-o", "%i").stdout.split()

        blocker = lab.submit("-t", "1-0")
        wait_for(lambda: running() == [blocker])
        began = time.time()
        older, short = lab.submit("-t", "1-0"), lab.submit("-t", "60")
        lab.update(short, "SiteFactor=9")
        wait_for(lambda: "N/A" not in lab.run("squeue", "-t", "PD", "-O", "AccrueTime").stdout)
        lab.recalculate(3600)
        sites = lab.sites()
        # xfactor is the seconds of waiting for each minute of the limit, rounded.
        longest_wait = 3600 + (time.time() - began) + 1
        assert sites[older] in range(300000, int(longest_wait / 1440 + 1.5) * 100000, 100000)
        assert sites[short] - 9 in range(6000000, int(longest_wait / 60 + 1.5) * 100000, 100000)
        lab.run("scancel", blocker)
        assert wait_for(running) == [short]

        lab.run("scontrol", "update", "PartitionName=batch", "State=DOWN")
        lab.run("scontrol", "requeuehold", short)
        wait_for(lambda: lab.run("squeue", "-h", "-j", short, "-o", "%t").stdout == "PD\n")
        lab.update(short, "StartTime=now")
        lab.run("scontrol", "release", short)
        assert wait_for(lambda: lab.sites().get(short)) == 9
