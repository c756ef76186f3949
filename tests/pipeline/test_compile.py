"""The SPIR-V is glslc's, and the compiler's errors point at what the author wrote."""

import json
import subprocess

import pytest
from shaders import build, glslc, needs_shaderc, shader, variants
from support import GLSLC, read_tree, spvgen, write_tree

pytestmark = needs_shaderc

LOOPS = """\
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(set = 0, binding = 0) buffer Data { vec4 data[]; };
layout(set = 0, binding = 1) buffer Unused { float unused[]; };
layout(local_size_x_id = 0) in;
vec4 pick(vec4 values[3], uint i) { if (i > 2) { return vec4(0); } return values[i]; }
void main() {
  vec4 values[3];
  [[unroll]] for (int i = 0; i < 3; ++i) { values[i] = data[i] * ${N}; }
  for (uint i = 0; i < gl_GlobalInvocationID.x; ++i) { data[i] += pick(values, i); }
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O", "-Os"])
def test_each_level_gives_the_bytes_of_glslc(tmp_path, level):
    write_tree(tmp_path / "src", {"a.glsl": LOOPS, "a.yaml": variants("a", [2, 3])})
    build(tmp_path, level)
    for n in "23":
        expected = glslc(tmp_path, LOOPS.replace("${N}", n), level)
        assert (tmp_path / f"out/a_{n}.spv").read_bytes() == expected


@pytest.mark.parametrize("target", ["1.0", "1.2", "1.3"])
def test_vk_version_selects_the_target(tmp_path, target):
    files = {"a.glsl": LOOPS, "a.yaml": variants("a", [2], f"VK_VERSION: {target}")}
    write_tree(tmp_path / "src", files)
    build(tmp_path)
    expected = glslc(tmp_path, LOOPS.replace("${N}", "2"), "-O", target=target)
    assert (tmp_path / "out/a_2.spv").read_bytes() == expected


def test_an_unknown_vk_version_is_an_error_where_it_was_written(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": LOOPS, "a.yaml": variants("a", [2], "VK_VERSION: 2.0")})
    errors = build(tmp_path, status=1).stderr
    assert "src/a.yaml:3" in errors and "'2.0'" in errors


def test_debug_info_with_the_python_flags_is_that_of_glslc_in_the_output_directory(tmp_path):
    files = {"a.glsl": shader("N", '#include "n.h"'), "n.h": "const int N = 4;\n"}
    write_tree(tmp_path / "src", files)
    out = tmp_path / "out"
    places = ["-i", tmp_path / "src", "-o", out, "-t", tmp_path / "cache", "-c", GLSLC]
    spvgen(*places, "--spv_debug", "--optimize")
    command = [GLSLC, "-fshader-stage=compute", out / "a.glsl", "--target-env=vulkan1.1", "-Werror"]
    expected = subprocess.check_output([*command, "-I", out, "-O", "-g", "-o", "-"])
    assert (out / "a.spv").read_bytes() == expected


def test_the_output_depends_on_neither_place_nor_job_count(tmp_path):
    files = {
        "src/a.glsl": shader("${N} + M", '#include "m.h"'),
        "src/a.yaml": variants("a", range(6)),
        "src/b.comp": shader("M", '#include "m.h"'),
        "include/m.h": "const int M = 4;\n",
    }
    outputs = []
    for place, jobs in [(tmp_path / "one", 1), (tmp_path / "somewhere else", 5)]:
        write_tree(place, files)
        flags = ["-g", "-j", jobs, "--emit", "c,spv,executorch", "-I", place / "include"]
        spvgen("build", place / "src", "-o", place / "out", *flags)
        outputs.append(read_tree(place / "out"))
    assert outputs[0] == outputs[1] and "a_5.spv" in outputs[0]


def test_a_warning_made_an_error_publishes_nothing(tmp_path):
    write_tree(tmp_path / "src", {"a.comp": shader(1, "#extension GL_EXT_imaginary : enable")})
    build(tmp_path, "-Werror", status=1)
    assert read_tree(tmp_path / "out") == {}


def test_plain_glsl_gets_its_parameters_as_macros(tmp_path):
    text = shader(
        "N + ON + EXTRA + SUM",
        "#if defined(OFF) || defined(NOTHING) || defined(NAME) || defined(PRECISION)",
        "#error these must be undefined",
        "#endif",
        "// ${this} is no template, whatever LINT says",
    )
    defaults = ["ON: true", "OFF: false", "NOTHING: null", 'SUM: "(1 +\\n2)"']
    write_tree(tmp_path / "src", {"a.comp": text, "a.yaml": variants("a", [7], *defaults)})
    build(tmp_path, "-D", "EXTRA=20")
    expected = glslc(tmp_path, text, "-O", "-DN=7", "-DON=1", "-DEXTRA=20", "-DSUM=(1 + 2)")
    assert (tmp_path / "out/a_7.spv").read_bytes() == expected


def test_a_variant_can_set_its_own_level(tmp_path):
    files = {"a.glsl": LOOPS, "a.yaml": variants("a", [2]) + "      optimization: none\n"}
    write_tree(tmp_path / "src", files)
    build(tmp_path, "-O")
    assert (tmp_path / "out/a_2.spv").read_bytes() == glslc(tmp_path, LOOPS.replace("${N}", "2"))


def test_a_compiler_warning_fails_a_template_but_not_plain_glsl(tmp_path):
    text = shader(1, "#extension GL_EXT_imaginary : enable")
    write_tree(tmp_path / "src", {"a.comp": text})
    assert "src/a.comp:2:1: warning:" in build(tmp_path).stderr
    (tmp_path / "src/a.comp").rename(tmp_path / "src/a.glsl")
    assert "src/a.glsl:2:1: error:" in build(tmp_path, status=1).stderr


NEEDS_EXTENSION = shader("${N}", "$if N == 2:", "  #extension GL_EXT_imaginary : require")


def test_a_missing_extension_is_named_with_its_remedy(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": NEEDS_EXTENSION, "a.yaml": variants("a", [1, 2])})
    errors = build(tmp_path, status=1).stderr
    assert "src/a.glsl:3" in errors and "GL_EXT_imaginary" in errors and "newer" in errors


def test_an_optional_variant_is_left_out_and_reported_in_one_line(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": NEEDS_EXTENSION, "a.yaml": variants("a", [1, 2])})
    for summary in ["1 shader, 1 compiled", "1 shader, up to date"]:
        result = build(tmp_path, "--optional", "^a_")
        assert summary in result.stdout
        lines = result.stderr.splitlines()
        assert len([line for line in lines if "GL_EXT_imaginary" in line and "a_2" in line]) == 1
    assert (tmp_path / "out/a_1.spv").exists() and not (tmp_path / "out/a_2.spv").exists()


@pytest.mark.parametrize(
    "text",
    [
        shader("undeclared"),
        shader(1, "#error first", "#extension GL_EXT_imaginary : require"),
        shader(1, "#extension GL_EXT_imaginary : require", '#include "absent.h"'),
    ],
)
def test_other_errors_fail_an_optional_variant(tmp_path, text):
    write_tree(tmp_path / "src", {"a.glsl": text})
    assert "src/a.glsl:" in build(tmp_path, "--optional", ".", status=1).stderr


def test_a_failed_run_leaves_the_good_registry(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": shader(1), "b.glsl": shader(2)})
    build(tmp_path)
    good = read_tree(tmp_path / "out")
    write_tree(tmp_path / "src", {"a.glsl": shader(3), "b.glsl": shader("undeclared")})
    errors = build(tmp_path, status=1).stderr
    assert "src/b.glsl:3:27: error: 'undeclared'" in errors
    assert read_tree(tmp_path / "out") == good


def test_the_trace_has_every_stage_and_shader(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": shader("${N}"), "a.yaml": variants("a", [1, 2, 3])})
    totals = build(tmp_path, "--trace", "trace.json", "--stats").stdout
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    for stage in ["expand", "front end", "optimise", "reflect"]:
        subjects = {span.get("args", {}).get("subject") for span in spans if span["name"] == stage}
        assert subjects >= {"a_1", "a_2", "a_3"} and stage in totals
    assert {"emit", "write"} <= {span["name"] for span in spans}
    assert {span["tid"] for span in spans} <= {e["tid"] for e in events if e["ph"] == "M"}


def test_what_a_failing_template_printed_is_shown(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": "$print('so far', 1)\n${undefined}\n"})
    assert "so far 1\n" in build(tmp_path, status=1).stdout


@pytest.mark.parametrize(
    "name, text, error",
    [
        ("a.comp", "", "src/a.comp:1: error: the shader has no #version"),
        ("a.glsl", "$if False:\n  #version 450\n", "src/a.glsl:1: error: the shader has no #v"),
        ("a.glsl", "$x = 120\n#version ${x}\n", "src/a.glsl:2: error: #version 120 has no"),
    ],
)
def test_a_missing_or_ancient_version_is_one_short_error(tmp_path, name, text, error):
    write_tree(tmp_path / "src", {name: text})
    result = build(tmp_path, status=1)
    assert result.stdout == "" and result.stderr.startswith(error)
