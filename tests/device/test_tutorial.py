"""The tutorial's commands print what it shows."""

import os

import pytest
from manual import follow_page


@pytest.mark.skipif(
    bool(os.environ.get("SPVGEN_SANITIZE")), reason="its cc command cannot link sanitized libraries"
)
def test_tutorial(tmp_path):
    assert follow_page("docs/start/tutorial.md", tmp_path)[-1].endswith("--for count=65")
