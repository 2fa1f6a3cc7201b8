"""Fixtures for every end-to-end test. The ways to run the program are in program.py."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("feed", "program")


@pytest.fixture
def test_data():
    """The directory of large outside data."""
    directory = os.environ.get("MOONRANK_TEST_DATA")
    if not directory:
        pytest.skip("MOONRANK_TEST_DATA does not name a directory of outside data")
    return Path(directory).resolve()


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes under a name in the test's own directory, and returns the path."""
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
