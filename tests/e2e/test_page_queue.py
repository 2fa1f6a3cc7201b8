"""The page's queue and overview, in headless Chromium against a real daemon."""

from urllib.parse import urlencode

import pytest
from selenium.webdriver.common.keys import Keys

from page_sites import IDS, PRIORITIES, QUICK, SLOW, table
from waiting import wait_for


def ids(daemon, **query):
    return [job["id"] for job in daemon.get("jobs?" + urlencode({"limit": 50, **query}))["jobs"]]


def test_the_queue_is_the_servers_page_by_page(page, university):
    page.open(university.url)
    first = university.get("jobs?limit=50")
    assert page.texts(IDS) == [job["id"] for job in first["jobs"]]
    assert page.texts(PRIORITIES) == [f"{job['priority']:,}" for job in first["jobs"]]
    assert page.texts(".group b") == ["Tier 2", "Tier 1"]

    page.follow("Next")
    assert (page.query(), page.texts(IDS)) == ("?offset=50", ids(university, offset=50))
    assert page.text(".pager [role=status]") == f"51–100 of {first['total']} rows"
    page.click(".pager:last-child a:last-child")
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
    page.click("td.user [href$=bob]")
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


def test_the_overview_counts_every_ready_row(page, university):
    total, status = university.get("histogram")["total"], university.get("status")
    page.open(university.url + "?view=overview")
    linear = page.texts(".bucket")
    page.follow("log")
    assert page.texts(".bucket") != linear
    for buckets in (linear, page.texts(".bucket")):
        assert sum(int(words.split()[-2]) for words in buckets) == total
    assert page.texts("[aria-label='Jobs over time'] .readout b") == [
        str(status["nsubmitted"]), str(status["nready"])]
    assert page.texts("[aria-label='Last pass'] dt") == ["Wall time", "CPU time"]


def test_close_priorities_share_a_column(page, site):
    with site([SLOW, QUICK, {**QUICK, "id": "twin", "manual": 1}]) as daemon:
        page.open(daemon.url + "?view=overview")
        assert page.texts(".bucket") == ["1,000 to 1,001: 2 rows", "2,000: 1 row"]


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
            page.open(daemon.url + "?q=ana")
            assert "hides the names" in page.text(".empty")
            page.open(daemon.url + "?user=ana")
            assert page.texts(".problem") != [] and page.texts(IDS) == []
        finally:
            send_headers()


def test_a_row_leads_to_its_own_partition(page, university):
    page.open(university.url + "?user=bob&partition=batch")
    page.click(".job [href^='?job=55&']")
    assert page.text("[aria-label=Factors] header .note") == "In partition batch"


def test_a_pass_between_two_pages_is_announced(page, site):
    with site([{**QUICK, "id": n} for n in range(120)]) as daemon:
        page.open(daemon.url)
        page.follow("Next")
        assert page.texts(".notice") == []
        before = daemon.request("/api/v1/jobs").headers["Moonrank-Revision"]
        daemon.reload()
        assert int(daemon.request("/api/v1/jobs").headers["Moonrank-Revision"]) > int(before)
        page.follow("Next")
        assert "rows may repeat or be missed" in page.text(".notice")
        page.follow("Start again")
        page.follow("Next")
        assert page.texts(".notice") == []


def test_a_search_knows_arrays_and_every_alphabet(site):
    array = {**QUICK, "id": "90", "array_job_id": 77, "array_tasks": "2-9", "name": "ÉTUDE"}
    task = {**QUICK, "id": "91", "array_job_id": 77, "array_task_id": 1, "name": "οδός"}
    with site([array, task, SLOW]) as daemon:
        for search, found in [("77_3", ["90"]), ("77_1", ["91"]), ("77_10", []), ("étude", ["90"]),
                              ("77", ["90", "91"]), ("77_", ["90", "91"]), ("ΟΔΌΣ", ["91"])]:
            assert ids(daemon, q=search) == found, search


def test_the_user_field_needs_neither_enter_nor_the_case(page, site):
    with site() as daemon:
        page.open(daemon.url)
        page.find("[name=user]").send_keys("BEN")
        wait_for(lambda: page.texts(IDS) == ["quick"])
        assert ids(daemon, user="BEN") == []


def test_rows_are_told_from_jobs_and_partitions_stand_side_by_side(page, university):
    page.open(university.url)
    page.follow("148")
    assert "of 161 rows" in page.text(".pager") and "They are 148 jobs" in page.text(".pager")
    page.follow("Overview")
    partitions = table(page, "Partitions")
    assert sum(int(row[2]) for row in partitions) == 161
    for name, _, ready, waiting, first, _ in partitions:
        listed = ids(university, partition=name, limit=999)
        assert (int(ready) + int(waiting), first) == (len(listed), listed[0] if int(ready) else "–")


def test_the_keyboard_reaches_next_soon_and_back_restores_the_focus(page, university):
    def focused():
        return page.run("return document.activeElement.textContent")

    page.open(university.url)
    for _ in range(20):
        page.press(Keys.TAB)
        if focused() == "Next":
            break
    page.press(Keys.ENTER)
    assert (page.query(), focused()) == ("?offset=50", "Next")
    link = page.find(".row:nth-child(30) .job a")
    words = link.get_property("textContent")
    link.send_keys(Keys.ENTER)
    page.wait_until_drawn()
    page.driver.back()
    wait_for(lambda: focused() == words)


def test_a_row_has_labels_on_a_phone(page, university):
    page.emulate(320)
    page.open(university.url)
    labels = page.run("return [...document.querySelector('.row').cells]"
                      ".map((cell) => getComputedStyle(cell, '::before').content).join()")
    assert all(word in labels for word in ("Rank", "User", "Partition", "Waited", "Priority"))


def test_a_queue_tree_shows_in_the_list_and_explains_a_job(page, site):
    jobs = [{**SLOW, "queue": "root.tenants.a"}, {**QUICK, "queue": "root.system"}]
    with site(jobs, more="queues: [{name: root.tenants, fence: true}]\n") as daemon:
        page.open(daemon.url)
        assert page.texts(IDS) == ["quick", "slow"]
        assert page.texts("td.leaf") == ["root.system", "root.tenants.a"]
        assert "Ranks follow a tree of queues" in page.text()
        page.open(daemon.url + "?job=slow&vs=quick")
        assert "queue root.tenants is fenced" in page.text(".lead")
        assert "offsets and fences are not drawn" in page.text()
