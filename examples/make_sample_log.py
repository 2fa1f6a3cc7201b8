#!/usr/bin/env python3
"""Writes a made-up job log in Standard Workload Format: sample.swf is its default output."""
import argparse
import math
import random

CPUS, CPUS_PER_NODE = 256, 16
MINUTE, HOUR, DAY = 60, 3600, 86400
START = 1704067200  # Monday 1 January 2024, 00:00 UTC.
LIMITS = [10 * MINUTE, 30 * MINUTE] + [hours * HOUR for hours in (1, 2, 4, 8, 12, 24, 48)]

# By account: its work, its users, sessions on a working day, jobs in a session, their sizes,
# and their median run time.
ACCOUNTS = {
    1: ("short tests", range(1, 9), 34, 2, (1, 1, 2, 4, 8, 16), 3 * MINUTE),
    2: ("sweeps of small jobs", range(9, 13), 3, 20, (1, 2, 4), 50 * MINUTE),
    3: ("parallel simulations", range(13, 19), 30, 1, (16, 16, 32, 32, 64), 3 * HOUR),
    4: ("a few very wide runs", range(19, 21), 4, 1, (128, 128, 192, 256), 2 * HOUR),
}


def pick(rng, choices):
    """Python keeps the sequence of random() the same in every release, but not of choice()."""
    return choices[int(rng.random() * len(choices))]


def exponential(rng, mean):
    return -mean * math.log(1 - rng.random())


def spread(rng, median, factor):
    """Within `factor` of `median` either way, and most often near it."""
    return median * factor ** (rng.random() - rng.random())


def activity(time):
    """From 0 to 1: highest in the afternoon of a working day."""
    hour = time % DAY / HOUR
    of_day = 0.55 + 0.45 * math.cos((hour - 14) * math.pi / 12)
    return of_day * (0.35 if time // DAY % 7 >= 5 else 1)


def sessions(rng, days, each_day):
    time = 0
    while (time := time + exponential(rng, 0.55 * DAY / each_day)) < days * DAY:
        if rng.random() < activity(time):
            yield time


def jobs_of(rng, account, days):
    _, users, each_day, batch, sizes, median_run = ACCOUNTS[account]
    for time in sessions(rng, days, each_day):
        user, cpus = pick(rng, users), pick(rng, sizes)
        usual = spread(rng, median_run, 6)
        wish = usual * spread(rng, 3, 2.5)  # People ask for more time than they need.
        limit = next((limit for limit in LIMITS if limit >= wish), LIMITS[-1])
        for _ in range(1 + int(exponential(rng, batch - 1))):
            run = 5 + exponential(rng, 30) if rng.random() < 0.06 else spread(rng, usual, 1.5)
            yield int(time), min(int(run), limit), cpus, limit, user, account
            time += 1 + exponential(rng, 20)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--days", type=int, default=42)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    jobs = sorted(job for account in ACCOUNTS for job in jobs_of(rng, account, arguments.days))

    print(f"; Generated: by make_sample_log.py --seed {arguments.seed} --days {arguments.days}")
    print("; Note: These jobs are made up. No machine ran them, so their waits are unknown.")
    for account, (work, *_) in ACCOUNTS.items():
        print(f"; Note: Group {account} runs {work}.")
    print(f"; Version: 2.2\n; MaxJobs: {len(jobs)}\n; UnixStartTime: {START}")
    print(f"; MaxNodes: {CPUS // CPUS_PER_NODE}\n; MaxProcs: {CPUS}")
    for number, (submit, run, cpus, limit, user, account) in enumerate(jobs, 1):
        print(number, submit, -1, run, cpus, -1, -1, cpus, limit, -1, 1, user, account, *[-1] * 5)


if __name__ == "__main__":
    main()
