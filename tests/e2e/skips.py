"""Marks the skips that no set-up of the machine could avoid.

With MOONRANK_NO_SKIPS=1, which .ci/run sets, conftest.py turns every other skip into a failure.
"""

import pytest

from program import SANITIZED

UNAVOIDABLE = "not applicable: "


def skip_unavoidably(reason):
    pytest.skip(UNAVOIDABLE + reason)


def not_under_sanitizers(reason):
    """Returns a mark for tests that only `./dev test` can run."""
    return pytest.mark.skipif(SANITIZED, reason=UNAVOIDABLE + reason)
