"""Write-back in a real controller, while random jobs of every kind come, change and go.

MOONRANK_TEST_ROUNDS makes the run longer, and MOONRANK_TEST_SEED chooses another.
"""

import itertools
import os
import random
import re
import signal

from lab import Lab
from waiting import wait_for, wait_for_value
from writer import Writer, configure

ROUNDS = int(os.environ.get("MOONRANK_TEST_ROUNDS", 2))
SEED = int(os.environ.get("MOONRANK_TEST_SEED", 1))
ACTIONS_PER_ROUND = 6
# Jobs wait in the partitions that are down, and run in `quick` only to be requeued.
CONF = """
NodeName=c[01-02] NodeAddr=head,head Port=[7001-7002] CPUs=32 RealMemory=128000
PartitionName=batch Nodes=c[01-02] Default=YES State=DOWN
PartitionName=other Nodes=c[01-02] State=DOWN
PartitionName=quick Nodes=c01
"""
KINDS = [(), ("-a", "1-4"), ("-a", "1-6%2"), ("-n1", ":", "-n2", "-t", "7", ":", "-n3", "-t", "9"),
         ("-p", "batch,other"), ("--hold",), ("-b", "now+1day"), ("--reservation=course",),
         ("-J", "twin|\n", "-d", "singleton")]


class Queue:
    """Acts on the lab's jobs, and remembers the values that it has set by hand."""

    def __init__(self, lab):
        self.lab, self.random = lab, random.Random(SEED)
        self.jobs, self.manual = {}, {}
        self.new_values = itertools.count(100000, 100000)

    def refresh(self):
        listing = self.lab.run("scontrol", "-o", "show", "job").stdout
        records = [dict(re.findall(r"(\w+)=(\S*)", text))
                   for text in re.split(r"(?m)^(?=JobId=)", listing)[1:]]
        self.jobs = {job["JobId"]: job for job in records if job["JobState"] == "PENDING"}
        for number, job in self.jobs.items():
            self.manual.setdefault(number, self.manual.get(job.get("ArrayJobId"), 0))

    def name_of(self, number):
        """The id under which scontrol reaches one job, or one task of an array."""
        job = self.jobs[number]
        if "HetJobId" in job:
            return f"{job['HetJobId']}+{job['HetJobOffset']}"
        if "ArrayJobId" in job:
            return f"{job['ArrayJobId']}_{re.match('[0-9]+', job['ArrayTaskId'])[0]}"
        return number

    def pick(self):
        return self.name_of(self.random.choice(sorted(self.jobs)))

    def minutes(self):
        return self.random.randint(10, 50)

    def scontrol(self, *words):
        """Slurm turns down some random requests, which does no harm."""
        self.lab.run("scontrol", *words, status=None)

    def submit(self, kind=None):
        options = self.random.choice(KINDS) if kind is None else kind
        self.lab.submit("-t", self.minutes(), *options)

    def hold(self):
        self.scontrol("hold", self.pick())

    def release(self):
        held = sorted(number for number, job in self.jobs.items() if job["Priority"] == "0")
        self.scontrol("release", self.name_of(self.random.choice(held)) if held else self.pick())

    def edit(self):
        self.scontrol("update", f"JobId={self.pick()}", f"TimeLimit={self.minutes()}")

    def cancel(self):
        self.lab.run("scancel", self.pick(), status=None)

    def requeue(self):
        """Runs an ordinary job, which by then may have points, and puts it back in the queue."""
        plain = sorted(number for number in self.lab.sites() if self.name_of(number) == number and
                       self.jobs[number]["Dependency"] == "(null)" and
                       "Reservation" not in self.jobs[number])
        if not plain:
            return
        job = self.random.choice(plain)

        def state():
            return self.lab.run("squeue", "-h", "-j", job, "-o", "%T").stdout.strip()

        self.lab.run("scontrol", "update", f"JobId={job}", "Partition=quick")
        wait_for_value(state, "RUNNING")
        self.lab.run("scontrol", "requeue", job)
        wait_for_value(state, "PENDING")
        self.lab.run("scontrol", "update", f"JobId={job}", "Partition=batch", "StartTime=now")

    def act(self, action):
        (action if self.jobs else self.submit)()
        self.refresh()

    def set_by_hand(self):
        """Only on a job that sprio lists: the guide says what happens to the others."""
        for number in self.random.sample(sorted(listed := self.lab.sites()), min(2, len(listed))):
            name, value = self.name_of(number), next(self.new_values)
            self.lab.run("scontrol", "update", f"JobId={name}", f"SiteFactor={value}")
            self.refresh()
            self.manual[next(job for job in self.jobs if self.name_of(job) == name)] = value

    def points(self, number):
        hours, minutes, _ = self.jobs[number]["TimeLimit"].split(":")
        return 10 * (60 * int(hours) + int(minutes))

    def wrong_sites(self, with_points=True):
        sites = self.lab.sites()
        self.refresh()
        wanted = {job: self.manual[job] + with_points * self.points(job) for job in sites}
        return {job: (sites[job], wanted[job]) for job in sites if sites[job] != wanted[job]}

    def make_all_listed(self):
        for number in list(self.jobs):
            name = self.jobs[number].get("ArrayJobId") or self.name_of(number)
            self.scontrol("update", f"JobId={name}", "StartTime=now", "Dependency=")
            self.scontrol("release", name)
        wait_for(lambda: set(self.lab.sites()) == set(self.jobs))


def settle(queue, writer):
    writer.send(signal.SIGHUP)
    wait_for_value(queue.wrong_sites, {})
    wait_for(lambda: writer.get("status")["write_back"]["behind"] == 0)


def test_every_job_has_manual_plus_points_and_after_clear_only_manual():
    with Lab("--slurmd", conf=CONF) as lab:
        # Slurm 26.05 does not let a job without an association change its partition.
        lab.add_users("physics", "alice")
        lab.run("scontrol", "create", "reservation", "ReservationName=course", "Users=alice",
                "StartTime=now", "Duration=600", "Nodes=c02")
        configure(lab, "10 * (job.time_limit // 60)", "slurm: {dead_band_percent: 0}")
        queue, writer = Queue(lab), Writer(lab)
        actions = [queue.submit, queue.hold, queue.release, queue.edit, queue.edit, queue.cancel]
        for kind in KINDS:
            queue.submit(kind)
        settle(queue, writer)
        for number in range(ROUNDS):
            # A value that is set between a poll and its write is lost, as the guide says.
            assert writer.end() == 0
            queue.set_by_hand()
            writer = Writer(lab)
            settle(queue, writer)
            for action in (*queue.random.choices(actions, k=ACTIONS_PER_ROUND), queue.requeue):
                queue.act(action)
            if number % 3 == 0:
                lab.skip(0)
            elif number % 3 == 1:
                writer.end(queue.random.choice([signal.SIGTERM, signal.SIGKILL]))
                queue.act(queue.edit)
                writer = Writer(lab)
            settle(queue, writer)
            assert "only one writer" not in writer.daemon.log()
        assert writer.end() == 0
        lab.moonrank("slurm", "clear")
        queue.make_all_listed()
        assert any(queue.manual[job] for job in queue.jobs)
        assert queue.wrong_sites(with_points=False) == {}
