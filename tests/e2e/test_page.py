"""The page, in headless Chromium against a real daemon."""

import csv
import io
import subprocess
from urllib.parse import urlencode

import pytest
from selenium.webdriver.common.keys import Keys

from browser import chromium_flags, installed
from daemon import Daemon
from program import EXAMPLE_NOW as NOW, ROOT, TIMEOUT, UNIVERSITY
from waiting import wait_for

HOUR = 3600
MARKUP = "<img src=x onerror=alert(1)>"
IDS = ".queue .job b"
PRIORITIES = ".queue td.priority"
VIEWS = ["", "?job=43&vs=44", "?view=overview", "?view=policies", "?view=policies&scale=log"]

# Under the policy that `site` starts with, they have 2,000 and 1,000 points.
SLOW = {"id": "slow", "user": "ana", "submit": NOW - 20 * HOUR, "time_limit": "10h"}
QUICK = {"id": "quick", "user": "ben", "submit": NOW - HOUR, "time_limit": "1h"}


def policy(score="job.wait / job.time_limit", description="Mine."):
    return f'return {{ description = "{description}", score = function(job) return {score} end }}\n'


def jobs_csv(jobs):
    text = io.StringIO()
    writer = csv.DictWriter(text, sorted({"id", "submit"}.union(*jobs)))
    writer.writeheader()
    writer.writerows(jobs)
    return text.getvalue()


@pytest.fixture(scope="module")
def university():
    with Daemon(*UNIVERSITY, "-c", ROOT / "conf" / "university.yaml") as daemon:
        yield daemon


@pytest.fixture
def site(write):
    """Makes a daemon whose first site factor is mine.lua; `more` continues its configuration."""
    def make(jobs=(SLOW, QUICK), lua=policy(), more="", **options):
        write("mine.lua", lua)
        config = "version: 1\nsite_factors:\n- {name: mine, policy: mine.lua, weight: 1000}\n"
        return Daemon("--jobs", write("jobs.csv", jobs_csv(jobs)), "--now", NOW,
                      "-c", write("site.yaml", config + more), **options)

    return make


def ids(daemon, **query):
    return [job["id"] for job in daemon.get("jobs?" + urlencode({"limit": 50, **query}))["jobs"]]


def table(page, title):
    return page.run("return [...document.querySelectorAll(arguments[0])]"
                    ".map((row) => [...row.cells].map((cell) => cell.innerText))",
                    f"[aria-label='{title}'] :is(tbody, tfoot) tr")


def overflows(page):
    return page.run("const root = document.documentElement;"
                    "return root.scrollWidth > root.clientWidth")


def test_the_queue_is_the_servers_page_by_page(page, university):
    page.open(university.url)
    first = university.get("jobs?limit=50")
    assert page.texts(IDS) == [job["id"] for job in first["jobs"]]
    assert page.texts(PRIORITIES) == [f"{job['priority']:,}" for job in first["jobs"]]
    assert page.texts(".group b") == ["Tier 2", "Tier 1"]

    page.follow("Next")
    assert (page.query(), page.texts(IDS)) == ("?offset=50", ids(university, offset=50))
    assert page.text(".pager [role=status]") == f"51–100 of {first['total']}"
    page.follow("Last")
    assert page.texts(IDS) == ids(university, offset=150)
    assert {"held", "blocked", "fixed"} <= set(page.texts(".badge"))
    page.driver.back()
    wait_for(lambda: page.texts(IDS) == ids(university, offset=50))
    assert page.run("return scrollY") > 0


def test_filters_combine_and_live_in_the_address(page, university):
    page.open(university.url + "?offset=50")
    page.find("[name=q]").send_keys("solve")
    wait_for(lambda: page.query() == "?q=solve")
    page.wait_until_drawn()
    assert page.texts(IDS) == ids(university, q="solve")
    page.follow("bob")
    page.click("[name=partition] [value=gpu]")
    assert page.query() == "?q=solve&user=bob&partition=gpu"
    assert page.texts(IDS) == ids(university, q="solve", user="bob", partition="gpu") != []

    page.open(page.driver.current_url)
    assert page.find("[name=user]").get_property("value") == "bob"
    page.find("[name=account]").send_keys("nowhere", Keys.ENTER)
    page.wait_until_drawn()
    assert "No pending job matches" in page.text()
    page.follow("Clear")
    assert page.texts(IDS) == ids(university)
    assert page.find("[name=account]").get_property("value") == ""


def test_a_bar_has_negative_parts_on_the_left_and_no_shadow(page, site):
    shadow = "- {name: trial, policy: mine.lua, shadow: true}\n"
    with site([{**SLOW, "nice": 500}], more=shadow) as daemon:
        page.open(daemon.url)
        assert page.texts(".bar title") == ["nice −500", "mine 2,000"]
        nice, mine, zero = (page.find(f".bar .{name}").rect
                            for name in ("factor-nice", "site-0", "zero"))
        assert nice["x"] + nice["width"] == pytest.approx(zero["x"], abs=2)
        assert mine["x"] == pytest.approx(zero["x"], abs=2)
        assert mine["width"] / nice["width"] == pytest.approx(4, rel=0.02)
        assert "not counted: trial" in page.text()


def test_one_huge_priority_leaves_the_other_bars_readable(page, site):
    with site([SLOW, QUICK, {**QUICK, "id": "huge", "manual": 10**9}]) as daemon:
        page.open(daemon.url)
        smallest, bar = page.find(".row:last-child rect").rect, page.find(".bar").rect
        assert smallest["width"] > bar["width"] / 10
        assert page.texts(".bar text") == ["»"]


def test_a_job_is_explained_in_each_of_its_partitions(page, university):
    page.open(university.url + "?q=md_run&user=erin")
    page.follow("43")
    for ranked in university.get("jobs/43")["rows"]:
        page.follow(ranked["partition"])
        assert page.text(".lead") == ranked["summary"]
        *rows, total = table(page, "Factors")
        assert [row[1] for row in rows] == [term["input"] for term in ranked["terms"]]
        shown = [int(row[4].replace(",", "").replace("−", "-")) for row in rows]
        assert shown == pytest.approx([term["points"] for term in ranked["terms"]], abs=0.5)
        assert total[4] == f"{ranked['priority']:,}"
    assert len(table(page, "Place")) == 2


def test_a_comparison_plots_the_overtaking(page, site):
    with site() as daemon:
        page.open(daemon.url + "?job=quick")
        page.find("[name=vs]").send_keys("slow", Keys.ENTER)
        page.wait_until_drawn()
        assert page.query() == "?job=quick&vs=slow"
        assert daemon.get("jobs/quick?vs=slow")["versus"]["summary"] in page.text(".verdict")
        assert table(page, "Comparison")[-1] == ["Priority", "1,000", "2,000", "−1,000"]
        assert page.text(".event") == "Job quick overtakes in 1h 6m"
        assert page.texts(".readout li") == ["In 6h", "Job quick 7,000", "Job slow 2,600"]
        page.click("[href*='horizon=1h']")
        assert page.texts(".readout b") == ["2,000", "2,100"]
        assert page.texts(".event") == []


def test_the_overview_counts_every_ready_row(page, university):
    total, status = university.get("histogram")["total"], university.get("status")
    page.open(university.url + "?view=overview")
    linear = page.texts(".bucket")
    page.follow("log")
    assert page.texts(".bucket") != linear
    for buckets in (linear, page.texts(".bucket")):
        assert sum(int(words.split()[-2]) for words in buckets) == total
    assert page.texts(".readout b") == [str(status["nsubmitted"]), str(status["nready"])]
    assert page.texts("[aria-label='Last pass'] dt") == ["Wall time", "CPU time"]


def test_close_priorities_share_a_column(page, site):
    with site([SLOW, QUICK, {**QUICK, "id": "twin", "manual": 1}]) as daemon:
        page.open(daemon.url + "?view=overview")
        assert page.texts(".bucket") == ["1,000 to 1,001: 2 jobs", "2,000: 1 job"]


def test_an_interpreted_policy_says_why(page, site):
    with site(lua="return { score = function(job)\nhours = job.wait\nreturn hours end }") as daemon:
        mine = daemon.get("policies")["policies"][0]
        page.open(daemon.url + "?view=policies")
        assert page.texts(".card .badge") == ["interpreted"]
        assert mine["reason"] in page.text()
        assert page.text(".blamed") == "hours = job.wait"


def test_a_policy_shows_what_min_time_and_max_do(page, university):
    page.open(university.url + "?view=policies&policy=xfactor")
    assert page.texts(".readout li")[1:] == [
        "Limit 1m, 10m 5,000", "Limit 1h 5,000", "Limit 6h 1,000", "Limit 1d 250", "Limit 7d 35"]
    assert ["min_time", "30m", "10m", "Shorter limits count as this."] in table(page, "xfactor")
    assert page.texts(".source li") == (ROOT / "policies" / "xfactor.lua").read_text().splitlines()
    assert university.get("policies")["policies"][0]["hash"] in page.text()


def test_a_reload_shows_new_numbers_and_disturbs_nothing(page, site, write):
    with site() as daemon:
        page.emulate(height=200)
        page.open(daemon.url)
        assert page.texts(PRIORITIES) == ["2,000", "1,000"]
        page.find("[name=user]").send_keys("half typ")
        page.run("scrollTo(0, 60)")

        write("mine.lua", policy("36000 / job.time_limit"))
        daemon.reload()
        wait_for(lambda: page.texts(PRIORITIES) == ["10,000", "1,000"])
        assert page.texts(IDS) == ["quick", "slow"]
        assert page.run("return [document.activeElement.value, scrollY]") == ["half typ", 60]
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


def test_markup_stays_text(page, site):
    job = {**QUICK, **dict.fromkeys(("id", "name", "user", "account", "partition"), MARKUP)}
    with site([job, SLOW], lua=policy(description=MARKUP)) as daemon:
        for query, where in [
                ({}, ".job span"), ({"user": MARKUP}, "td.user"), ({"q": MARKUP}, IDS),
                ({"job": MARKUP, "vs": "slow"}, "h1 .faint"), ({"view": "overview"}, "option"),
                ({"view": "policies"}, ".lead")]:
            page.open(f"{daemon.url}?{urlencode(query)}")
            assert MARKUP in page.texts(where)
            assert page.texts("main img") == []
        assert page.complaints() == []


@pytest.mark.parametrize("job_id", ["..", "a/b?c=d&e#f", "100% + ü", "__proto__"])
def test_any_id_leads_to_its_job(page, site, job_id):
    with site([{**QUICK, "id": job_id}]) as daemon:
        page.open(daemon.url)
        page.click(IDS)
        assert page.text(".lead").startswith(f"Job {job_id} is 1st")
        assert page.complaints() == []


@pytest.mark.parametrize("query, words", [
    ("?job=nobody", "Job nobody cannot be shown"), ("?job=43&vs=nobody", "nobody"),
    ("?offset=5000", "The queue ends before this page"), ("?state=tired", "'tired'"),
    ("?view=policies&policy=gone", "no site factor gone"), ("?view=moon", "no view 'moon'")])
def test_a_wrong_address_says_what_is_wrong(page, university, query, words):
    page.open(university.url + query)
    assert words in page.text(".empty, .problem")
    assert page.text("#banners") == ""


def test_every_view_copes_with_an_empty_queue(page, site):
    with site([]) as daemon:
        page.open(daemon.url)
        for tab, words in [("Overview", "No job is ready"), ("Policies", "Points against wait"),
                           ("Queue", "No job is waiting")]:
            page.follow(tab)
            assert words in page.text()
        assert page.complaints() == []


def test_every_address_stays_under_the_prefix(page, site):
    with site(more="web: {prefix: /queue}\n") as daemon:
        base = "http://{}:{}/queue".format(*daemon.address)
        page.open(base)
        for link in ("quick", "Policies", "Overview"):
            page.follow(link)
        used = page.run("return [...performance.getEntriesByType('resource').map((r) => r.name),"
                        " ...[...document.links].map((link) => link.href)]")
        assert base + "/api/v1/history" in used
        assert [url for url in used if not url.startswith(base + "/")] == []


def test_an_anonymous_queue_names_only_the_viewer(page, site):
    def send_headers(**headers):
        page.driver.execute_cdp_cmd("Network.enable", {})
        page.driver.execute_cdp_cmd("Network.setExtraHTTPHeaders", {"headers": headers})

    web = "web: {anonymize: true, user_header: Viewer, trusted_proxies: [127.0.0.1]}\n"
    with site(more=web) as daemon:
        page.open(daemon.url)
        assert page.texts("td.user") == ["(hidden)", "(hidden)"]
        assert page.texts("td.user a, [name=user], [data-key=mine]") == []
        send_headers(Viewer="ben")
        try:
            page.open(daemon.url)
            assert page.texts("td.user") == ["(hidden)", "ben"]
            page.follow("My jobs")
            assert page.texts(IDS) == ["quick"]
            page.open(daemon.url + "?user=ana")
            assert page.texts(".problem") != [] and page.texts(IDS) == []
        finally:
            send_headers()


def test_the_keyboard_is_enough(page, site):
    def tab_to(selector):
        for _ in range(40):
            page.press(Keys.TAB)
            if page.run("return document.activeElement.matches(arguments[0])", selector):
                assert page.find(":focus").value_of_css_property("outline-style") == "solid"
                return
        pytest.fail(f"Tab never reaches {selector}")

    with site() as daemon:
        page.open(daemon.url)
        tab_to("[name=user]")
        page.press("ben", Keys.ENTER)
        tab_to(".job a")
        page.press(Keys.ENTER)
        assert page.driver.title == "Job quick · moonrank"
        tab_to(".chart")
        page.press(Keys.HOME, Keys.RIGHT)
        assert page.texts(".readout li") == ["In 30m", "Job quick 1,500"]


@pytest.mark.parametrize("width, scheme", [(375, "dark"), (768, "light"), (1280, "light")])
def test_every_view_fits_and_logs_nothing(page, university, width, scheme):
    page.emulate(width, scheme=scheme)
    for view in VIEWS:
        page.open(university.url + view)
        assert page.texts("main svg") and not overflows(page), view
    red = int(page.find("body").value_of_css_property("background-color")[5:].split(",")[0])
    assert (red < 128) == (scheme == "dark")
    assert page.complaints() == []


def test_long_names_fit_a_phone(page, site):
    long = "w" * 60
    job = {**QUICK, **dict.fromkeys(("id", "name", "user", "account", "partition"), long)}
    with site([job, SLOW]) as daemon:
        page.emulate(375)
        for view in ("", f"?job={long}&vs=slow", "?view=overview", f"?view=policies&job={long}"):
            page.open(daemon.url + view)
            assert long in page.text() and not overflows(page), view


def test_long_polling_does_not_stall_a_capture(university, tmp_path):
    capture = subprocess.run(
        [installed("chromium"), *chromium_flags(tmp_path), "--dump-dom",
         "--virtual-time-budget=10000", university.url],
        capture_output=True, encoding="utf-8", timeout=TIMEOUT, check=True)
    assert capture.stdout.count('<tr class="row') == 50
