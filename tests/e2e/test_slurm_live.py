"""`--slurm`, `slurm capture` and `slurm verify` against a real controller, as an ordinary user."""

import json
import shutil

import pytest

from lab import Lab
from program import rejection, run, run_json
from waiting import wait_for

NAMES = ["a|b|7|", "two\nlines\r\n9|N/A|", "x Priority=7 y", "$(touch made) `id` %j %s",
         "#0123456789abcdef", "(null)", "N/A", " é\t"]
CONF = """
PriorityWeightAge=100000
PriorityMaxAge=1-0
PriorityWeightTRES=CPU=1000,GRES/gpu=3000
PriorityFlags=NO_NORMAL_PART
Licenses=matlab:10
PartitionName=batch Nodes=c[01-08] Default=YES MaxTime=2-0 PriorityJobFactor=1
PartitionName=gpu Nodes=g[01-02] MaxTime=1-0 PriorityJobFactor=4
PartitionName=mixed Nodes=c[01-02],m[01-02] Hidden=YES PriorityJobFactor=2
"""
EXTRAS = """
return {score = function(job)
  local e = job.extra
  error(table.concat({e.licenses or "-", e.wckey or "-", e.tres, e.array_job_id or "-",
                      e.array_task_id or "-", e.array_tasks or "-", job.tasks, job.comment}, " "))
end}
"""


@pytest.fixture(scope="module", name="lab")
def busy_lab():
    with Lab(conf=CONF) as lab:
        lab.add_users("physics", "alice", "bob")
        lab.named = {lab.submit("-J", name, "--comment", name): name for name in NAMES}
        lab.jobs = {
            "array": lab.submit("-a", "1-9", user="bob"),
            "licensed": lab.submit("-L", "matlab:2", "--wckey=w", "--comment=c|d", "--nice=5"),
            "hidden": lab.submit("-p", "mixed", "--exclusive", "-N", "2-3"),
            "both": lab.submit("-p", "gpu,batch", "-n", "3", "-c", "2", "-t", "90"),
            "gpu": lab.submit("-p", "gpu", "--gres=gpu:2", user="bob"),
            "held": lab.submit("-H"),
            "blocked": lab.submit("-b", "now+1day"),
            "fixed": lab.submit(),
        }
        lab.run("scontrol", "update", f"JobId={lab.jobs['array']}_4", "Nice=-20")
        lab.run("scontrol", "update", f"JobId={lab.jobs['fixed']}", "Priority=4321")
        lab.skip(0)
        lab.run("scontrol", "update", f"JobId={lab.jobs['gpu']}", "SiteFactor=700")
        yield lab


def live_rows(lab, *arguments):
    result = lab.moonrank("rank", "--slurm", "--format", "json", *arguments, user="carol")
    return json.loads(result.stdout)["jobs"]


def test_every_priority_is_sprios(lab):
    rows = len(lab.run("sprio", "-h").stdout.splitlines())
    assert rows > len(NAMES)
    for user in ("carol", None):
        report = json.loads(lab.moonrank("slurm", "verify", "--format", "json", user=user).stdout)
        assert (report["same"], report["differences"]) == (rows, [])


def test_names_stay_text(lab):
    found = {row["id"]: row["name"] for row in live_rows(lab)}
    assert {job: found[job] for job in lab.named} == lab.named
    assert len(found) == len(lab.named) + len(lab.jobs) + 1


def test_states_and_what_only_sprio_shows(lab):
    rows = {row["id"]: row for row in live_rows(lab)}
    job = {name: rows[number] for name, number in lab.jobs.items()}
    assert (job["held"]["state"], job["held"]["reason"]) == ("held", "JobHeldUser")
    assert job["blocked"]["state"] == "blocked"
    assert job["hidden"]["partition"] == "mixed"
    assert job["fixed"]["fixed_priority"] == 4321
    assert (job["gpu"]["gpus"], job["gpu"]["site_factors"]["manual"]) == (2, 700)
    assert (job["both"]["cpus"], job["both"]["time_limit"]) == (6, 5400)


def test_policies_see_extras_and_split_tasks(lab):
    (lab.scratch / "extras.lua").write_text(EXTRAS)
    (lab.scratch / "extras.yaml").write_text("site_factors: [{policy: extras.lua}]")
    array, split = lab.jobs["array"], lab.moonrank(
        "explain", lab.jobs["array"] + "_4", "--slurm", "--format", "json", user="carol")

    def seen(job):
        result = lab.moonrank("explain", job, "--slurm", "-c", "extras.yaml", "--format", "json",
                              user="carol", status=3)
        return json.loads(result.stdout)["rows"][0]["errors"]["extras"]

    assert "matlab:2 w cpu=1,mem=2000M,node=1,billing=1 - - - 1 c|d" in seen(lab.jobs["licensed"])
    assert f" {array} - 1-3,5-9 8" in seen(array)
    assert f" {array} 4 - 1" in seen(json.loads(split.stdout)["id"])


def test_the_users_environment_changes_nothing(lab):
    words = ("rank", "--slurm", "--format", "sprio", "--now", "2000000000")
    changed = lab.run("env", "SQUEUE_USERS=bob", "SQUEUE_STATES=R", "SQUEUE_FORMAT=%i",
                      "SPRIO_FORMAT=%i", "SLURM_TIME_FORMAT=relative", "SLURM_BITSTR_LEN=4",
                      lab.program, *words, user="carol")
    assert changed.stdout == lab.moonrank(*words, user="carol").stdout


def test_a_capture_reads_back_the_same(lab):
    directory = lab.scratch / "captured"
    lab.moonrank("slurm", "capture", directory)
    last_pass = int.from_bytes((lab.state / "priority_last_decay_ran").read_bytes()[:8], "big")
    assert int((directory / "now").read_text()) == last_pass
    saved = run_json("rank", "--slurm-dir", directory, "--now", "2000000000")["jobs"]
    assert saved == live_rows(lab, "--now", "2000000000")
    assert run_json("slurm", "verify", "--slurm-dir", directory)["same"] > len(NAMES)

    before = {path: path.read_bytes() for path in directory.iterdir()}
    assert "is in use" in lab.moonrank("slurm", "capture", directory, status=1).stderr
    assert before == {path: path.read_bytes() for path in directory.iterdir()}
    (directory / "version").write_text("2\n")
    assert "version '2'" in rejection("rank", "--slurm-dir", directory)


def test_the_fields_give_what_the_json_gives(lab):
    if lab.run("squeue", "--json", status=None).returncode:
        pytest.skip("squeue --json needs slurmrestd's plugins")
    fields, as_json = lab.scratch / "fields", lab.scratch / "json"

    def rows(directory):  # Only the fields spell out some reasons.
        return [{**row, "reason": None}
                for row in run_json("rank", "--slurm-dir", directory)["jobs"]]

    def rows_from(listing):
        shutil.rmtree(as_json, ignore_errors=True)
        shutil.copytree(fields, as_json, ignore=shutil.ignore_patterns("squeue.txt"))
        (as_json / "squeue.json").write_text(listing)
        return rows(as_json)

    def capture_while_the_scheduler_rests():
        shutil.rmtree(fields, ignore_errors=True)
        before = lab.run("squeue", "--json").stdout
        lab.moonrank("slurm", "capture", fields)
        return rows_from(lab.run("squeue", "--json").stdout) == rows_from(before)

    wait_for(capture_while_the_scheduler_rests)
    assert rows(fields) == rows(as_json)


def test_check_takes_the_live_cluster(lab):
    (lab.scratch / "check.yaml").write_text("site_factors: [{policy: xfactor}]")
    assert "xfactor" in lab.moonrank("check", "-c", "check.yaml", "--slurm", user="carol").stdout


def test_without_slurms_commands(tmp_path):
    for words in (("rank", "--slurm"), ("slurm", "verify"), ("slurm", "capture", tmp_path / "new")):
        assert "scontrol is not in PATH" in rejection(*words, env={"PATH": str(tmp_path)})
    assert not list(tmp_path.iterdir())
    assert "both sources" in run("rank", "--slurm", "--slurm-dir", tmp_path, status=2).stderr


def test_tasks_listed_one_by_one_give_the_same_queue(lab):
    """Later releases can list an array's records in no other way."""
    path = lab.path_for("carol")
    wrapper = lab.scratch / "bin-carol" / "squeue"
    wrapper.write_text(wrapper.read_text().replace('"$@"', "--all --sort=i --array"))
    rows = run_json("rank", "--slurm", "--now", "2000000000", env=path)["jobs"]
    assert [(row["id"], row["priority"]) for row in rows] == [
        (row["id"], row["priority"]) for row in live_rows(lab, "--now", "2000000000")]


def test_a_snapshot_says_which_qos_each_association_may_use(lab):
    lab.moonrank("slurm", "capture", lab.scratch / "with-qos")
    header, *rows = (lab.scratch / "with-qos" / "assoc.txt").read_text().splitlines()
    assert header.endswith("|QOS") and rows and all(row.endswith("|normal") for row in rows)


def test_the_doctor_tells_an_operator_from_an_ordinary_user(lab):
    def checks():
        result = lab.moonrank("slurm", "doctor", "--format", "json", user="bob")
        return {check["check"]: check for check in json.loads(result.stdout)["checks"]}

    found = checks()
    assert {found[name]["status"] for name in
            ("controller", "commands", "private_data", "queue", "priority_type")} == {"ok"}
    assert found["operator"]["status"] == "failed"
    lab.run(*found["operator"]["advice"].split("`")[1].split(), "-i")
    assert checks()["operator"]["status"] == "ok"
    lab.run("sacctmgr", "-i", "modify", "user", "bob", "set", "AdminLevel=None")
