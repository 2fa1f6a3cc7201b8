"""Reads the README and the pages under docs/. docs/internals/contributing.md has the notation."""

import re
import textwrap
from collections import namedtuple

from program import ROOT

PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^( *)```(\w*) ?([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)

Block = namedtuple("Block", "language attributes text")
# `shown` is the output that the page shows, or None.
Command = namedtuple("Command", "text status shown")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose_of(page):
    return FENCED.sub("", text_of(page))


def blocks_of(page):
    """An attribute is a bare word, whose value is empty, or has the form name="value"."""
    return [Block(language, dict(re.findall(r'(\w+)(?:="(.*?)")?', words)), textwrap.dedent(text))
            for _, language, words, text in FENCED.findall(text_of(page))]


def blocks(page, language):
    """Returns the contents of the page's blocks in that language."""
    return [block.text for block in blocks_of(page) if block.language == language]


def commands_in(block):
    """In a block of `sh`, an indented line or `done` continues the command before it."""
    if block.language == "sh":
        return [Command(text.strip(), 0, None)
                for text in re.findall(r"(?m)^[^#\s].*\n(?:(?: +|done\b).*\n)*", block.text)]
    if block.language == "console":
        assert block.text.startswith("$ "), block.text
        status = int("fails" in block.attributes)
        return [Command(text, status, shown) for text, shown in re.findall(
            r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block.text)]
    return []


def commands_of(page):
    return [command for block in blocks_of(page) for command in commands_in(block)]


def normalise(output):
    """Evens out blanks, and drops the time that a pass took, which differs from run to run."""
    lines = re.sub(r"pass [\d.]+ ms", "pass", output).splitlines()
    return "".join(" ".join(line.split()) + "\n" for line in lines if line.strip())


def is_shown(output, shown):
    """A line of `...` stands for any lines, and `...` within a line for any text.

    The page may wrap a long line, so a break in `shown` also matches a space.
    """
    def pattern(line):
        if line == "...":
            return r"(?:.*\n)*?"
        return ".*".join(map(re.escape, line.split("..."))) + r"\s"

    return bool(re.fullmatch("".join(map(pattern, normalise(shown).splitlines())),
                             normalise(output)))
