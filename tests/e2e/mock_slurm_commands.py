"""Acts as scontrol, squeue or sprio for mock_slurm.py: COMMAND DIRECTORY [ARGUMENT...]."""

import json
import os
import sys
import time
from pathlib import Path

COMMAND, DIRECTORY, ARGUMENTS = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
USUAL_FIELDS = {"State": "PENDING", "PriorityLong": 1, "Nice": 0, "SubmitTime": 1000,
                "EligibleTime": 1000, "TimeLimit": "10:00", "Partition": "batch",
                "Reason": "Priority", "Name": "job", "UserName": "alice",
                **dict.fromkeys(("Dependency", "Reservation", "QOS", "Account", "Feature"),
                                "(null)")}


def jobs():
    return json.loads((DIRECTORY / "jobs.json").read_text())


def squeue():
    columns = [item.split(":0") for item in os.environ["SQUEUE_FORMAT2"].split(",")]
    print("".join(field.upper() + end for field, end in columns))
    for job, own in jobs().items():
        fields = {**USUAL_FIELDS, "JobID": job, "tres-alloc": f"cpu={job},node=1", **own}
        print("".join(f"{fields.get(field, 'N/A')}{end}" for field, end in columns))


def sprio():
    print("JOBID|PARTITION|PRIORITY|SITE")
    for job, own in jobs().items():
        site = int((DIRECTORY / "sites" / job).read_text())
        if own.get("EligibleTime") != "N/A":
            print(f"{job}|batch|{max(site, 1)}|{site}")


def objection_to(job):
    try:
        return (DIRECTORY / "objections" / job).read_text()
    except FileNotFoundError:
        return None


def update(job, value):
    """Returns whether it succeeded. An empty objection stalls the update until it is removed."""
    with open(DIRECTORY / "requests", "a", encoding="ascii") as requests:
        requests.write(job + "\n")
    while (objection := objection_to(job)) == "":
        time.sleep(0.05)
    if objection:
        print(f"{objection} for job {job}", file=sys.stderr)
        return False
    draft = DIRECTORY / f"draft-{os.getpid()}"
    draft.write_text(value)
    draft.replace(DIRECTORY / "sites" / job)
    return True


def scontrol():
    if ARGUMENTS:
        print((DIRECTORY / ARGUMENTS[-1]).read_text())
        return 0
    status = 0
    for line in sys.stdin:
        print("scontrol:", line, end="", flush=True)
        status |= not update(*(word.split("=")[1] for word in line.split()[1:]))
    return status


sys.exit({"squeue": squeue, "sprio": sprio, "scontrol": scontrol}[COMMAND]())
