"""What the page shows of starts, causes and history, in headless Chromium against a real daemon."""

from selenium.webdriver.common.keys import Keys

from histories import DAY, Recorded, job, record, running
from page_sites import IDS, open_job, shown_time, table
from served import NOW

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_list_has_each_start_and_cause(page, university):
    page.open(university.url)
    starts = {each["id"]: each for each in university.get("starts")["jobs"]}
    listed = [starts[name] for name in page.texts(IDS)]
    titles = page.run("return [...document.querySelectorAll('.why .badge')].map((b) => b.title)")
    assert titles == [each["cause"]["text"] for each in listed]
    for each, shown in zip(listed, page.texts("td.start"), strict=True):
        assert shown_time(page, each["start"]["expected"]) in shown


def test_a_phone_shows_when_why_and_what_would_help_at_once(page, university):
    page.emulate(390, 740)
    open_job(page, university, "113")
    reply = university.get("starts?id=113&suggest=1")
    assert page.texts(".part h2") == ["When", "Why", "What would help"]
    assert shown_time(page, reply["jobs"][0]["start"]["expected"]) in page.text(".headline")
    assert page.text(".cause") == reply["jobs"][0]["cause"]["text"]
    assert page.texts(".command") == [each["command"] for each in reply["suggestions"]]
    advice = page.find("[aria-label='What would help'] p").rect
    assert advice["y"] + advice["height"] < 740 < page.find("[aria-label=Factors]").rect["y"]


def test_a_change_can_be_tried(page, university):
    open_job(page, university, "113")
    page.click(".try summary")
    page.find("[name=try_time_limit]").send_keys("soon", Keys.ENTER)
    page.wait_until_drawn()
    assert "'soon'" in page.text(".try .problem")
    open_job(page, university, "113&try_time_limit=10m")
    tried = university.get("starts?id=113&try=time_limit=10m")["jobs"][0]
    assert shown_time(page, tried["start"]["expected"]) in page.text(".trial b")
    page.follow("Clear")
    assert (page.query(), page.texts(".trial")) == ("?job=113", [])


def test_a_user_has_a_page_and_each_partition_a_plan(page, university):
    page.open(university.url + "?user=erin")
    page.follow("fair share of erin")
    user = university.get("user?name=erin")
    assert page.texts(".starts .job b") == [each["id"] for each in user["jobs"][:8]]
    assert user["shares"][0]["text"] in page.text(".share")
    page.follow("Overview")
    assert page.texts("[aria-label='Planned use'] h3 a") == [
        each["name"] for each in university.get("plan")["partitions"]]


def test_without_a_forecast_a_job_leads_with_its_place_and_has_its_past(page, tmp_path):
    mine, small = job("mine", 500, reason=MARKUP), job("small", 100)
    record(tmp_path, NOW, [job("mine", 500, reason="Priority"), small])
    record(tmp_path, NOW + DAY // 2, [mine, small])
    with Recorded(tmp_path, NOW + DAY, [mine, small]) as daemon:
        daemon.change([mine, running(small, NOW + DAY)])
        page.open(daemon.url + "?job=mine&vs=small")
        assert page.text(".headline") == "1st of 1 in partition cpu"
        assert "no forecast" in page.text(".answer")
        assert "its priority was 500" in page.text(".history")
        assert "age has gained 240" in page.text(".history")
        assert page.texts(".strip .legend li") == ["Priority", MARKUP]
        assert "backfilled into a gap" in page.text(".verdict")
        page.follow("Open job small")
        assert "out of turn" in page.text(".cause")
        assert table(page, "Comparison")[1][2] == "–"
        assert page.texts("[aria-label=History] .readout b") == ["2", "340"]
