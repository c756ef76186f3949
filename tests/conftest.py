"""Lets every test file import support.py, and keeps the tests out of the user's own cache."""

import sys
import tempfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))


def empty_cache():
    with tempfile.TemporaryDirectory() as directory, pytest.MonkeyPatch.context() as patch:
        for name in ("SPVGEN_CACHE_DIR", "SPVGEN_REMOTE_CACHE"):
            patch.delenv(name, raising=False)
        patch.setenv("XDG_CACHE_HOME", directory)
        yield Path(directory) / "spvgen"


@pytest.fixture(scope="session", autouse=True)
def cache_of_shared_fixtures():
    yield from empty_cache()


@pytest.fixture(autouse=True)
def user_cache():
    """The default cache. Each test starts with none."""
    yield from empty_cache()
