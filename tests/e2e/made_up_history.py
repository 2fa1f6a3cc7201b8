"""Output of sacct for jobs that never ran, to give a forecast a history."""

import random

HEADER = "JobID|User|Account|QOS|Partition|State|Submit|Start|End|Timelimit|ReqCPUS|ReqNodes\n"


def ended_jobs(now, count, users, partition, limits=(600, 1800, 3600), parts=(0.05, 1)):
    """Jobs of the last day, each of which used a part of its limit from the range `parts`."""
    chance = random.Random(1)
    rows = []
    for number in range(count):
        limit = chance.choice(limits)
        start = now - limit - chance.randrange(86400)
        end = start + int(limit * chance.uniform(*parts))
        rows.append(f"{9000000 + number}|{chance.choice(users)}|lab|normal|{partition}|COMPLETED|"
                    f"{start}|{start}|{end}|{limit // 60}:00|{chance.randint(1, 8)}|1\n")
    return HEADER + "".join(rows)
