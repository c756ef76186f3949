"""Each kind of finding is made once and at its line, and harmless look-alikes get none."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from harness import OK, Bound

HEAD = """#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(binding = 2) buffer U { uint u[]; };
layout(push_constant) uniform P { uint n; uint64_t address; };
shared float s[64];
"""
MAIN = "void main() { uint i = gl_LocalInvocationID.x, g = gl_GlobalInvocationID.x;\n"


def read_cases():
    parts = re.split(r"^//// (\w+): (.*)\n", Path(__file__).with_name("faults.glsl").read_text(),
                     flags=re.M)
    for name, heading, text in zip(parts[1::3], parts[2::3], parts[3::3]):
        kind, *words = heading.split()
        settings = dict(word.partition("=")[::2] for word in words)
        before, _, body = text.rpartition("main:\n")
        source = HEAD + before + MAIN + body + "}\n"
        marked = {mark: number for number, line in enumerate(source.splitlines(), 1)
                  for mark in line.partition("// ")[2].split()}
        yield name, SimpleNamespace(kind=kind, settings=settings, source=source, marked=marked)


CASES = dict(read_cases())


@pytest.fixture(scope="module")
def modules(compile_all):
    return compile_all({name: case.source for name, case in CASES.items()}, "-g")


def run_case(harness, module, case, subgroup=32, threads=2):
    groups = int(case.settings.get("groups", 1))
    x = Bound(np.arange(64 * groups, dtype="f4"), settings=["addressed"])
    y = Bound(np.zeros(64 * groups, "f4"), settings={"unwritten"} & set(case.settings))
    result = harness.run(module, [x, y, np.zeros(64 * groups, "u4")], "threads", threads,
                         *{"robust", "loose"} & set(case.settings), groups=(groups, 1, 1),
                         subgroup=subgroup, push=[1, 0])
    assert result.status == OK, result.error
    return result


@pytest.mark.parametrize("name", CASES)
def test_case(harness, modules, name):
    case = CASES[name]
    marks = [case.kind, case.marked.get("here"), case.marked.get("other", 0)]
    for size in case.settings.get("sizes", "4,32,128").split(","):
        findings = run_case(harness, modules[name], case, size).findings
        found = [[each.kind, each.at.line, each.other.line] for each in findings]
        assert found == ([marks] if case.kind != "none" else []), [f.message for f in findings]


def test_optimised_look_alikes_are_silent(harness, compile_all):
    harmless = {name: case.source for name, case in CASES.items() if case.kind == "none"}
    for name, module in compile_all(harmless, "-O").items():
        assert run_case(harness, module, CASES[name]).findings == [], name


@pytest.mark.parametrize("name, variable, index, bound, lane, message", [
    ("write_past_buffer", "y", 64, 64, 63, "'y' is written at index 64, but has 64 elements"),
    ("read_before_buffer", "x", -1, 64, 0, "'x' is read at index -1, but has 64 elements"),
    ("past_inner_array_inside_outer", "tile", 8, 8, 0, "'tile' is read at index 8, but has 8"),
    ("past_buffer_by_address", "at", 256, 256, 63, "'at' is read at bytes 256 to 259, but has 256"),
    ("null_address", "at", 0, 0, 0, "through an address that is in no buffer"),
    ("past_descriptors", "many.at", 1, 1, 0, "nothing is bound at index 1"),
    ("unwritten_on_one_path", "v", 0, 0, 63, "'v' that was never written reaches an output"),
    ("garbage_decides_address", "k", 0, 0, 63, "decides an address"),
    ("early_return", "", 0, 0, 0, "only 61 of 64 invocations reach this barrier; 61,0,0 has ret"),
])
def test_details(harness, modules, name, variable, index, bound, lane, message):
    [finding] = run_case(harness, modules[name], CASES[name]).findings
    assert (finding.variable, finding.index, finding.bound) == (variable, index, bound)
    assert finding.at.local == [lane, 0, 0] and finding.at.file == f"{name}.comp"
    assert message in finding.message


def test_a_race_names_both_invocations(harness, modules):
    name = "workgroup_reads_an_earlier_one"
    [finding] = run_case(harness, modules[name], CASES[name]).findings
    assert (finding.at.workgroup, finding.other.workgroup) == ([1, 0, 0], [0, 0, 0])
    assert finding.message.startswith("'y' is read here and written by another workgroup")
    assert finding.note == "it is written here (invocation 0,0,0 of workgroup 0,0,0)"
