"""Runs spvgen in the test's own directory, on the shaders of fixtures/device."""

import os
from pathlib import Path

import pytest
from support import FIXTURES, spvgen


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def command(tmp_path, cache, monkeypatch):
    """command("run --variant ...", status=0). The device is lavapipe unless one is chosen."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPVGEN_DEVICE", os.environ.get("SPVGEN_DEVICE", "llvmpipe"))
    suppressions = Path(__file__).with_name("layer.supp")
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions='{suppressions}':print_suppressions=0")
    compiler = ["--use-glslc"] if os.environ.get("SPVGEN_WITH_SHADERC") == "0" else []

    def call(line, status=0, tree=FIXTURES / "device"):
        name, *words = line.split()
        return spvgen(name, tree, "--cache", cache, *compiler, *words, status=status)

    return call
