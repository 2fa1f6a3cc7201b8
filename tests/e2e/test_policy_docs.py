"""Checks the policies and configurations that the manual shows, and the example configurations."""

import pytest

from manual import blocks_of
from program import EXAMPLE, ROOT, run_csv, run_json

PAGES = ["README.md", "docs/concepts.md", "docs/policies.md", "docs/operations.md",
         "docs/reference/formulas.md", "docs/reference/policy-interface.md"]
EXAMPLES = [pytest.param(page, block, id=f"{page}-{block.language}")
            for page in PAGES for block in blocks_of(page)
            if block.language in ("lua", "yaml") and "interpreted" not in block.attributes]


def check_natively(subject, directory):
    """Returns the policies, each of which must pass its check, compiled and without a warning."""
    policies = run_json("check", *subject, cwd=directory)["policies"]
    for policy in policies:
        assert policy["mode"] == "native", policy
        assert all(finding["kind"] != "warning" for finding in policy["findings"]), policy
    return policies


@pytest.mark.parametrize("page, block", EXAMPLES)
def test_the_examples_of_the_manual_pass(page, block, write, tmp_path):
    for other in blocks_of(page):
        if "title" in other.attributes:
            write(other.attributes["title"], other.text)
    policies = check_natively([write(f"example.{block.language}", block.text)], tmp_path)
    assert bool(policies) == (block.language == "lua" or "site_factors" in block.text)


@pytest.mark.parametrize("site", ["university", "capability", "gpu-farm"])
def test_the_example_sites_pass_and_rank(site, tmp_path):
    config = ["-c", ROOT / "conf" / f"{site}.yaml"]
    assert check_natively(config, tmp_path)
    native = run_csv("rank", *config, *EXAMPLE)
    assert native
    assert run_csv("rank", *config, *EXAMPLE, "--interpret") == native
