"""Compiling generated code the way that users do."""

import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
WARNINGS = "-Wall -Wextra -pedantic -Wshadow -Wconversion -Wundef -Wcast-align -Werror".split()


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def run(*command, succeeds=True, **options):
    """Returns standard output, or standard error when a failure is expected."""
    need(str(command[0]))
    result = subprocess.run(
        [*map(str, command)], capture_output=True, encoding="utf-8", errors="replace", **options
    )
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stdout if succeeds else result.stderr
