"""The replay report, as headless Chromium lays it out."""

import re

import pytest

from program import run
from test_report import gpu_log, site_factor


@pytest.mark.parametrize("width", [1280, 390, 320])
def test_eight_configurations_with_long_names_are_readable(page, write, tmp_path, width):
    configs = [site_factor(write, f"proposal-for-the-steering-committee-{n}",
                           f"job.time_limit * {(-1) ** n}") for n in range(8)]
    run("replay", *gpu_log(write), "--report", tmp_path / "page.html",
        *(word for config in configs for word in ("-c", config)))
    page.emulate(width, 800)
    page.open((tmp_path / "page.html").as_uri())

    def measure(selector, expression):
        return page.run("return [...document.querySelectorAll(arguments[0])]"
                        f".map((e) => {expression})", selector)

    assert re.search(r"Worse for \d of 4 users Most for user user3", page.text(".losses"))
    assert max(measure(".losses .worse", "e.getBoundingClientRect().top")) < 800
    assert len(set(measure(".measures .label svg", "getComputedStyle(e).color"))) == 8
    assert max(measure("html, .name", "e.scrollWidth - e.clientWidth")) == 0
    assert max(measure("td", "e.getBoundingClientRect().right")) <= width
    assert min(filter(None, measure(".plot text", "e.getBoundingClientRect().height"))) >= 11
