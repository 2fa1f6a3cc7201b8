"""The RPM and the archive, unpacked. `./dev test-packages` builds them and runs these tests."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from installed import call  # noqa: E402
from portable import ARCHIVE, RPM  # noqa: E402


@pytest.fixture(scope="session", params=["rpm", "archive"])
def prefix(request, tmp_path_factory):
    """The directory that has the package's bin/ and share/."""
    directory = tmp_path_factory.mktemp(request.param)
    if request.param == "archive":
        call("tar", "-xf", ARCHIVE, "--strip-components=1", cwd=directory)
        return directory
    call("bash", "-c", 'set -o pipefail; rpm2cpio "$0" | cpio -id', RPM, cwd=directory)
    return directory / "usr"
