"""A failure stops one shader, is told early and once, and costs no more compiling than it must."""

import json
import re

import pytest
from shaders import INVALID_SPIRV, build, glslc, needs_shaderc, shader, variants
from support import read_tree, spvgen, write_tree

pytestmark = needs_shaderc
MANY = 200


def front_ends(directory, *flags, status):
    """Builds, and returns what it said and an event for each run of glslang."""
    said = build(directory, "--trace", "trace.json", *flags, status=status).stderr
    events = json.loads((directory / "trace.json").read_text())["traceEvents"]
    return said, [event for event in events if event["name"] == "front end"]


def many_includers(directory, header):
    files = {
        "src/a.glsl": shader("${N} + VALUE", "#define N ${N}", '#include "common.h"'),
        "src/a.yaml": variants("a", range(MANY)),
        "src/common.h": header,
    }
    write_tree(directory, files)


@pytest.mark.parametrize("command", [["check"], ["build", "-o", "out"]])
def test_faults_of_every_stage_are_reported_together(tmp_path, command):
    files = {
        "a.glsl": shader("${missing_name}"),
        "b.glsl": shader("undeclared_name"),
        "c.glsl": INVALID_SPIRV,
        "d.glsl": shader(1),
    }
    write_tree(tmp_path / "src", files)
    said = spvgen(*command, "src", cwd=tmp_path, status=1).stderr
    assert set(re.findall(r"^src/(\w+)\.glsl[:\d]*: error", said, re.M)) == {"a", "b", "c"}
    assert read_tree(tmp_path / "out") == {}


def test_keep_going_publishes_what_compiles_and_nothing_stale(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": shader(1), "b.glsl": shader(2)})
    build(tmp_path, "--stamp", "stamp")
    write_tree(tmp_path / "src", {"a.glsl": shader(3), "b.glsl": shader("undeclared")})
    for _ in range(2):  # the second is not "up to date"
        result = build(tmp_path, "--keep-going", "--stamp", "stamp", status=1)
        assert "undeclared" in result.stderr and "1 more failed" in result.stdout
        out = read_tree(tmp_path / "out")
        assert out["a.spv"] == glslc(tmp_path, shader(3), "-O") and "b.spv" not in out
        assert [s["name"] for s in json.loads(out["shaders.json"])["shaders"]] == ["a"]
        assert not (tmp_path / "stamp").exists()
    build(tmp_path, status=1)
    write_tree(tmp_path / "src", {"b.glsl": shader(2)})
    build(tmp_path)
    assert read_tree(tmp_path / "out")["b.spv"] == glslc(tmp_path, shader(2), "-O")


def test_a_fault_in_a_header_is_not_met_again_and_again(tmp_path):
    many_includers(tmp_path, "#define VALUE 1\n")
    build(tmp_path, "-O0")
    many_includers(tmp_path, "#define VALUE 1\ntypo x;\n")
    write_tree(tmp_path, {"src/z.glsl": shader("own_fault")})
    reports = set()
    for jobs in ("-j1", "-j3"):
        said, compiled = front_ends(tmp_path, "-O0", jobs, status=1)
        reports.add(said)
        assert 1 < len(compiled) < MANY / 4
    assert len(reports) == 1
    assert said.count("common.h:2") == 1 and "own_fault" in said
    assert said.index("own_fault") < said.index("common.h:2")  # it is nearest to its edit
    assert f"{MANY + 1 - len(compiled)} more shaders include this file" in said
    assert f"of {MANY} variants" not in said  # the others were not tried


def test_keep_going_tries_every_includer(tmp_path):
    many_includers(tmp_path, "#define VALUE 1\n#if N % 2\ntypo x;\n#endif\n")
    said, compiled = front_ends(tmp_path, "-O0", "--keep-going", status=1)
    assert len(compiled) == MANY and said.count(": error:") == 1
    assert f"the error above is in {MANY // 2} of {MANY} variants" in said
    modules = {name for name in read_tree(tmp_path / "out") if name.endswith(".spv")}
    assert modules == {f"a_{n}.spv" for n in range(0, MANY, 2)}


def test_one_shaders_misuse_of_a_header_stops_no_other(tmp_path):
    header = "#define VALUE 1\n#if N == 0\ntypo x;\n#elif N == 199\nint y = other_typo;\n#endif\n"
    many_includers(tmp_path, header)
    said = spvgen("check", "src", cwd=tmp_path, status=1).stderr
    assert "common.h:3" in said and "other_typo" in said and "not compiled" not in said
