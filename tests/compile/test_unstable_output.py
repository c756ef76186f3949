"""The constants that glslang miscompiles in 8- and 16-bit constructors."""

import os
import re

import pytest
from shaders import build, glslc, needs_shaderc, shader
from support import GLSLC, spvgen, write_tree

pytestmark = needs_shaderc

STORAGE_ONLY = """\
#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#define HALF float16_t
layout(binding = 0) buffer Out {
  f16vec4 h4; u16vec2 u2; float16_t h; uint16_t u; int8_t b; uint wide;
};
void main() {
"""
FIRST_LINE = STORAGE_ONLY.count("\n") + 1

RIGHT = [
    "h = float16_t(0.0);",
    "h = float16_t(3.0);",
    "h4 = f16vec4(0.0);",
    "u = uint16_t(0);",
    "u = uint16_t(7u);",
    "b = int8_t(-3);",
    "u = uint16_t(wide);",
]
WRONG = [
    "h = float16_t(3);",
    "h = HALF(0);",
    "h4 = f16vec4(2);",
    "u = uint16_t(7.0);",
    "b = int8_t(2.5);",
    "u2 = u16vec2(7.0);",
]


def with_statements(statements):
    return STORAGE_ONLY + "".join(f"  {statement}\n" for statement in statements) + "}\n"


def warned_lines(result, file):
    pattern = rf"^src/{file}:(\d+)(?::\d+)?: warning: .*\[-Wunstable-output\]$"
    return sorted(map(int, re.findall(pattern, result.stderr, re.M)))


@pytest.mark.parametrize(
    "command",
    [["check"], ["build", "-o", "out"], ["build", "-o", "out", "--use-glslc", "--glslc", GLSLC]],
)
def test_each_miscompiled_constant_is_reported_at_its_line(tmp_path, command):
    files = {"right.comp": with_statements(RIGHT), "wrong.comp": with_statements(RIGHT + WRONG)}
    write_tree(tmp_path / "src", files)
    first = FIRST_LINE + len(RIGHT)
    for _ in ["cold", "cached"]:
        result = spvgen(*command, "src", "--cache", "cache", cwd=tmp_path)
        assert warned_lines(result, "wrong.comp") == list(range(first, first + len(WRONG)))
        assert "right.comp" not in result.stderr and "write float16_t(3.0)" in result.stderr


def test_the_line_is_that_of_the_template_or_header(tmp_path):
    template = with_statements(["$for i in range(3):", "  wide += ${i};", '#include "set.h"'])
    write_tree(tmp_path / "src", {"a.glsl": template, "set.h": "$x = 1\nh = float16_t(${x});\n"})
    assert warned_lines(build(tmp_path), "set.h") == [2]


def test_the_remedy_silences_it(tmp_path):
    remedy = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n#define HALF"
    write_tree(tmp_path / "src", {"a.comp": with_statements(WRONG).replace("#define HALF", remedy)})
    assert "unstable-output" not in spvgen("check", "src", cwd=tmp_path).stderr


def test_the_output_does_not_depend_on_what_the_heap_held(tmp_path):
    earlier = {f"a{n}.comp": shader(n, "const vec4 x[2] = {vec4(-1e30), vec4(7)};") for n in "123"}
    write_tree(tmp_path / "src", {**earlier, "z.comp": with_statements(["h = float16_t(0);"])})
    expected = glslc(tmp_path, with_statements(["h = float16_t(0.0);"]), "-O")
    build(tmp_path, "-j", 1, env={**os.environ, "MALLOC_PERTURB_": "128"})
    assert (tmp_path / "out/z.spv").read_bytes() == expected
