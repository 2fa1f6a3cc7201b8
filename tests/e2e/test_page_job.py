"""The page's views of a job and of a policy, in headless Chromium against a real daemon."""

import pytest
from selenium.webdriver.common.keys import Keys

from page_sites import IDS, NOW, QUICK, SLOW, jobs_csv, policy, table
from program import ROOT
from waiting import wait_for


def test_a_job_is_explained_in_each_of_its_partitions(page, university):
    page.open(university.url + "?q=md_run&user=erin")
    page.follow("43")
    for ranked in university.get("jobs/43")["rows"]:
        page.click(f"[aria-label=Place] td [href$={ranked['partition']}]")
        assert page.text(".lead") == ranked["summary"]
        *rows, total = table(page, "Factors")
        assert [row[1] for row in rows] == [term["input"] for term in ranked["terms"]]
        shown = [int(row[4].replace(",", "").replace("−", "-")) for row in rows]
        assert shown == pytest.approx([term["points"] for term in ranked["terms"]], abs=0.999)
        assert total[4] == f"{ranked['priority']:,}"
    assert len(table(page, "Place")) == 2


def test_a_comparison_plots_the_overtaking(page, site):
    with site() as daemon:
        page.open(daemon.url + "?job=quick")
        page.find("[name=vs]").send_keys("slow", Keys.ENTER)
        page.wait_until_drawn()
        assert page.query() == "?job=quick&vs=slow"
        words, time = daemon.get("jobs/quick?vs=slow")["versus"]["summary"].split(", at ")
        assert words in page.text(".verdict") and time not in page.text(".verdict")
        assert table(page, "Comparison")[-1] == ["Priority", "1,000", "2,000", "−1,000"]
        assert page.text(".event") == "Job quick overtakes in 1h 6m"
        assert page.texts(".readout li") == ["In 6h", "Job quick 7,000", "Job slow 2,600"]
        page.click("[href*='horizon=1h']")
        assert page.texts(".readout b") == ["2,000", "2,100"]
        assert page.texts(".event") == []


def test_an_interpreted_policy_says_why(page, site):
    line = "hours = (hours or 0) + job.wait"
    with site(lua=f"return {{ score = function(job)\n{line}\nreturn hours end }}") as daemon:
        mine = daemon.get("policies")["policies"][0]
        page.open(daemon.url + "?view=policies")
        assert page.texts(".card .badge") == ["interpreted"]
        assert mine["reason"] in page.text()
        assert page.text(".blamed") == line


def test_a_policy_shows_what_min_time_and_max_do(page, university):
    page.open(university.url + "?view=policies&policy=xfactor")
    assert page.texts(".readout li")[1:] == [
        "Limit 1m, 10m 5,000", "Limit 1h 5,000", "Limit 6h 1,000", "Limit 1d 250", "Limit 7d 35"]
    assert ["min_time", "30m", "10m", "Shorter limits count as this."] in table(page, "xfactor")
    assert page.texts(".source li") == (ROOT / "policies" / "xfactor.lua").read_text().splitlines()
    assert university.get("policies")["policies"][0]["hash"] in page.text()


@pytest.mark.parametrize("job_id", ["..", "a/b?c=d&e#f", "100% + ü", "__proto__"])
def test_any_id_leads_to_its_job(page, site, job_id):
    with site([{**QUICK, "id": job_id}]) as daemon:
        page.open(daemon.url)
        page.click(IDS)
        assert page.text(".lead").startswith(f"Job {job_id} is 1st")
        assert page.complaints() == []


def number(text):
    return int(text.replace(",", "").replace("−", "-"))


def test_jobs_are_compared_in_the_partition_that_they_share(page, university):
    page.open(university.url + "?job=85")
    page.follow("Try job 118")
    assert "by 192 points" in page.text(".verdict")
    assert "Both wait in partition batch" in page.text()
    for job, other in ((85, 118), (118, 85)):
        versus = university.get(f"jobs/{job}?vs={other}")["versus"]
        series = university.get(f"forecast?job={job}&vs={other}")["series"]
        assert {row["partition"] for row in (versus, versus["row"], *series)} == {"batch"}


def test_a_lead_that_is_lost_again_says_so(page, site):
    brief = policy('job.id == "quick" and job.wait >= 3720 and job.wait < 3900 and 2 or 1')
    with site(lua=brief) as daemon:
        page.open(daemon.url + "?job=quick&vs=slow")
        assert "It loses the lead again 3m later" in page.text(".verdict")
        assert "Job quick falls behind again in 5m" in page.text("[aria-label='Priority ahead']")


def test_what_is_shown_adds_up(page, university):
    page.open(university.url + "?job=133&vs=115")
    *rows, total = table(page, "Factors")
    assert sum(number(row[4]) for row in rows) == number(total[4]) == 4948
    *rows, total = table(page, "Comparison")
    for column in (1, 2, 3):
        assert sum(number(row[column]) for row in rows) == number(total[column])


def test_a_chosen_partition_blocks_no_comparison_and_can_be_dropped(page, site):
    with site([{**SLOW, "partition": "a,b"}, {**QUICK, "partition": "c"}]) as daemon:
        page.open(daemon.url + "?job=slow&partition=b&vs=quick")
        assert page.texts(".problem") == [] and "slow is ahead" in page.text(".verdict")
        page.follow("Go by its best partition")
        assert page.query() == "?job=slow&vs=quick"


def test_times_are_local_and_a_begin_time_is_shown(page, university):
    page.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    try:
        page.open(university.url + "?job=170")
        assert "before its begin time, 11 Jan 2027, 16:04:15" in page.text(".lead")
        assert "Begin time11 Jan 2027, 16:04:15" in page.text(".facts")
    finally:
        page.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": ""})


def test_a_job_that_starts_while_it_is_open_says_so(page, site, write):
    with site() as daemon:
        page.open(daemon.url + "?job=quick")
        started = write("next.csv", jobs_csv([{**QUICK, "state": "running", "start": NOW}]))
        started.rename(started.with_name("jobs.csv"))
        wait_for(lambda: page.text(".empty h2") == "Job quick is running")


def test_a_factor_has_its_description_and_its_exact_weight(page, site):
    with site(more="- {name: odd, formula: '1', weight: 1234.56}\n") as daemon:
        page.open(daemon.url)
        assert "Mine." in page.text(".glossary")
        page.follow("quick")
        assert "Mine." in page.text("[aria-label=Factors]")
        assert "1,234.56" in [row[3] for row in table(page, "Factors")]
        page.follow("odd")
        assert "Weight1,234.56" in page.text(".facts") and "A formula" in page.text(".facts")
        page.follow("mine")
        assert "File" in page.texts(".facts dt")


def test_no_column_is_cut_on_a_phone(page, university):
    page.emulate(320)
    page.open(university.url + "?job=115&vs=135")
    assert page.run("return [...document.querySelectorAll('.scroller')]"
                    ".map((box) => box.scrollWidth - box.clientWidth)") == [0, 0, 0]
    assert "starvation: A jump in priority" in page.text(".lead + .note")


def test_a_curve_is_that_of_the_job(page, university):
    page.open(university.url + "?job=165")
    page.follow("take_turns")
    assert page.texts(".readout li")[1] == "Job 165 −320"


def test_a_curve_opens_wide_enough_to_show_a_threshold(page, university):
    page.open(university.url + "?view=policies&policy=starvation")
    assert page.text("[aria-label='Longest wait'] [aria-current]") == "7d"
    assert "starvation, built into moonrank" in page.text(".facts")
