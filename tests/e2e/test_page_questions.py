"""The six questions that users ask a help desk, answered by the page from a real Slurm.

The daemon follows captures of the lab, since only programs inside it see its clock skip a day.
"""

import shlex

from daemon import Daemon
from lab import Lab
from page_sites import HOUR, open_job, shown_time
from waiting import wait_for, wait_for_value

CONF = """
NodeName=c[01-02] NodeAddr=head,head Port=[7001-7002] CPUs=4 RealMemory=8000
PartitionName=batch Nodes=c[01-02] Default=YES MaxTime=2-0 DefMemPerCPU=100
SchedulerParameters=bf_interval=1,sched_interval=1,batch_sched_delay=0
"""


def capture(lab, link):
    """Points `link` at a new snapshot, and returns its time."""
    directory = lab.scratch / f"snapshot-{len(list(lab.scratch.glob('snapshot-*')))}"
    lab.moonrank("slurm", "capture", directory, "--history", "2d")
    link.with_name("next").symlink_to(directory)
    link.with_name("next").rename(link)
    return int((directory / "now").read_text())


def wait_until_running(lab, job):
    wait_for_value(lambda: lab.run("squeue", "-h", "-j", job, "-o", "%T").stdout, "RUNNING\n")


def test_the_page_answers_all_six(page, tmp_path):
    link = tmp_path / "snapshot"
    with Lab("--slurmd", "--clock", conf=CONF) as lab:
        lab.add_users("science", "alice", "bob")
        maintenance = int(lab.run("date", "+%s").stdout) + 30 * HOUR
        lab.run("scontrol", "create", "reservation", "ReservationName=upgrade", "Nodes=ALL",
                "Users=root", "Flags=MAINT", "StartTime=now+30hours", "Duration=600")
        wait_until_running(lab, lab.submit("-n4", "-t", "28:00:00"))
        mine = lab.submit("-n2", "-t", "2-0")
        capture(lab, link)
        with Daemon("--slurm-dir", link, "--history", tmp_path / "history.db") as daemon:
            def catch_up(running):
                now = capture(lab, link)
                wait_for(lambda: daemon.get("plan")["now"] >= now)
                wait_for_value(lambda: daemon.get("status")["nrunning"], running)
                daemon.wait_until_idle()

            assert daemon.get("plan")["forecast"]["available"]
            daemon.wait_until_idle()
            yesterday = daemon.get(f"jobs/{mine}")["rows"][0]["priority"]
            lab.skip(25 * HOUR)
            short = lab.submit("-n1", "-t", "1:00:00", user="bob")
            wait_until_running(lab, short)
            catch_up(running=2)
            open_job(page, daemon, f"{mine}&vs={short}")

            # 1. When will my job start?
            starts = daemon.get(f"starts?id={mine}")
            expected = starts["jobs"][0]["start"]["expected"]
            assert abs(expected - (maintenance + 10 * HOUR)) < HOUR / 2, starts
            assert shown_time(page, expected) in page.text("[aria-label=When] .headline")
            # 2. I am first, so why have I not started?
            assert page.text("[aria-label=Why] .badge") == "Reservation"
            assert "maintenance" in page.text(".cause")
            # 3. What could I change to start sooner?
            command = page.texts(".command")[0]
            # 4. Why did that job start before mine?
            assert "It fitted what was free" in page.text(".verdict")
            # 6. What was my job's priority yesterday?
            assert "Yesterday" in page.text(".history")
            assert f"its priority was {yesterday}," in page.text(".history")
            # 5. When does my fair share recover?
            page.follow("alice")
            recovery = daemon.get("user?name=alice")["shares"][0]["recovery"]
            assert recovery["text"] and recovery["text"] in page.text(".share")
            assert page.texts(".share .readout b") == [f"{recovery['factors'][-1]:.2f}"]

            # The suggestion comes true.
            lab.run(*shlex.split(command), user="alice")
            wait_until_running(lab, mine)
            catch_up(running=3)
            open_job(page, daemon, mine)
            assert page.text("h1 .badge") == "running"
            assert "Reservation" in page.text(".strip .legend")
            # Its first forecast was for after the maintenance, so that one did not come true.
            page.follow("Overview")
            assert page.texts(".accuracy dd")[0] == "0%" and len(page.texts(".accuracy .dot")) == 1
            assert "Maintenance: 2 nodes" in page.text("[aria-label='Planned use']")
