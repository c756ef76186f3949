"""`spvgen test`, and debugPrintfEXT under it and `run`. Expected values are worked out by hand."""

import os
import struct

import pytest
from support import write_tree

HEAD = """#version 450
layout(local_size_x = 4, local_size_x_id = 0) in;
layout(push_constant) uniform Sizes { uint count; };
"""
SHADERS = {
    "scale.glsl": HEAD
    + """layout(binding = 0) writeonly buffer Y { float y[]; };
layout(binding = 1) readonly buffer X { float x[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < count) y[i] = x[i] * ${FACTOR}.0;
}
""",
    "scale.yaml": """scale:
  parameter_names_with_default_values: {FACTOR: 2}
  shader_variants: [{NAME: scale_2}, {NAME: scale_3, FACTOR: 3}]
""",
    # Writes the bits of floats as uints, so that the next dispatch reads another type.
    "pack.comp": HEAD
    + """layout(binding = 0) writeonly buffer Packed { uint words[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < count) words[i] = floatBitsToUint(float(i + 1));
}
""",
    "talk.comp": """#version 450
#extension GL_EXT_debug_printf : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Y { int y[]; };
void main() { debugPrintfEXT("y is %d", y[gl_GlobalInvocationID.x]); }
""",
    "wide.comp": """#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Y { uint y[]; };
void main() { y[0] = gl_SubgroupSize; }
""",
    "wide.yaml": """wide:
  parameter_names_with_default_values: {SUBGROUP_SIZE: 128}
  shader_variants: [{NAME: wide}]
""",
}
CASE = """  one:
    variants: scale_*
    values: {count: 3, x: [1, 2, 3]}
    size: count
    expect:
      y: FACTOR,2*FACTOR,3*FACTOR
"""


@pytest.fixture
def tree(tmp_path):
    return write_tree(tmp_path / "shaders", SHADERS)


@pytest.fixture
def run_cases(command, tree):
    def call(cases, words="", status=0):
        write_tree(tree, {"my.cases": "spvgen_cases: 1\ncases:\n" + cases})
        return command(f"test {words}", status, tree)

    return call


def test_a_case_runs_on_each_matching_variant(run_cases):
    lines = run_cases(CASE, "--validate").stdout.splitlines()
    assert lines[:2] == ["ok      my/one scale_2", "ok      my/one scale_3"]
    assert lines[2].startswith("2 passed, 0 failed, 0 skipped on ")


def test_a_failure_names_its_place_and_variant_and_stops_nothing(run_cases):
    result = run_cases(CASE.replace("FACTOR,2*FACTOR,3*FACTOR", "[3, 6, 9]"), status=1)
    assert "FAILED  my/one scale_2\nok      my/one scale_3\n" in result.stdout
    assert "my.cases:3:3: error: 'y' differs from 'expect' in 3 of 3" in result.stderr
    assert "[2] is 6, expected 9" in result.stderr and "scale_2" in result.stderr


def test_tolerances(run_cases):
    near = CASE.replace("FACTOR,2*FACTOR,3*FACTOR", "2,4,6.1").replace("scale_*", "scale_2")
    run_cases(near, status=1)
    run_cases(near + "    atol: 0.2\n")
    run_cases(near + "    rtol: 0.02\n")


def test_dispatches_pass_their_outputs_on(run_cases):
    chain = """  chain:
    variants: scale_*
    values: {count: 5}
    dispatches:
      - {variant: pack, values: {words: "zeros:count"}, size: count, workgroup: 2}
      - {variant: "scale_${FACTOR}", values: {x: "@words", y: "zeros:count"}, size: count}
      - values: {x: "@y", y: zeros}
        groups: 2
        expect: {y: "F2,2*F2,3*F2,4*F2,5*F2"}
""".replace(
        "F2", "FACTOR*FACTOR"
    )
    assert "2 passed" in run_cases(chain, "--validate").stdout
    assert "2 failed" in run_cases(chain.replace("groups: 2", "groups: 1"), status=1).stdout


def test_an_earlier_dispatch_can_be_the_reference(run_cases):
    case = """  same:
    variants: scale_*
    values: {count: 9, x: "random:count"}
    seed: 7
    dispatches:
      - {variant: scale_2, values: {y: "zeros:count"}, size: count}
      - {values: {y: zeros}, size: count, expect: {y: "@y"}}
"""
    assert "ok      my/same scale_2\nFAILED  my/same scale_3\n" in run_cases(case, status=1).stdout


def test_files_are_found_from_the_cases_and_may_be_saved_any_way(command, tree):
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }".ljust(117) + b"\n"
    npy = b"\x93NUMPY\x01\x00" + struct.pack("<H", 118) + header + struct.pack("<3f", 1, 2, 3)
    text = "spvgen_cases: 1\ncases:\n" + CASE.replace("[1, 2, 3]", "data/x.npy")
    saved = ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le")
    write_tree(tree, {"deep/data/x.npy": npy, "deep/my.cases": saved})
    assert "2 passed" in command("test", tree=tree).stdout


def test_cases_beside_a_named_file(run_cases, command, tree):
    case = "  p: {variants: pack_comp, values: {count: 1}, size: 1, expect: {words: 0x3f800000}}\n"
    write_tree(tree, {"my.cases": "spvgen_cases: 1\ncases:\n" + case})
    assert "1 passed" in command("test", tree=tree / "pack.comp").stdout


def test_files_as_operands_narrow_the_run(run_cases, command, tree):
    other = "  p: {variants: pack, values: {count: 1}, size: 1, expect: {words: 0x3f800000}}\n"
    write_tree(tree, {"other.cases": "spvgen_cases: 1\ncases:\n" + other})
    assert len(run_cases(CASE, "--list").stdout.splitlines()) == 3
    assert command("test --list", tree=tree / "other.cases").stdout == "other/p pack\n"
    listed = command("test --list", tree=tree / "scale.glsl").stdout
    assert listed == "my/one scale_2\nmy/one scale_3\n"


def test_choosing(run_cases):
    two = CASE + CASE.replace("one:", "two:")
    assert len(run_cases(two, "--list --case my").stdout.splitlines()) == 4
    assert run_cases(two, "--list --case my/two --only 3").stdout == "my/two scale_3\n"
    assert run_cases(two, "--variant scale_2 --quiet").stdout == ""
    assert "did you mean 'my/two'" in run_cases(two, "--case my/twi", 1).stderr
    assert "no chosen case tests" in run_cases(two, "--variant pack", 1).stderr


def test_status_77_when_nothing_can_run(run_cases):
    wide = "  w: {variants: wide, size: 1, expect: {y: 128}}\n"
    real = "--device " + os.environ["SPVGEN_DEVICE"]
    assert "skipped my/w wide: the device lacks subgroups" in run_cases(wide, real, 77).stdout
    assert "2 passed, 0 failed, 1 skipped" in run_cases(wide + CASE, real).stdout
    unchecked = "  u: {variants: wide, values: {y: 0}, size: 1}\n"
    assert "only the simulator can test it" in run_cases(unchecked, real, 77).stdout
    run_cases(CASE, "--device no_such_device", 1)


@pytest.mark.parametrize(
    "old, new, place, message",
    [
        ("scale_*", "scael_*", "4:15", "scael_*"),
        ("    variants: scale_*\n", "", "3:3", "needs 'variants'"),
        ("size:", "sise:", "6:5", "did you mean 'size'"),
        ("    size: count\n", "", "3:3", "either 'size'"),
        ("count: 3", "count: 3, cuont: 4", "5:24", "takes 'cuont'"),
        ("count: 3, ", "count: -3, ", "5:14", "-3 does not fit in uint32"),
        (", x: [1, 2, 3]", "", "3:3", "no value for 'x'"),
        ("x: [1, 2, 3]", "x: [[1]]", "5:24", "a flat list"),
        ("x: [1, 2, 3]", "x:flaot: 1", "5:24", "'flaot' is no type"),
        ("x: [1, 2, 3]", "x: '@y'", "5:24", "no earlier dispatch"),
        ("x: [1, 2, 3]", "x: no.npy", "", "no.npy"),
        ("      y:", "      z:", "8:7", "no buffer or image 'z'"),
        ("    size", "    rtol: lots\n    size", "6:11", "needs a number"),
        ("    size", "    dispatches: []\n    size", "7:5", "belongs to one of them"),
    ],
)
def test_mistakes_are_placed(run_cases, old, new, place, message):
    said = run_cases(CASE.replace(old, new), status=1).stderr
    assert message in said and (not place or f"my.cases:{place}: error" in said), said


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "starts with 'spvgen_cases: 1'"),
        ("spvgen_cases: 2\nsuites: {}\n", "has format 2, and this spvgen reads format 1"),
        ("spvgen_cases: 1\ncases: {}\n", "there are no cases"),
    ],
)
def test_other_formats_and_empty_files_fail(command, tree, text, message):
    assert message in command("test", 1, write_tree(tree, {"my.cases": text})).stderr


def test_a_shader_prints_under_run_and_test(command, run_cases, tree):
    for level in ("-O0", "-O"):
        result = command(f"run --variant talk y=7,-8 --size 2 {level}", tree=tree)
        assert {"y is 7", "y is -8"} <= set(result.stdout.splitlines()) and result.stderr == ""
    case = "  t: {variants: talk, values: {y: 5}, size: 1, expect: {y: 5}}\n"
    assert run_cases(case).stdout.startswith("y is 5\nok      my/t talk\n")


def test_without_the_layer_a_printing_shader_still_runs(command, tree, monkeypatch):
    monkeypatch.setenv("VK_LAYER_PATH", str(tree))
    result = command("run --variant talk y=7 --size 1 --expect 7", tree=tree)
    assert "debugPrintfEXT will print nothing" in result.stderr and "matches" in result.stdout


def test_run_refuses_another_stage_and_keeps_its_sources(command, tree):
    write_tree(tree, {"red.frag": "#version 450\nvoid main() {}\n"})
    assert "is a fragment shader" in command("run --size 1", 1, tree / "red.frag").stderr
    command(f"run --variant pack count=1 words=0 --size 1 --save {tree}/pack.comp", 1, tree)
    assert (tree / "pack.comp").read_text() == SHADERS["pack.comp"]


def test_an_answer_left_by_the_reference_is_no_pass(run_cases):
    case = """  same:
    variants: scale_2
    values: {count: 4, x: "1,2,3,4", y: "zeros:4"}
    dispatches:
      - {variant: scale_2, size: count}
      - {values: {count: COUNT}, size: 4, expect: {y: ANSWER}}
"""
    for answer in ("'@y'", "[2, 4, 6, 8]"):
        run_cases(case.replace("COUNT", "4").replace("ANSWER", answer))
        idle = case.replace("COUNT", "0").replace("ANSWER", answer)
        assert "[3] is 0, expected 8" in run_cases(idle, status=1).stderr
    run_cases(idle.replace("count: 0", "count: 0, y: '@y'"))
    garbage = case.replace("COUNT", "4").replace("ANSWER", "'@y'").replace("1,2,3,4", "fill:4:nan")
    assert "is all NaN" in run_cases(garbage, status=1).stderr


def constant_case(value):
    return f"spvgen_cases: 1\ncases:\n  c: {{variants: a, size: 1, expect: {{v: {value}}}}}\n"


PROJECT = {
    "spvgen.yaml": "spvgen: 1\nshaders: [{source: k/a.comp, name: a, define: {N: 2}}]\n",
    "k/a.comp": "#version 450\n#ifndef N\n#define N 1\n#endif\n"
    "layout(binding = 0) buffer B { int v[]; };\nvoid main() { v[0] = N; }\n",
    "k/a.cases": constant_case(2),
}


def test_a_part_of_a_project_is_tested_with_its_rule(command, tmp_path, monkeypatch):
    apart = {"apart/a.comp": PROJECT["k/a.comp"], "apart/a.cases": constant_case(1)}
    write_tree(tmp_path / "p", {**PROJECT, **apart, "tests/b.cases": constant_case(2)})
    (tmp_path / "p/apart/spvgen.yaml").write_text("spvgen: 1\nshaders: [{tree: .}]\n")
    for operand, count in [("k/a.cases", 1), ("k", 2), ("k/a.comp", 2), ("tests", 1), (".", 2)]:
        assert f"{count} passed" in command("test", tree=f"p/{operand}").stdout
    (tmp_path / "p/apart/spvgen.yaml").unlink()
    assert "1 passed" in command("test", tree="p/apart/a.cases").stdout
    (tmp_path / "p/apart/a.cases").unlink()
    monkeypatch.chdir(tmp_path / "p/k")
    assert "1 passed" in command("test", tree="a.cases").stdout


@pytest.mark.parametrize("name", ["tests/deep/b.cases", "k/b.cases.txt", "k/b.CASES", "b.case"])
def test_no_file_of_cases_is_passed_over(command, tmp_path, name):
    write_tree(tmp_path / "p", {**PROJECT, name: constant_case(3), "k/upper.case": "no cases"})
    assert "FAILED  b/c a" in command("test", 1, "p").stdout
