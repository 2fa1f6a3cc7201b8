"""The commands when and user, and their routes, on a small cluster that is written out here."""

import json
import os
from statistics import mean

import pytest

from daemon import Daemon
from made_up_history import ended_jobs
from mock_slurm import CONFIG
from program import EXAMPLE, rejection, run, run_json
from recorded_forecasts import accuracy, recordings, waiting_jobs
from served import replace
from skips import not_under_sanitizers, skip_unavoidably
from waiting import wait_for

NOW = 1741003200  # Noon, UTC.
HOUR = 3600
USERS = ("ann", "bob", "cat")
ANN_FIRST = "job.user == 'ann' and 9e3 or 0"
FILES = {
    "now": str(NOW),
    "config.txt": CONFIG.replace("none", "slurmdbd").replace("FairShare = 0", "FairShare = 1000")
    + "AccountingStorageEnforce = associations,limits,qos\nSelectType = select/cons_tres\n",
    "partitions.txt": "".join(
        f"PartitionName={name} Default={'YES' if name == 'cpu' else 'NO'} MaxTime=2-00:00:00 "
        f"PriorityJobFactor=1 PriorityTier=1 State=UP TotalNodes=1\n"
        for name in ("cpu", "gpu", "serviced", "broken")),
    "nodes.txt": "".join(
        f"NodeName={name} CPUTot=8 RealMemory=1000 Sockets=1 CoresPerSocket=8 Gres={gres} "
        f"State={state} Partitions={name} CfgTRES=cpu=8\n"
        for name, gres, state in (("cpu", "(null)", "MIXED"), ("gpu", "gpu:8", "MIXED"),
                                  ("serviced", "(null)", "IDLE"), ("broken", "(null)", "DOWN"))),
    "reservations.txt": f"ReservationName=secret StartTime={NOW + 3 * HOUR} "
                        f"EndTime={NOW + 5 * HOUR} Nodes=serviced Flags=MAINT\n",
    "qos.txt": "Name|Priority|UsageFactor|MaxTRESPU\nnormal|0|1|gres/gpu=4\n",
    "assoc.txt": "Cluster|Account|User|Partition|Share|Priority|Par Name|ID\nc|root|||1|||1\n"
                 "c|lab|||1||root|2\n"
    + "".join(f"c|lab|{user}||1|||{3 + i}\n" for i, user in enumerate(USERS)),
    "sshare.txt": "Account|User|RawShares|RawUsage\nroot|||1001000\n lab||1|1001000\n"
                  "  lab|ann|1|800000\n  lab|bob|1|200000\n  lab|cat|1|1000\n",
    "sprio.txt": "JOBID|PARTITION|PRIORITY|SITE\n",
}


def job(number, user="ann", partition="cpu", cpus=1, gpus=0, hours=4, **fields):
    return {"job_id": number, "job_state": "PENDING", "user_name": user, "account": "lab",
            "qos": "normal", "partition": partition, "submit_time": NOW - HOUR + number,
            "accrue_time": NOW - HOUR, "time_limit": 60 * hours, "priority": 9,
            "tres_req_str": f"cpu={cpus},node=1,gres/gpu={gpus}", **fields}


def running(number, partition, **fields):
    return job(number, partition=partition, job_state="RUNNING", start_time=NOW - HOUR // 2,
               nodes=partition, **fields)


JOBS = [
    running(1, "cpu", cpus=8), running(2, "gpu", gpus=4),
    running(3, "gpu", user="bob", array_job_id=4, array_task_id=0),
    job(4, "bob", "gpu", array_job_id=4, array_task_string="1-9%1"),
    job(10, "cat", cpus=8, start_time=NOW + 4 * HOUR), job(11, cpus=8),
    job(12, partition="gpu", gpus=2), job(13, partition="gpu", gpus=6),
    job(14, partition="serviced"), job(15, partition="broken"),
    job(16, priority=0, state_reason="JobHeldUser"),
    job(17, partition="gpu", dependency="afterok:1(unfulfilled)"),
    job(18, dependency="afterany:13(unfulfilled)"),
    job(19, dependency="afterok:999(failed)", state_reason="DependencyNeverSatisfied"),
    job(20, partition="gpu", eligible_time=NOW + HOUR, state_reason="BeginTime"),
    job(21, state_reason="Licenses"),
]
# The code, a part of the text, and the start if every job runs to its limit.
EXPECTED = {
    "4": ("array_throttle", "running 1 task, the most that it allows", 3.5),
    "10": ("resources", "free 8 CPUs on 1 node; job 1 should end about 15:30.", 3.5),
    "11": ("priority", "partition cpu: job 10, which should start about 15:30.", 7.5),
    "12": ("limit", "You are using 4 GPUs, the most that QOS normal allows; your job 2 should "
                    "end about 15:30.", 3.5),
    "13": ("never", "asks for 6 GPUs, and QOS normal allows at most 4 GPUs", None),
    "14": ("reservation", "4 h it would run into the maintenance (reservation secret) from 15:00 "
                          "until 17:00", 5),
    "15": ("nodes_down", "partition broken are down", None),
    "16": ("held", "scontrol release 16", None),
    "17": ("dependency", "your job 1, which should end about 15:30", 3.5),
    "18": ("dependency", "your job 13, which has no start in sight", None),
    "19": ("dependency", "it will never start", None),
    "20": ("begin_time", "not to start before 13:00", 1),
    "21": ("limit", "waits for a licence (Licenses)", None),
}


@pytest.fixture(name="snapshot")
def small_snapshot(tmp_path):
    directory = tmp_path / "snapshot"
    directory.mkdir()
    for name, text in {**FILES, "squeue.json": json.dumps({"jobs": JOBS})}.items():
        (directory / name).write_text(text)
    return directory


def when(snapshot, *arguments):
    return run_json("when", *arguments, "--slurm-dir", snapshot)


def hours_to_start(answer):
    start = answer["start"]
    return start and pytest.approx((start["expected"] - NOW) / HOUR, abs=0.1)


def test_each_job_has_its_cause_and_without_history_starts_by_time_limits(snapshot):
    reply = when(snapshot)
    assert "every job runs to its time limit" in reply["forecast"]["notes"][0]
    answers = {answer["id"]: answer for answer in reply["jobs"]}
    assert answers.keys() == EXPECTED.keys()
    for number, (code, words, hours) in EXPECTED.items():
        cause = answers[number]["cause"]
        assert (cause["code"], hours_to_start(answers[number])) == (code, hours), number
        assert words in cause["text"]
    assert answers["10"]["slurm_start"] == NOW + 4 * HOUR
    assert when(snapshot, "4_7")["jobs"] == [answers["4"]]


def test_a_reservation_of_some_nodes_says_that_the_job_may_start_on_the_others(snapshot):
    assert "only some" not in when(snapshot, "14")["jobs"][0]["cause"]["text"]
    (snapshot / "nodes.txt").write_text(
        FILES["nodes.txt"].replace("Partitions=cpu", "Partitions=cpu,serviced"))
    jobs = [running(1, "cpu", cpus=8), job(14, partition="serviced")]
    (snapshot / "squeue.json").write_text(json.dumps({"jobs": jobs}))
    (answer,) = when(snapshot)["jobs"]
    assert (answer["cause"]["code"], hours_to_start(answer)) == ("reservation", 3.5)
    assert "until 17:00. That is only some of the nodes" in answer["cause"]["text"]


def test_history_shortens_the_wait_and_one_snapshot_gives_one_answer(snapshot):
    (snapshot / "sacct.txt").write_text(
        ended_jobs(NOW, 40, ["ann"], "gpu", limits=[4 * HOUR], parts=(0.2, 0.3)))
    reply = when(snapshot)
    assert reply == when(snapshot) and reply["forecast"]["history_jobs"] == 40
    start = next(answer["start"] for answer in reply["jobs"] if answer["id"] == "12")
    assert NOW <= start["early"] < start["expected"] < NOW + 0.7 * HOUR
    assert start["late"] > start["expected"] > NOW + 0.3 * HOUR


def test_a_preempted_job_is_called_that(snapshot):
    (snapshot / "squeue.json").write_text(json.dumps({"jobs": [job(9000000, restart_cnt=1)]}))
    assert not when(snapshot)["jobs"][0]["cause"]["preempted"]
    (snapshot / "sacct.txt").write_text(
        ended_jobs(NOW, 1, ["ann"], "cpu").replace("COMPLETED", "PREEMPTED"))
    assert when(snapshot)["jobs"][0]["cause"]["text"].startswith("It was preempted")


def test_a_limit_that_the_jobs_ahead_will_fill_is_the_cause(snapshot):
    jobs = [running(1, "gpu", user="bob", cpus=8),
            *(job(n, partition="gpu", gpus=3, state_reason="QOSMaxGRESPerUser") for n in (2, 3))]
    (snapshot / "squeue.json").write_text(json.dumps({"jobs": jobs}))
    first, second = (answer["cause"] for answer in when(snapshot)["jobs"])
    assert (first["code"], second["code"]) == ("resources", "limit")
    assert "another 3 GPUs" in second["text"]


def test_a_policy_decides_who_overtakes(snapshot, write):
    config = write("c.yaml", f'site_factors: [{{name: x, formula: "{ANN_FIRST}"}}]')
    assert hours_to_start(when(snapshot, "11", "-c", config)["jobs"][0]) == 3.5


def test_explain_leads_with_the_cause_and_blames_priority_only_if_that_is_it(snapshot):
    lines = run("explain", "14", "--slurm-dir", snapshot).stdout.splitlines()
    assert EXPECTED["14"][1] in lines[3]
    for number, is_priority in (("11", True), ("12", False)):
        reply = run_json("explain", number, "--slurm-dir", snapshot)
        assert reply["cause"]["code"] == EXPECTED[number][0]
        assert ("holds it back most" in reply["rows"][0]["summary"]) == is_priority


@pytest.mark.parametrize("number, change, words, command", [
    ("14", "time_limit=2h", "With a limit of 2 h it would start before the maintenance, about 12:0",
     "scontrol update JobId=14 TimeLimit=120"),
    ("13", "gpus=4", "With 4 GPUs it would start about ", "scontrol update JobId=13 Gres=gpu:4"),
])
def test_a_suggestion_is_what_trying_it_gives(snapshot, number, change, words, command):
    suggestion = next(s for s in when(snapshot, number)["suggestions"] if s["try"] == change)
    assert suggestion["text"].startswith(words) and suggestion["command"] == command
    trial = when(snapshot, number, "--try", change)
    assert trial["jobs"][0]["start"] == suggestion["start"] != trial["unchanged"]["start"]
    assert words in run("when", number, "--slurm-dir", snapshot).stdout


@pytest.mark.parametrize("change, code, hours", [
    ("user=bob,partition=serviced,time_limit=1h", "resources", 0),
    ("user=bob,partition=serviced,time_limit=4h", "reservation", 5),
    ("user=bob,nodes=2", "never", None),
])
def test_a_job_that_is_not_submitted(snapshot, change, code, hours):
    (answer,) = when(snapshot, "--try", change)["jobs"]
    assert (answer["id"], answer["cause"]["code"], hours_to_start(answer)) == ("new", code, hours)


def test_bad_questions(snapshot):
    for arguments, words in [
            (["1"], "is running"), (["77"], "no job '77'"), (["--try", "nodes=1"], "user=NAME"),
            (["11", "--try", "partition=x"], "no partition 'x'"),
            (["11", "--try", "qos=x"], "no QOS 'x'"), (["--try", "user=x"], "no user 'x'")]:
        assert words in rejection("when", *arguments, "--slurm-dir", snapshot)
    for change in ("nodes=0", "time_limit=soon", "colour=red", "cpus", "cpus=1,cpus=2", ","):
        result = run("when", "11", "--slurm-dir", snapshot, "--try", change, status=2)
        assert "--try: " in result.stderr
    assert "user 'x'" in rejection("user", "x", "--slurm-dir", snapshot)


def test_a_qos_that_slurm_would_not_allow_cannot_be_tried(snapshot):
    def failure(*arguments):
        return rejection("when", *arguments, "--slurm-dir", snapshot)

    (snapshot / "qos.txt").write_text(FILES["qos.txt"] + "high|9|1|\n")
    when(snapshot, "11", "--try", "qos=high")  # This snapshot does not say who may use what.
    header, *rows = FILES["assoc.txt"].splitlines()
    (snapshot / "assoc.txt").write_text(f"{header}|QOS\n" + "".join(
        f"{row}|{'high,' * ('cat' in row)}normal\n" for row in rows))
    assert "may not use QOS 'high'" in failure("11", "--try", "qos=high")
    assert "may not use QOS 'high'" in failure("--try", "user=bob,qos=high")
    when(snapshot, "10", "--try", "qos=high")
    (snapshot / "config.txt").write_text(FILES["config.txt"].replace(",qos", ""))
    when(snapshot, "11", "--try", "qos=high")
    (snapshot / "partitions.txt").write_text(FILES["partitions.txt"].replace(
        "=cpu", "=cpu DenyQos=high").replace("=gpu", "=gpu AllowQos=high"))
    for arguments in ("10", "--try", "qos=high"), ("10", "--try", "partition=gpu"), (
            "--try", "user=cat,qos=high"):
        assert "does not allow QOS" in failure(*arguments)
    when(snapshot, "10", "--try", "qos=high,partition=gpu")


def test_a_source_without_nodes_has_no_forecast():
    assert "no nodes" in run("when", *EXAMPLE[:2]).stdout
    reply = run_json("when", *EXAMPLE[:2])
    assert not reply["forecast"]["available"]
    assert reply["jobs"] and not any(answer["start"] for answer in reply["jobs"])


def test_a_users_limits_and_the_recovery_of_their_fair_share(snapshot):
    reply = run_json("user", "ann", "--slurm-dir", snapshot)
    assert {"name": "MaxTRESPerUser", "most": 4, "in_use": 4}.items() <= reply["limits"][0].items()
    (share,) = reply["shares"]
    assert (share["share"], share["usage"]) == pytest.approx((1 / 3, 0.8), abs=0.01)
    # With her waiting jobs she has used about 1.1 million, which is below bob's after 2.5 weeks.
    recovery = dict(zip(share["recovery"]["times"], share["recovery"]["factors"]))
    assert recovery[NOW + 14 * 86400] == pytest.approx(1 / 3)
    assert recovery[NOW + 21 * 86400] == pytest.approx(2 / 3)
    assert "recovers to 0.67" in run("user", "ann", "--slurm-dir", snapshot).stdout


def test_the_routes_answer_as_the_commands_do_and_follow_the_source(snapshot):
    with Daemon("--slurm-dir", snapshot) as daemon:
        assert daemon.get("starts") == when(snapshot)
        assert daemon.get("starts?user=cat") == when(snapshot, "--user", "cat")
        assert daemon.get("starts?id=14&suggest=1") == when(snapshot, "14")
        assert daemon.get("starts?id=14&try=cpus=2") == when(snapshot, "14", "--try", "cpus=2")
        assert daemon.get("user?name=ann") == run_json("user", "ann", "--slurm-dir", snapshot)
        assert daemon.get("jobs/12")["cause"]["code"] == "limit"
        cpu, _, serviced, broken = daemon.get("plan")["partitions"]
        use = cpu["cpus"]
        assert (use["total"], use["running"][0], use["running"][15]) == (8, 8, 0)
        assert use["waiting"][15] > 0
        assert [r["kind"] for r in serviced["reservations"] + broken["reservations"]] == [
            "maintenance", "down"]
        replace(snapshot / "squeue.json", json.dumps({"jobs": [job(30)]}))
        wait_for(lambda: [answer["id"] for answer in daemon.get("starts")["jobs"]] == ["30"])


def test_trials_are_rate_limited(snapshot):
    with Daemon("--slurm-dir", snapshot) as daemon:
        minutes = iter(range(1, 100000))
        wait_for(lambda: 429 in [
            daemon.request(f"/api/v1/starts?id=14&try=time_limit={next(minutes)}").status
            for _ in range(30)])
        assert daemon.get("starts?id=14")["jobs"]


def test_forecasts_use_the_policies_in_force_and_can_be_turned_off(snapshot, write):
    policy = write("p.lua", f"return {{score = function(job) return {ANN_FIRST} end}}")
    config = write("c.yaml", "site_factors: [{policy: p.lua}]")
    with Daemon("--slurm-dir", snapshot, "-c", config) as daemon:
        policy.write_text("half saved")
        assert hours_to_start(daemon.get("starts?id=11&try=cpus=7")["jobs"][0]) == 3.5
        config.write_text("forecast: {cpu_share: 0}")
        daemon.reload()
        assert "cpu_share is 0" in daemon.get("plan")["forecast"]["notes"][0]


def test_anonymize_names_nobody_else(snapshot, write):
    config = write("c.yaml",
                   "web: {anonymize: true, user_header: X-User, trusted_proxies: [127.0.0.1]}")
    bob = {"X-User": "bob"}
    with Daemon("--slurm-dir", snapshot, "-c", config) as daemon:
        text = json.dumps([daemon.get(route, headers=bob)["jobs"] for route in ("starts", "user")])
        assert not any(name in text for name in ('"ann', " ann", '"cat', "secret"))
        assert "Its owner is using 4 GPUs" in text and "your job 4_0" in text
        for route in ("starts?user=ann", "user?name=ann", "starts?id=14&suggest=1",
                      "starts?id=14&try=cpus=2", "starts?try=user=ann"):
            daemon.get(route, 403, bob)
        assert daemon.get("starts?id=4&try=cpus=2", headers=bob)["jobs"][0]["user"] == "bob"


# ---- Recordings of a real Slurm ------------------------------------------------------------------

KINDS = {"QOS": "limit", "Assoc": "limit", "Dependency": "dependency", "BeginTime": "begin_time",
         "JobArrayTaskLimit": "array_throttle"}


@not_under_sanitizers("the recordings take too long under a sanitizer")
def test_forecasts_and_causes_come_close_to_recordings_of_a_real_slurm():
    if "MOONRANK_TEST_RECORDINGS" not in os.environ:
        skip_unavoidably("MOONRANK_TEST_RECORDINGS is not set")
    results, agreements = [], []
    for recording in recordings():
        cases = list(waiting_jobs(recording, slice(1, None, 3)))
        agreements += [answer["cause"]["code"] == code for record, answer, _ in cases
                       for reason, code in KINDS.items()
                       if record["state_reason"].startswith(reason)]
        results.append(accuracy(cases))
    assert mean(result.error for result in results) <= 0.45, results
    assert 0.7 <= mean(result.coverage for result in results) <= 0.95, results
    assert mean(agreements) >= 0.9
