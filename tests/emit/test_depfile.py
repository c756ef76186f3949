"""Make and Ninja read odd paths in a depfile as paths."""

import os
import time

import pytest
from support import spvgen, write_tree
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
