"""The README's program and commands are the ones that work."""

import os
import re
import shlex

import pytest
from support import ROOT, spvgen

README = (ROOT / "README.md").read_text()


def test_its_program_is_the_tested_example():
    assert f"```c\n{(ROOT / 'examples/minimal.c').read_text()}```" in README


@pytest.mark.parametrize("line", re.findall(r"^spvgen \w+ templates\b.*$", README, re.M))
def test_its_commands_succeed(line, tmp_path):
    if line.startswith("spvgen run") and os.environ.get("SPVGEN_WITH_BACKEND") == "0":
        pytest.skip("this build has no backend")
    (tmp_path / "templates").symlink_to(ROOT / "templates")
    assert spvgen(*shlex.split(line, comments=True)[1:], cwd=tmp_path).stdout
