"""The daemon on a real controller without slurmdbd, which changes, hangs and goes away."""

import signal

import pytest

from daemon import Daemon
from lab import Lab
from program import TIMEOUT, rejection
from waiting import thread_states, wait_for


@pytest.fixture(name="lab")
def light_lab():
    with Lab("--light") as lab:
        yield lab


def ids(daemon):
    return {row["id"] for row in daemon.get("jobs")["jobs"]}


def test_it_follows_the_queue(lab, write):
    config = write("c.yaml", f"priority: {{calc_period: 1s}}\nslurm: {{timeout: {TIMEOUT}s}}")
    with Daemon("--slurm", "-c", config, env=lab.path_for("carol")) as daemon:
        assert ids(daemon) == set()
        job = lab.submit()
        wait_for(lambda: ids(daemon) == {job})
        lab.run("scancel", job)
        wait_for(lambda: not ids(daemon))


def test_it_outlasts_a_hung_controller(lab, write):
    """Only a reload makes it read Slurm, so the time-out is short only while Slurm hangs."""
    def configure(timeout):
        return write("c.yaml", f"priority: {{calc_period: 1h}}\nslurm: {{timeout: {timeout}s}}")

    job = lab.submit()
    with Daemon("--slurm", "-c", configure(TIMEOUT), env=lab.path_for("carol")) as daemon:
        lab.signal_controller("STOP")
        wait_for(lambda: {state for state, _ in thread_states(lab.controller()).values()} == {"T"})
        configure(1)
        daemon.reload()
        wait_for(lambda: daemon.get("status")["stale"])
        error = daemon.get("status")["source_error"]
        assert "cannot read Slurm" in error and "did not answer within 1 s" in error
        assert ids(daemon) == {job}
        lab.signal_controller("CONT")
        lab.run("scancel", job)
        configure(TIMEOUT)
        daemon.reload()
        wait_for(lambda: not ids(daemon) and not daemon.get("status")["stale"])


def test_private_data_hides_names_once_it_is_set(lab, write):
    lab.submit("-J", "secret")
    config = write("c.yaml", "version: 1")
    with Daemon("--slurm", "-c", config, env=lab.path_for("root")) as daemon:
        assert "secret" in daemon.request("/api/v1/jobs").text
        lab.add_to_conf("PrivateData=jobs")
        lab.skip(0)
        daemon.reload()
        wait_for(lambda: daemon.get("status")["anonymized"])
        shown = daemon.request("/api/v1/jobs").text
        assert ids(daemon) and "secret" not in shown and "alice" not in shown
        config.write_text("web: {anonymize: false}")
        daemon.reload()
        assert "secret" in daemon.request("/api/v1/jobs").text
    assert "only your jobs" in lab.moonrank("rank", "--slurm", user="carol").stderr


def test_sigterm_does_not_wait_for_a_hung_command(lab, write):
    config = write("c.yaml", "slurm: {timeout: 1h}")
    path = lab.path_for("carol")
    with Daemon("--slurm", "-c", config, env=path) as daemon:
        started = lab.scratch / "started"
        (lab.scratch / "bin-carol" / "squeue").write_text(
            f"#!/bin/sh\ntouch {started}\nexec sleep 3600\n")
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(started.exists)
    config.write_text("slurm: {timeout: 1s}")
    assert "did not answer within 1 s" in rejection("rank", "--slurm", "-c", config, env=path)


def test_a_controller_that_is_down_is_named(lab):
    lab.signal_controller("KILL")
    lab.add_to_conf("MessageTimeout=1")  # Slurm's commands try to connect for this long.
    message = lab.moonrank("slurm", "capture", "saved", status=1).stderr
    assert "cannot read Slurm: scontrol failed" in message and "Unable to contact" in message
    assert not list(lab.scratch.glob("saved*"))
