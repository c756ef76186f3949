"""No module ships without a validator's word, whichever compiler, level or output made it."""

import json
import os
import re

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


# SPIRV-Tools 2026.4 removes the constants that these members' offsets refer to.
SPOILT_BY_THE_OPTIMISER = """\
#version 460
#if defined(GL_EXT_structured_descriptor_heap)
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_structured_descriptor_heap : require
layout(buffer_type) buffer Data { uint value; };
layout(heap_offset = 64) resourceheap Heap { uint count; Data data; } heap;
void main() { heap.data.value = heap.count; }
#else
void main() {}
#endif
"""


@needs_shaderc
def test_what_ships_is_valid_even_if_the_optimiser_spoils_it(tmp_path):
    write_tree(tmp_path / "src", {"a.comp": SPOILT_BY_THE_OPTIMISER})
    spvgen("build", "src", "-o", "out", "--emit", "spv", cwd=tmp_path)
    spvgen("build", "out/a.spv", "-o", "again", "--emit", "spv", cwd=tmp_path)  # validates it


@needs_shaderc
def test_the_same_for_the_optimiser_of_a_glslc(tmp_path):
    spoilt = glslc(tmp_path, INVALID_SPIRV)
    write_tree(tmp_path, {"src/a.glsl": shader(1), "spoilt.spv": spoilt})
    spoil = f"case \"$*\" in *' -O'*) cp '{tmp_path}/spoilt.spv' shader.spv;; esac"
    script = write_script(tmp_path / "glslc", f"'{GLSLC}' \"$@\" && {spoil}")
    assert "output is not valid" in build(tmp_path, "--use-glslc", "--glslc", script).stderr
    assert (tmp_path / "out/a.spv").read_bytes() == glslc(tmp_path, shader(1))


def test_an_invalid_instruction_is_refused_though_the_optimiser_would_drop_it(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": INVALID_SPIRV.replace("data[0] =", "float unused =")})
    assert_refused(build(tmp_path, status=1))


def glslc_that_claims(release, directory):
    directory.mkdir()
    version = f'test "$1" = --version && echo "shaderc {release}" && exit'
    return write_script(directory / "glslc", f"{version}\nexec '{GLSLC}' \"$@\"")


def newer_glslc(directory):
    return glslc_that_claims("v2023.8 v2999.1", directory / "sdk")


@needs_shaderc
def test_check_after_build_takes_no_step_again(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": shader(1)})
    spvgen("build", "src", "-o", "out", cwd=tmp_path)
    counts = []
    for command in ["cache", "stats"], ["check", "src"], ["cache", "stats"]:
        counts += re.findall(r"(\d+) entries", spvgen(*command, cwd=tmp_path).stdout)
    assert int(counts[1]) == int(counts[0]) + 1  # its own description of the unoptimised module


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
    if "SPVGEN_DIST" not in os.environ:  # a release's shaderc need not be this glslc's
        assert build(tmp_path, "--glslc", GLSLC).stderr == ""
    built_in = re.search(r"shaderc (\S+)", spvgen("--version").stdout)[1]
    assert build(tmp_path, "--glslc", glslc_that_claims(built_in, tmp_path / "same")).stderr == ""
    python_flags = ["-i", "src", "-o", "py", "-t", "cache", "-c"]
    newer = newer_glslc(tmp_path)
    for path, words in [(newer, "is shaderc 2999.1, but"), ("absent/glslc", "cannot run")] * 2:
        errors = spvgen(*python_flags, path, cwd=tmp_path).stderr
        assert errors.count("[-Wglslc-not-used]") == 1
        assert str(path) in errors and words in errors and "--use-glslc" in errors
    assert "glslc-not-used" not in build(tmp_path, "--glslc", newer, "--use-glslc").stderr


@needs_shaderc
def test_a_ready_module_is_taken_as_it_is_if_it_is_valid(tmp_path):
    good = glslc(tmp_path, shader(1), target="1.3")
    bad = {"invalid": glslc(tmp_path, INVALID_SPIRV), "cut": good[:-6], "short": good[:-8]}
    for name, content in {"good": good, "text": b"#version 450\n" * 4, "empty": b"", **bad}.items():
        write_tree(tmp_path, {f"{name}.spv": content})
        command = ["build", f"{name}.spv", "-o", name, "-O", "--emit", "c,spv"]
        errors = spvgen(*command, cwd=tmp_path, status=name != "good").stderr
        assert errors.startswith(f"{name}.spv: error: ") == (name != "good")
    assert (tmp_path / "good/good.spv").read_bytes() == good
