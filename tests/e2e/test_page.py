"""What holds for every view of the page, in headless Chromium against a real daemon."""

from urllib.parse import urlencode

import pytest
from selenium.webdriver.common.keys import Keys

from page_sites import IDS, QUICK, SLOW, policy

MARKUP = "<img src=x onerror=alert(1)>"
VIEWS = ["", "?job=43&vs=44", "?view=user&user=erin", "?view=overview", "?view=policies",
         "?view=policies&scale=log"]


def overflows(page):
    return page.run("const root = document.documentElement;"
                    "return root.scrollWidth > root.clientWidth")


def test_markup_stays_text(page, site):
    job = {**QUICK, **dict.fromkeys(("id", "name", "user", "account", "partition"), MARKUP)}
    with site([job, SLOW], lua=policy(description=MARKUP)) as daemon:
        for query, where in [
                ({}, ".job span"), ({"user": MARKUP}, "td.user"), ({"q": MARKUP}, IDS),
                ({"job": MARKUP, "vs": "slow"}, "h1 .faint"), ({"view": "overview"}, "option"),
                ({"view": "policies"}, ".lead"), ({"view": "user", "user": MARKUP}, ".job b")]:
            page.open(f"{daemon.url}?{urlencode(query)}")
            assert MARKUP in page.texts(where)
            assert page.texts("main img") == []
        assert page.complaints() == []


@pytest.mark.parametrize("query, words", [
    ("?job=nobody", "Job nobody is not waiting"), ("?job=43&vs=nobody", "nobody"),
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


@pytest.mark.parametrize("width, scheme", [(320, "dark"), (768, "light"), (1280, "light")])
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
        page.emulate(320)
        for view in ("", f"?job={long}&vs=slow", "?view=overview", f"?view=policies&job={long}"):
            page.open(daemon.url + view)
            assert long in page.text() and not overflows(page), view
