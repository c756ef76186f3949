"""`run` and `test` on the simulator. tests/interpreter has the checks themselves."""

import os
import re
from pathlib import Path

import pytest
from support import write_tree

HEAD = """#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Y { uint y[]; };
layout(push_constant) uniform P { uint n; };
shared uint held[16];
#define I gl_LocalInvocationID.x
"""
LINE = HEAD.count("\n") + 2  # of the first statement


def kernel(body):
    return HEAD + "void main() {\n" + body + "\n}\n"


@pytest.fixture
def no_driver(monkeypatch, tmp_path):
    for name in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"]:
        monkeypatch.setenv(name, str(tmp_path / "absent.json"))


@pytest.fixture
def run_cases(command, tmp_path):
    def call(body, cases, words="", status=0):
        text = "spvgen_cases: 1\ncases:\n" + cases
        write_tree(tmp_path / "t", {"k.comp": kernel(body), "k.cases": text})
        return command(f"test {words}", status, "t")

    return call


@pytest.mark.parametrize(
    "name, variable, body",
    [
        ("out-of-bounds", "y", "y[I + n] = 1;"),
        ("race", "held", "held[I] = I; y[I] = held[15 - I];"),
        ("uninitialised", "", "uint sum; y[I] = sum + 1;"),
        ("divergent-barrier", "", "if (I > n) barrier();"),
        ("undefined", "", "y[I] = I / (n - 1);"),
    ],
)
def test_a_finding_is_a_named_error_with_no_driver(command, no_driver, name, variable, body):
    write_tree(Path(), {"k.comp": kernel(body)})
    line = "run --device simulator y=zeros:16 n=1 --groups 1"
    said = command(line, 1, "k.comp").stderr
    assert re.match(rf"k.comp:{LINE}: error: .*{variable}.* \[-Werror={name}\]", said), said
    command(f"{line} -Wno-{name}", 0, "k.comp")


def test_the_line_is_the_author_s_through_templates_and_includes(command, tmp_path):
    files = {
        "k.glsl": HEAD + '$for i in range(9):\n  // ${i}\n#include "put.glslh"\n'
        "void main() {\n  $if True:\n    held[I + ${SHIFT}] = 0;\n  put();\n}\n",
        "k.yaml": "k:\n  parameter_names_with_default_values: {SHIFT: 1}\n"
        "  shader_variants: [{NAME: k}]\n",
        "put.glslh": "// A header.\nvoid put() {\n  y[I] = 1;\n}\n",
    }
    write_tree(tmp_path / "t", files)
    said = command("run --variant k --device simulator y=0,0 n=0 --groups 1 -O", 1, "t").stderr
    places = re.findall(r"^(\S+): error", said, re.M)
    assert places == [f"t/k.glsl:{LINE + 4}", "t/put.glslh:3"], said


def test_validating_finds_what_the_device_hides(command):
    write_tree(Path(), {"k.comp": kernel("y[I] = 1;")})
    command("run --validate n=0 --groups 1 y=zeros:16", 0, "k.comp")
    command("run n=0 --groups 1 y=zeros:15", 0, "k.comp")
    said = command("run --validate n=0 --groups 1 y=zeros:15", 1, "k.comp").stderr
    assert "out-of-bounds" in said


SWEEP = "  c: {variants: k, for: {n: [0, 1, 2]}, groups: 1, expect: {y: 'ones:16'}}\n"


def test_one_verdict_a_test_and_one_report_a_fault(run_cases):
    result = run_cases("y[I] = 1; y[I * (n + 1)] = 1;", SWEEP, status=1)
    assert result.stdout.splitlines()[:3] == [
        "ok      k/c k n=0",
        f"FAILED  k/c k n=1: out-of-bounds at t/k.comp:{LINE}",
        f"FAILED  k/c k n=2: out-of-bounds at t/k.comp:{LINE}",
    ]
    assert "1 passed, 2 failed, 0 skipped on the simulator and " in result.stdout
    assert result.stderr.count("[-Werror=out-of-bounds]") == 1


def test_without_a_driver_the_simulator_is_enough(run_cases, no_driver):
    said = run_cases("y[I] = 1;", SWEEP).stdout
    assert "3 passed, 0 failed, 0 skipped on the simulator\n" in said
    assert "differs" in run_cases("y[I] = n;", SWEEP, status=1).stderr


def test_a_case_needs_no_expect(run_cases):
    case = "  c: {variants: k, values: {n: 0, y: 'zeros:16'}, groups: 1}\n"
    run_cases("held[I] = I; barrier(); y[I] = held[15 - I];", case)
    assert "race" in run_cases("held[I] = I; y[I] = held[15 - I];", case, status=1).stdout


def test_subgroup_sizes(run_cases, command):
    body = "y[I] = subgroupAdd(1u);"
    case = """  c:
    variants: k
    for: {subgroup_size: [4, 16, 128]}
    values: {n: 0}
    groups: 1
    expect: {y: "${[min(subgroup_size, 16)] * 16}"}
"""
    assert "3 passed" in run_cases(body, case).stdout
    command("run --subgroup-size 4 n=0 --groups 1 --expect fill:16:4", tree="t/k.comp")
    assert "needs 4, 8" in command("run --subgroup-size 6", 2, "t/k.comp").stderr
    assert "is for the simulator" in command("test --subgroup-size 8 --device 0", 2, "t").stderr


def test_lines_that_never_ran(run_cases):
    body = "y[I] = 1;\nif (n > 5) {\n  y[I] = 2;\n  // Two more.\n  y[I] += 2;\n}\n"
    body += "if (n == 2)\n  y[I] = 1;"
    said = run_cases(body, SWEEP).stdout
    assert re.search(rf"t/k.comp: 2 of \d+ lines never ran: {LINE + 2}-{LINE + 4}\n", said), said


def test_a_case_too_large_says_so(run_cases):
    case = "  c: {variants: k, values: {n: 0}, groups: '60000,60000,60000', expect: {y: 0}}\n"
    said = run_cases("if (n > 0) y[0] = 1;", case, "--device simulator", 77).stdout
    assert "skipped k/c k: " in said and "is too large to simulate" in said


@pytest.mark.skipif(
    os.environ.get("SPVGEN_DEVICE", "llvmpipe") != "llvmpipe", reason="only lavapipe crashes so"
)
def test_a_crash_of_the_driver_names_the_test(run_cases):
    case = "  c: {variants: k, for: {n: [0, 400000000]}, groups: 1, expect: {y: 'ones:16'}}\n"
    body = "held[I + n] = 1; barrier(); y[I] = held[15 - I];"
    result = run_cases(body, case, "--device llvmpipe --junit out.xml", 1)
    assert result.stdout.startswith("ok      k/c k n=0\n")
    if "FAILED" not in result.stdout:  # as with a lavapipe that checks the index
        assert "crashed in k/c k n=400000000" in result.stderr
        assert "did not finish" in Path("out.xml").read_text()
