"""How the page follows a daemon that publishes, fails and restarts, in headless Chromium."""

import signal
import subprocess

from browser import chromium_flags, installed
from page_sites import HOUR, IDS, NOW, PRIORITIES, QUICK, SLOW, policy
from program import TIMEOUT
from waiting import wait_for


def test_a_reload_shows_new_numbers_and_disturbs_nothing(page, site, write):
    with site() as daemon:
        page.emulate(height=200)
        page.open(daemon.url)
        assert page.texts(PRIORITIES) == ["2,000", "1,000"]
        page.find("[name=q]").send_keys("n ")
        wait_for(lambda: page.query() == "?q=n")
        page.wait_until_drawn()
        page.run("scrollTo(0, 60)")

        write("mine.lua", policy("36000 / job.time_limit"))
        daemon.reload()
        wait_for(lambda: page.texts(PRIORITIES) == ["10,000", "1,000"])
        assert page.texts(IDS) == ["quick", "slow"]
        assert page.run("return [document.activeElement.value, scrollY]") == ["n ", 60]
        assert page.complaints() == []


def test_a_broken_reload_has_a_banner_until_it_is_fixed(page, site, write):
    with site() as daemon:
        page.open(daemon.url)
        write("mine.lua", "return {")
        error = daemon.reload()["reload_error"]
        wait_for(lambda: error in page.text("#banners"))
        assert page.texts(PRIORITIES) == ["2,000", "1,000"]
        write("mine.lua", policy())
        daemon.reload()
        wait_for(lambda: page.text("#banners") == "")


def test_a_source_that_breaks_has_a_banner(page, site, write):
    with site(more="priority: {calc_period: 1s}\n") as daemon:
        page.open(daemon.url)
        write("jobs.csv", "id,submit\n1,yesterday-ish\n")
        wait_for(lambda: "yesterday-ish" in page.text("#banners"))
        assert "The data is stale" in page.text("#banners")


def test_the_page_outlasts_a_restart(page, site):
    with site() as daemon:
        page.open(daemon.url)
    wait_for(lambda: "cannot be reached" in page.text("#banners"))
    assert page.texts(IDS) == ["slow", "quick"]
    with site([QUICK], listen="{}:{}".format(*daemon.address)):
        wait_for(lambda: page.texts(IDS) == ["quick"])
        assert page.text("#banners") == ""


def test_future_and_failing_jobs_are_marked(page, site):
    failing = policy('job.user == "ana" and job.extra.credit + 1 or 0')
    with site([SLOW, {**QUICK, "submit": NOW + HOUR}], lua=failing) as daemon:
        page.open(daemon.url)
        assert "1 job stamped in the future" in page.text("#banners")
        assert sorted(page.texts(".badge")) == ["future", "policy fails"]
        error = daemon.get("policies")["policies"][0]["error"]
        for view in ("?job=slow", "?view=policies"):
            page.open(daemon.url + view)
            assert error in page.text()


def test_long_polling_does_not_stall_a_capture(university, tmp_path):
    capture = subprocess.run(
        [installed("chromium"), *chromium_flags(tmp_path), "--dump-dom",
         "--virtual-time-budget=10000", university.url],
        capture_output=True, encoding="utf-8", timeout=TIMEOUT, check=True)
    assert capture.stdout.count('<tr class="row') == 50


def test_a_restart_at_the_same_revision_is_noticed(page, site):
    with site() as daemon:
        page.open(daemon.url)
        before = daemon.get("status")
    with site([QUICK], listen="{}:{}".format(*daemon.address)) as daemon:
        after = daemon.get("status")
        assert after["revision"] == before["revision"] and after["instance"] != before["instance"]
        wait_for(lambda: page.texts(IDS) == ["quick"])


def test_a_hung_daemon_is_noticed(page, site):
    with site() as daemon:
        page.open(daemon.url)
        daemon.process.send_signal(signal.SIGSTOP)
        wait_for(lambda: "cannot be reached" in page.text("#banners"))
        daemon.process.send_signal(signal.SIGCONT)
        wait_for(lambda: page.text("#banners") == "")


def test_without_the_daemon_the_view_follows_the_address_and_can_be_retried(page, site):
    with site() as daemon:
        page.open(daemon.url)
        # The page takes itself for hidden and stops polling, so only the button can bring it back.
        page.run("Object.defineProperty(document, 'hidden', {value: true});"
                 "document.dispatchEvent(new Event('visibilitychange'))")
    page.follow("Overview")
    assert page.texts(IDS) == [] and "Waiting for the server" in page.text()
    with site(listen="{}:{}".format(*daemon.address)):
        page.click("#banners button")
        assert (page.text("h1"), page.text("#banners")) == ("Overview", "")


def test_a_failing_policy_has_a_banner_that_stays_in_sight(page, site):
    jobs = [SLOW, *({**QUICK, "id": n} for n in range(50))]
    with site(jobs, lua=policy('job.user == "ana" and error("no") or 0')) as daemon:
        page.open(daemon.url)
        assert "The policy mine fails for 1 job" in page.text("#banners")
        assert page.run("scrollTo(0, 600); const box = document.querySelector('#banners')"
                        ".getBoundingClientRect(); return [scrollY, box.top]") == [600, 0]
