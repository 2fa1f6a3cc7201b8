"""Waits for events. No test sleeps for a fixed time to let something happen."""

import time
from pathlib import Path

from program import TIMEOUT

FIRST_PAUSE, LONGEST_PAUSE = 0.002, 0.25
QUIET_SECONDS = 1.5


def poll(read, is_done):
    """Calls `read` until `is_done` accepts the value or TIMEOUT passes. Returns the last value."""
    deadline, pause = time.monotonic() + TIMEOUT, FIRST_PAUSE
    while not is_done(value := read()) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(1.5 * pause, LONGEST_PAUSE)
    return value


def wait_for(condition):
    """Returns the first true value of `condition()`."""
    value = poll(condition, bool)
    assert value, f"it did not happen within {TIMEOUT} s"
    return value


def wait_for_value(read, wanted):
    """Waits until `read()` equals `wanted`. A failure shows how the last value differs."""
    assert poll(read, lambda value: value == wanted) == wanted


def thread_states(process):
    """Maps each thread of `process`, a directory of /proc, to its state and its count of sleeps."""
    threads = {}
    for thread in Path(process, "task").iterdir():
        try:
            lines = (thread / "status").read_text().splitlines()
        except (FileNotFoundError, ProcessLookupError):
            threads[thread.name] = ("X", 0)  # The kernel's letter for a thread that has ended.
            continue
        fields = dict(line.split(":", 1) for line in lines)
        threads[thread.name] = (fields["State"].split()[0], int(fields["voluntary_ctxt_switches"]))
    return threads


def wait_until_idle(process):
    """Waits until every thread of `process`, a directory of /proc, sleeps at the same moment.

    The process has then done all that it can with the input that has reached it. A thread that
    only waits for a CPU does not count as sleeping. Returns the threads' states.
    """
    def idle_threads():
        threads = thread_states(process)
        all_sleep = all(state == "S" for state, _ in threads.values())
        return all_sleep and threads == thread_states(process) and threads

    return wait_for(idle_threads)


def wait_until_quiet(process):
    """Waits until `process` sleeps for QUIET_SECONDS on end, which one that polls never does."""
    def stays_asleep():
        before = wait_until_idle(process)
        time.sleep(QUIET_SECONDS)
        return thread_states(process) == before

    wait_for(stays_asleep)
