"""./dev shows what was skipped, and CI fails on a skip that nobody expected."""

import os
import subprocess

import pytest
from support import ROOT, write_tree

CMOCKA_OUTPUT = """\
[ RUN      ] explained
skipped: no such device
[  SKIPPED ] explained
[ RUN      ] silent
[  SKIPPED ] silent
[  SKIPPED ] 2 test(s), listed below:
[  SKIPPED ] explained
[  SKIPPED ] silent
"""
RUN = """
set -euo pipefail
for part in packages build skips; do source "$scripts/$part.sh"; done
report_skips_at_exit
step_one() { run_tests "$root"; }
step_two() { skip_step "no tool"; }
run_steps step one two
"""
SKIPS = [
    "one: explained: no such device",
    "one: silent: no reason given",
    "one: test_a.py: why: not",
    "two: no tool",
]


@pytest.mark.parametrize(
    "ci, expected, status", [("", 0, 0), ("true", 3, 1), ("true", 4, 0)]
)
def test_every_skip_is_shown_and_ci_allows_only_the_listed(tmp_path, ci, expected, status):
    write_tree(tmp_path, {
        "test_a.py": "import pytest\ndef test_a():\n    pytest.skip('why: not')\n",
        "cmocka.txt": CMOCKA_OUTPUT,
        "CTestTestfile.cmake": "add_test(a pytest-3 -q -rs test_a.py)\nadd_test(b cat cmocka.txt)",
        "tests/expected_skips.txt": "".join(f"{skip}\n" for skip in SKIPS[:expected]),
    })
    names = {"root": str(tmp_path), "scripts": str(ROOT / "scripts"), "CI": ci}
    result = subprocess.run(
        ["bash", "-c", RUN], env=os.environ | names, capture_output=True, text=True
    )
    shown = [line.strip() for line in result.stdout.split("Skipped:\n")[1].splitlines()]
    assert shown == SKIPS[:expected] + [f"{skip} (not expected)" for skip in SKIPS[expected:]]
    assert result.returncode == status
