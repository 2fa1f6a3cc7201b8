"""Every link in the manual leads to a file, and to a heading if it names one."""

import re

import pytest

from manual import PAGES, prose_of
from program import ROOT


def anchors_of(page):
    """Returns the anchors that GitHub makes from the headings of a page."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)}


def links_of(page):
    """Returns the file and the anchor of each relative link."""
    links = re.findall(r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose_of(page)))
    return [(((ROOT / page).parent / path if path else ROOT / page).resolve(), anchor)
            for path, anchor in links if "://" not in path]


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    assert not [f"{path}#{anchor}" for path, anchor in links_of(page)
                if not path.exists() or (anchor and anchor not in anchors_of(path))]
