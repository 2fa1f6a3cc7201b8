"""EASY backfilling as one would write it in Python: the baseline of replay_bench.c.

The file named holds the machine's CPUs, then a line for each job: submit, run, limit and CPUs.
Prints the CPU seconds of one simulation under the expansion factor, then when each job started.
"""
import heapq
import sys
import time
from collections import namedtuple

Job = namedtuple("Job", "index submit run limit cpus")


class Machine:
    def __init__(self, cpus):
        self.idle = cpus
        self.queue = []
        self.running = {}  # Job to the end of its limit.
        self.ends = []  # A heap of (time, place in the order of starts, job).
        self.starts = {}

    def start(self, job, now):
        self.queue.remove(job)
        self.idle -= job.cpus
        self.running[job] = now + job.limit
        heapq.heappush(self.ends, (now + job.run, len(self.starts), job))
        self.starts[job.index] = now

    def finish(self, job):
        if self.running.pop(job, None) is not None:
            self.idle += job.cpus

    def reserve(self, head):
        """When the head will fit, and the CPUs that are spare then."""
        when, spare = None, self.idle - head.cpus
        for job, limit in sorted(self.running.items(), key=lambda item: item[1]):
            if spare >= 0 and limit > when:
                break
            when, spare = limit, spare + job.cpus
        return when, spare

    def schedule(self, now):
        def rank(job):
            return -max(1, int(1000 * ((now - job.submit) / max(job.limit, 600)))), job.index

        self.queue.sort(key=rank)
        while self.queue and self.queue[0].cpus <= self.idle:
            self.start(self.queue[0], now)
        if not self.queue:
            return
        when, spare = self.reserve(self.queue[0])
        for job in self.queue[1:]:
            if job.cpus > self.idle:
                continue
            if now + job.limit <= when:
                self.start(job, now)
            elif job.cpus <= spare:
                spare -= job.cpus
                self.start(job, now)


def simulate(cpus, jobs):
    machine = Machine(cpus)
    submitted = 0
    while submitted < len(jobs) or machine.ends:
        next_end = machine.ends[0][0] if machine.ends else float("inf")
        if submitted < len(jobs) and jobs[submitted].submit <= next_end:
            now = jobs[submitted].submit
            machine.queue.append(jobs[submitted])
            submitted += 1
        else:
            now, _, job = heapq.heappop(machine.ends)
            machine.finish(job)
        for job in [job for job, limit in machine.running.items() if limit == now]:
            machine.finish(job)
        machine.schedule(now)
    return [machine.starts[job.index] for job in jobs]


def main():
    with open(sys.argv[1], encoding="ascii") as lines:
        cpus = int(next(lines))
        jobs = [Job(index, *map(int, line.split())) for index, line in enumerate(lines)]
    began = time.process_time()
    starts = simulate(cpus, jobs)
    print(time.process_time() - began, *starts, sep="\n")


if __name__ == "__main__":
    main()
