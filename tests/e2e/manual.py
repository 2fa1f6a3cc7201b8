"""Reads the README and the pages under docs/."""

import re

from program import ROOT

PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^```(\w*) ?([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose_of(page):
    return FENCED.sub("", text_of(page))


def blocks(page, language):
    """Returns the contents of the page's fenced blocks in that language."""
    return [body for kind, _, body in FENCED.findall(text_of(page)) if kind == language]
