"""Make and Ninja read odd paths in a depfile as paths."""

import os
import shlex
import time

import pytest
from support import SPVGEN, spvgen, write_tree
from toolchain import run

RULES = {
    "make": {"Makefile": "stamp:\n\t@touch stamp\ninclude deps\n"},
    "ninja": {
        "build.ninja": "rule r\n command = touch stamp\n depfile = deps\nbuild stamp: r\n",
    },
}


@pytest.mark.parametrize("tool", RULES)
@pytest.mark.parametrize("name", ["a #b", "$(a) $b", "a: b", "é (copy)", "a=b", "a%[1]", "a\\ b"])
def test_an_edit_is_noticed_and_nothing_else(tmp_path, tool, name):
    source = write_tree(tmp_path / name, {"header.glslh": "#define X\n"})
    spvgen("build", source, "-o", tmp_path / "out", "--depfile", tmp_path / "deps")
    deps = (tmp_path / "deps").read_text()
    write_tree(tmp_path, {**RULES[tool], "deps": "stamp" + deps[deps.index(":"):]})

    def rebuilds():
        stamp = tmp_path / "stamp"
        before = stamp.exists() and stamp.stat().st_mtime_ns
        run(tool, cwd=tmp_path)
        return stamp.stat().st_mtime_ns != before

    assert rebuilds()
    time.sleep(0.02)  # past the file system's clock tick
    assert not rebuilds()
    os.utime(source / "header.glslh")
    assert rebuilds()


@pytest.mark.parametrize("tool", RULES)
def test_a_rule_written_by_hand_with_relative_paths(tmp_path, tool):
    command = shlex.join(SPVGEN) + " build src -o out --stamp out/stamp --depfile out/deps"
    files = {
        "Makefile": f"out/stamp:\n\t{command}\n-include out/deps\n",
        "build.ninja": f"rule r\n command = {command}\n depfile = out/deps\nbuild out/stamp: r\n",
        "src/one.h": "",
        "src/two.h": "",
    }
    write_tree(tmp_path, files)
    (tmp_path / "out").mkdir()

    def rebuilds():
        time.sleep(0.02)  # past the file system's clock tick
        stamp = tmp_path / "out/stamp"
        before = stamp.exists() and stamp.stat().st_mtime_ns
        run(tool, cwd=tmp_path)
        time.sleep(0.02)
        return stamp.stat().st_mtime_ns != before

    assert rebuilds() and not rebuilds()
    write_tree(tmp_path, {"src/one.h": "#define X\n"})
    assert rebuilds() and not rebuilds()
    (tmp_path / "src/two.h").unlink()
    assert rebuilds() and not rebuilds()
    write_tree(tmp_path, {"src/a;b|c/three.h": ""})  # no rule can name it
    assert rebuilds() and rebuilds()
