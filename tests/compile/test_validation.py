"""No module ships without a validator's word, whichever compiler, level or output made it."""

import json

import pytest
from shaders import INVALID_SPIRV, build, glslc, needs_shaderc, shader, write_script
from support import GLSLC, read_tree, spvgen, write_tree

BY_GLSLC = ["--use-glslc", "--glslc", GLSLC]


def assert_refused(result):
    assert "src/a.glsl: error: the SPIR-V is not valid" in result.stderr
    assert "IAdd" in result.stderr and "-Wno-error=invalid-spirv" in result.stderr


@pytest.fixture
def invalid(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": INVALID_SPIRV})
    return tmp_path


@pytest.mark.parametrize("flags", [["-O"], ["-O0"], ["-O", *BY_GLSLC], ["-O0", *BY_GLSLC]])
def test_an_invalid_module_is_an_error_unless_a_flag_makes_it_a_warning(invalid, flags):
    assert_refused(build(invalid, *flags, status=1))
    assert read_tree(invalid / "out") == {}
    warning = build(invalid, *flags, "-Wno-error=invalid-spirv").stderr
    assert "src/a.glsl: warning: the SPIR-V is not valid" in warning
    assert (invalid / "out/a.spv").read_bytes() == glslc(invalid, INVALID_SPIRV)
    assert_refused(build(invalid, *flags, status=1))  # although the outputs are up to date


@pytest.mark.parametrize(
    "command",
    [
        ["check", "src", *BY_GLSLC],
        ["inspect", "src", "--variant", "a"],
        ["-i", "src", "-o", "out", "-t", "cache", "-c", GLSLC],
    ],
)
def test_other_commands_refuse_it_too(invalid, command):
    assert_refused(spvgen(*command, cwd=invalid, status=1))


@needs_shaderc
@pytest.mark.parametrize("text, status", [(shader(1), 0), (INVALID_SPIRV, 1)])
def test_the_verdict_is_cached(tmp_path, text, status):
    write_tree(tmp_path / "src", {"a.glsl": text})
    for out, runs in [("first", 1), ("second", 0)]:
        build(tmp_path, "-O0", "--cache", "cache", "--trace", "t.json", out=out, status=status)
        events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
        assert [event["name"] for event in events].count("validate") == runs


@needs_shaderc
def test_a_table_too_long_for_one_instruction_does_not_ship(tmp_path):
    table = "const int table[65536] = int[](" + ",".join(["1"] * 65536) + ");"
    write_tree(tmp_path / "src", {"a.comp": shader("table[data[1]]", table)})
    result = spvgen("build", "src", "-o", "out", "--emit", "spv", cwd=tmp_path, status=1)
    assert "src/a.comp: error:" in result.stderr and read_tree(tmp_path / "out") == {}


# LocalSizeId is valid where a device has maintenance4, which the optimiser does not assume.
VALID_BUT_REFUSED = """\
#version 450
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode_id(38, 1, 1, 1);
void main() {}
"""


@needs_shaderc
def test_a_valid_module_that_the_optimiser_refuses_ships_unoptimised(tmp_path):
    yaml = "a:\n  parameter_names_with_default_values: {VK_VERSION: '1.2'}\n"
    files = {"a.glsl": VALID_BUT_REFUSED, "a.yaml": yaml + "  shader_variants: [NAME: a]\n"}
    write_tree(tmp_path / "src", files)
    for flags in [], BY_GLSLC:
        errors = build(tmp_path, *flags).stderr
        assert "ships unoptimised" in errors and "not valid" not in errors
        expected = glslc(tmp_path, VALID_BUT_REFUSED, target="1.2")
        assert (tmp_path / "out/a.spv").read_bytes() == expected


def newer_glslc(directory):
    (directory / "sdk").mkdir()
    version = 'test "$1" = --version && echo "shaderc v2023.8 v2999.1" && exit'
    return write_script(directory / "sdk/glslc", f"{version}\nexec '{GLSLC}' \"$@\"")


def test_a_newer_glslc_is_judged_by_the_validator_beside_it(invalid):
    flags = ["-O0", "--use-glslc", "--glslc", newer_glslc(invalid)]
    assert_refused(build(invalid, *flags, status=1))  # by its optimiser, for want of one
    write_script(invalid / "sdk/spirv-val", "exit 0")
    assert "not valid" not in build(invalid, *flags).stderr
    write_script(invalid / "sdk/spirv-val", "echo 'its own reason'; exit 1")
    assert "not valid: its own reason" in build(invalid, *flags, status=1).stderr


@needs_shaderc
def test_a_named_glslc_that_is_not_used_is_mentioned_on_every_run(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": shader(1)})
    assert build(tmp_path, "--glslc", GLSLC).stderr == ""
    python_flags = ["-i", "src", "-o", "py", "-t", "cache", "-c"]
    newer = newer_glslc(tmp_path)
    for path, words in [(newer, "is shaderc 2999.1, but"), ("absent/glslc", "cannot run")] * 2:
        errors = spvgen(*python_flags, path, cwd=tmp_path).stderr
        assert errors.count("[-Wglslc-not-used]") == 1
        assert str(path) in errors and words in errors and "--use-glslc" in errors
    assert "glslc-not-used" not in build(tmp_path, "--glslc", newer, "--use-glslc").stderr
