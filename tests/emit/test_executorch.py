"""What spv.cpp registers, seen through a mock of ExecuTorch's header."""

import json
import os

import pytest
from support import ROOT, spvgen, write_tree
from toolchain import HERE, WARNINGS, run

IMAGE, SAMPLER, BUFFER, UNIFORM = "3", "1", "7", "6"
ADRENO, OVERRIDE = 1, 3
EMPTY = "#version 450\nvoid main() {}\n"
TEMPLATE = """\
#version 450
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
#if 0
#extension GL_EXT_shader_explicit_arithmetic_types_float64 : require
#endif
#include "halves.glslh"
/*
 * TILE_SIZE = (9, 9, 9)
 * TILE_SIZE = ( 4,2 , 1 )
 * WEIGHT_STORAGE = BUFFER
 * REGISTER_FOR = ${REGISTER}
 */
layout(set = 0, binding = 3) uniform Sizes { int samplers; }; // not a buffer
layout(set = 0, binding = 0, rgba8) uniform writeonly image3D volume;
layout(binding = 1) uniform isampler2DArray layers;
#if 0
layout(set = 0, binding = 4) uniform Unseen { int unseen; };
#endif
void main() { halves[0] = float16_t(float(int64_t(samplers) << 40)); }
"""
HALVES = """\
#extension GL_EXT_shader_16bit_storage : require
layout(set = 0, binding = 2) buffer Data { float16_t halves[]; };
"""
VARIANTS = """\
kernel:
  parameter_names_with_default_values: {REGISTER: null, SUBGROUP_SIZE: 0}
  shader_variants:
    - {NAME: to_spv.v2, SUBGROUP_SIZE: 64}
    - {NAME: conv, REGISTER: "('conv2d' , ['adreno', 'override'])"}
"""


def generate(root, files, *flags, status=0):
    source = write_tree(root / "src", files)
    flags = ["-o", root / "out", "--emit", "executorch,spv", *flags]
    return spvgen("build", source, *flags, status=status)


def registered(work, *arguments):
    (work / "main.cpp").write_text("int main() {}\n")
    run(*arguments, *WARNINGS, f"-I{HERE / 'mock'}", "main.cpp", "-o", "main", cwd=work)
    return [json.loads(line) for line in run(work / "main").splitlines()]


def expected(out):
    def code(name):
        return (out / f"{name}.spv").read_bytes().hex()

    common = [IMAGE + SAMPLER + BUFFER + UNIFORM, [4, 2, 1], "010010"]
    return [
        ["to_spv_v2", code("to_spv.v2"), *common, 64],
        ["conv", code("conv"), *common, 0],
        ["bare", code("bare"), "", [1, 1, 1], "000000", 0],
        ["conv2d", ADRENO, "conv"],
        ["conv2d", OVERRIDE, "conv"],
    ]


FILES = {"kernel.glsl": TEMPLATE, "kernel.yaml": VARIANTS, "bare.glsl": EMPTY}
FILES["halves.glslh"] = HALVES


@pytest.mark.parametrize(
    "compiler, form", [("g++ -O2 -flto", "fast"), ("clang++", "fast"), ("g++", "words")]
)
def test_registrations(tmp_path, compiler, form):
    generate(tmp_path, FILES, "--embed", form)
    assert registered(tmp_path, *compiler.split(), "out/spv.cpp") == expected(tmp_path / "out")


@pytest.mark.parametrize("form", ["fast", "words"])
def test_the_starter_template_registers_the_same(tmp_path, form):
    flags = ["--emit", "spv", "--render", ROOT / "examples/starters/spv.cpp.in", "--embed", form]
    for name, files in {"out": FILES, "none": {"no_shader.h": ""}}.items():
        spvgen("build", write_tree(tmp_path / f"{name}_src", files), "-o", tmp_path / name, *flags)
    assert registered(tmp_path, "g++", "out/spv.cpp", "none/spv.cpp") == expected(tmp_path / "out")


@pytest.mark.skipif(os.environ.get("SPVGEN_WITH_ZSTD") == "0", reason="built without zstd")
@pytest.mark.parametrize("form", ["fast", "words"])
def test_compressed(tmp_path, form):
    generate(tmp_path, FILES, "--compress", "--embed", form)
    include = f"-I{ROOT / 'include'}"
    decoder = [ROOT / "vulkan_kernels/unpack" / name for name in ("unpack.c", "decode.c")]
    run("gcc", "-c", include, *decoder, cwd=tmp_path)
    inputs = ["out/spv.cpp", "unpack.o", "decode.o", "-lzstd"]
    assert registered(tmp_path, "g++", include, *inputs) == expected(tmp_path / "out")


def test_several_files_link_into_one_program(tmp_path):
    generate(tmp_path / "a", {"first.glsl": EMPTY})
    generate(tmp_path / "b", {"second.glsl": EMPTY})
    generate(tmp_path / "c", {"no_shader.h": ""})
    calls = registered(tmp_path, "g++", "a/out/spv.cpp", "b/out/spv.cpp", "c/out/spv.cpp")
    assert sorted(call[0] for call in calls) == ["first", "second"]


def variants(*names):
    items = ", ".join(f"{{NAME: {name}}}" for name in names)
    return f"k:\n  parameter_names_with_default_values:\n  shader_variants: [{items}]\n"


def after_a_loop(line):
    """A template whose line 5 is far down in its output."""
    return f"#version 450\n$for i in range(9):\n  // ${{i}}\n/*\n{line}\n*/\nvoid main() {{}}\n"


def writes(place, array=""):
    use = "b[1]" if array else "b"
    block = f"layout({place}) buffer B {{ int x; }} b{array};"
    return f"#version 450\n{block}\nvoid main() {{ {use}.x = 1; }}\n"


@pytest.mark.parametrize(
    "files, place, cause",
    [
        ({"k.glsl": EMPTY, "k.yaml": variants("q-1")}, "k.yaml:3", "'q-1'"),
        ({"k.glsl": EMPTY, "k.yaml": variants("a.b", "a_b")}, "k.yaml:3", "both 'a.b' and 'a_b'"),
        ({"k.glsl": after_a_loop(" * TILE_SIZE = (1, 2)")}, "k.glsl:5", "TILE_SIZE"),
        ({"k.glsl": after_a_loop(" * TILE_SIZE = (1, 2, 4294967296)")}, "k.glsl:5", "32-bit"),
        ({"k.glsl": after_a_loop("// REQUIRED_SUBGROUP_SIZE = x")}, "k.glsl:5", "not 'x'"),
        ({"k.glsl": after_a_loop(" * REGISTER_FOR = ('a', ['2d'])")}, "k.glsl:5", "'2d'"),
        ({"k.glsl": writes("binding = 1")}, "k.glsl:2", "give its descriptor to set 0, binding 0"),
        ({"k.glsl": writes("set = 1, binding = 0")}, "k.glsl:2", "has set 1, binding 0"),
        ({"k.glsl": writes("binding = 0", "[2]")}, "k.glsl:2", "an array of descriptors"),
    ],
)
def test_what_cannot_be_registered_is_an_error(tmp_path, files, place, cause):
    errors = generate(tmp_path, files, status=1).stderr
    assert place in errors and cause in errors
    assert not (tmp_path / "out/spv.cpp").exists()
