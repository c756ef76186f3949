"""What the repairs ship and refuse. test_miscompiles.py runs their results on a device."""

import os
import re
import struct
import subprocess

import pytest
from shaders import build, glslc, needs_shaderc, shader
from support import GLSLC, spvgen, write_tree

EXTERNAL = ["--use-glslc", "--glslc", GLSLC]
COMPILERS = pytest.mark.parametrize("compiler", [[], EXTERNAL], ids=["built-in", "glslc"])
STORAGE_ONLY = """\
#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#define HALF float16_t
layout(binding = 0) buffer Out {
  f16vec4 h4; u16vec2 u2; float16_t h; uint16_t u; int8_t b; uint wide;
};
"""
ARITHMETIC = """\
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Out { int y[]; };
"""
SMALL_FLOATS = ARITHMETIC + "".join(
    f"#extension GL_EXT_{name} : require\n" for name in ["bfloat16", "float_e4m3", "float_e5m2"]
)
TEXTURES = """\
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D maps[];
layout(binding = 1) uniform texture2D textures[];
layout(binding = 2) uniform sampler samplers[];
layout(binding = 3) buffer Out { int i; vec4 colour; };
layout(binding = 4) buffer Many { int x[]; } many[];
vec4 look(sampler2D map) { return texture(map, colour.xy); }
vec4 pass_on(sampler2D map) { return look(map); }
vec4 combine(texture2D t) { return texture(sampler2D(t, samplers[0]), colour.xy); }
"""
REFERENCES = """\
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_KHR_memory_scope_semantics : require
layout(buffer_reference) buffer Ref { int x; };
layout(push_constant) uniform Push { Ref p; };
#define VISIBLE gl_StorageSemanticsBuffer, gl_SemanticsAcquire | gl_SemanticsMakeVisible
"""
OP_CAPABILITY, OP_DECORATE, OP_SAMPLE, OP_BITCAST = 17, 71, 88, 124
OP_TYPE_INT, OP_TYPE_FLOAT, OP_TYPE_VECTOR = 21, 22, 23
INT16, INT8, NON_UNIFORM = 22, 39, 5300


def main(head, statements):
    return f"{head}void main() {{\n{statements}\n}}\n"


def ship(directory, text, *flags):
    write_tree(directory / "src", {"a.comp": text})
    build(directory, *flags)
    return (directory / "out/a.spv").read_bytes()


def instructions(module, opcode):
    words = struct.unpack(f"<{len(module) // 4}I", module)
    at = 5
    while at < len(words):
        length = words[at] >> 16
        if words[at] & 0xFFFF == opcode:
            yield words[at:][1:][:length - 1]
        at += length


LOOK_ALIKES = [
    main(STORAGE_ONLY, "h = HALF(0.0); h4 = f16vec4(1.0 + 2.0);"),
    main(STORAGE_ONLY, "u = uint16_t(wide); h4 = f16vec4(vec4(1, 2, 3, 4));"),
    main(ARITHMETIC, "y[0] = int(abs(40l)) + abs(-3) + sign(-3) + int(sign(-2.5));"),
    main(ARITHMETIC, "y[0] = int(abs(int64_t(y[1]))) + int(float(float16_t(3)));"),
    main(ARITHMETIC, "y[0] = -(y[1] / 4) + 0x80000000 / y[2]; y[3] = int(-uint(y[4]) / 3u);"),
    main(
        ARITHMETIC + "int a, b; int f(int p, int q) { return p; } int g() { return ++b; }\n",
        "a = g(); y[0] = f(a, g()) + f(g(), b) + f(y[1], y[2]++) + f(a, b = 1) + f(a, (b++, 2));",
    ),
    main(TEXTURES, "colour = texture(maps[nonuniformEXT(i)], colour.xy) + look(maps[1]);"),
    main(TEXTURES, "i = many[nonuniformEXT(i)].x[0] + many[0].x[nonuniformEXT(i)];"),
    main(REFERENCES, "atomicAdd(p.x, 1, gl_ScopeWorkgroup, VISIBLE);"),
]


@needs_shaderc
def test_what_is_right_keeps_the_bytes_of_glslc(tmp_path):
    write_tree(tmp_path / "src", {f"a{n}.comp": text for n, text in enumerate(LOOK_ALIKES)})
    build(tmp_path, "-Werror")
    for n, text in enumerate(LOOK_ALIKES):
        assert (tmp_path / f"out/a{n}.spv").read_bytes() == glslc(tmp_path, text, "-O"), text


@COMPILERS
def test_a_repaired_constant_gives_what_the_right_spelling_does(tmp_path, compiler):
    head = STORAGE_ONLY + "#ifdef GL_VERTEX_SHADER\n#error another stage\n#endif\n"
    write_tree(tmp_path / "src", {"set.h": "h = HALF(3);\nh4 = f16vec4(SEVEN);\n"})
    text = main(head + "#define SEVEN 7u\n", '#include "set.h"')
    expected = glslc(tmp_path, main(head, "h = HALF(3.0); h4 = f16vec4(7.0);"), "-O")
    for _ in ["cold", "cached"]:
        assert ship(tmp_path, text, "--cache", "cache", "-Werror", *compiler) == expected


@COMPILERS
def test_a_stored_narrow_integer_is_optimised_and_needs_no_arithmetic(tmp_path, compiler):
    text = main(STORAGE_ONLY, "u = uint16_t(7); b = int8_t(-3); u2 = u16vec2(uvec2(1, 2));")
    module = ship(tmp_path, text, "-Werror", *compiler)
    assert not {(INT8,), (INT16,)} & set(instructions(module, OP_CAPABILITY))


@needs_shaderc
def test_the_output_does_not_depend_on_what_the_heap_held(tmp_path):
    earlier = {f"{n}.comp": shader(1, "const vec4 x[2] = {vec4(-1e30), vec4(7)};") for n in "AB"}
    write_tree(tmp_path / "src", {**earlier, "z.comp": main(STORAGE_ONLY, "h = float16_t(0);")})
    expected = glslc(tmp_path, main(STORAGE_ONLY, "h = float16_t(0.0);"), "-O")
    build(tmp_path, "-j", 1, env={**os.environ, "MALLOC_PERTURB_": "128"})
    assert (tmp_path / "out/z.spv").read_bytes() == expected


@pytest.mark.parametrize("level, compiler", [("-O0", []), ("-O", []), ("-O", EXTERNAL)])
def test_nonuniform_reaches_the_image_that_is_sampled(tmp_path, compiler, level):
    uses = [
        "look(maps[nonuniformEXT(i)])",
        "pass_on(maps[nonuniformEXT(i) + 1])",
        "combine(textures[nonuniformEXT(i)])",
        "texture(sampler2D(textures[nonuniformEXT(i)], samplers[0]), colour.xy)",
        "texture(sampler2D(textures[0], samplers[nonuniformEXT(i)]), colour.xy)",
        "texture(maps[nonuniformEXT(i)], colour.xy)",
    ]
    uses = uses[:1] if compiler else uses
    files = {f"a{n}.comp": main(TEXTURES, f"colour = {use};") for n, use in enumerate(uses)}
    write_tree(tmp_path / "src", files)
    build(tmp_path, level, *compiler)
    for n, use in enumerate(uses):
        module = (tmp_path / f"out/a{n}.spv").read_bytes()
        marked = {words[0] for words in instructions(module, OP_DECORATE) if NON_UNIFORM in words}
        images = [words[2] for words in instructions(module, OP_SAMPLE)]
        assert images and marked.issuperset(images), use


@needs_shaderc
def test_a_bit_cast_of_a_small_float_is_left_to_the_device_or_refused(tmp_path):
    try:
        glslc(tmp_path, main(SMALL_FLOATS, ""))
    except subprocess.CalledProcessError:
        pytest.skip("this glslc has no bfloat16")
    casts = [
        "float(uintBitsToBFloat16EXT(uint16_t(0xFF7F)))",
        "vec2(intBitsToFloate4m3EXT(i8vec2(0, 0x40))).y",
        "bfloat16BitsToUintEXT(bfloat16_t(-0.0))",
        "floate5m2BitsToIntEXT(fe5m2vec3(1.5)).z",
    ]
    text = main(SMALL_FLOATS, "".join(f"y[0] += int({cast});" for cast in casts))
    module = ship(tmp_path, text, "-O0")
    narrow = {words[0] for words in instructions(module, OP_TYPE_INT) if words[1] < 32}
    narrow |= {words[0] for words in instructions(module, OP_TYPE_FLOAT) if words[1] < 32}
    narrow |= {words[0] for words in instructions(module, OP_TYPE_VECTOR) if words[1] in narrow}
    assert sum(words[0] in narrow for words in instructions(module, OP_BITCAST)) == len(casts)

    constant = "const bfloat16_t LOW = uintBitsToBFloat16EXT(uint16_t(BITS));\n"
    text = main(SMALL_FLOATS + constant, "y[0] = int(float(LOW));")
    zero = text.replace("BITS", "0")
    assert ship(tmp_path, zero) == glslc(tmp_path, zero, "-O")

    text = main(SMALL_FLOATS + '#include "low.h"\n', "y[0] = int(float(LOW));")
    header = "$bits = 0xC000\n#define BITS ${bits}\n" + constant
    write_tree(tmp_path / "refused", {"a.glsl": text, "low.h": header})
    said = spvgen("check", "refused", cwd=tmp_path, status=1).stderr
    assert re.search(r"^refused/low.h:3: error: .*not const", said, re.M), said


@COMPILERS
def test_valid_glsl_gives_valid_spirv(tmp_path, compiler):
    copy = "void copy(writeonly Ref a, readonly Ref b, const writeonly Ref c) { a.x = b.x; }\n"
    files = {
        "scope.comp": main(REFERENCES, "atomicAdd(p.x, 1, gl_ScopeDevice, VISIBLE);"),
        "barrier.comp": main(REFERENCES, "memoryBarrier(gl_ScopeDevice, VISIBLE);"),
        "held.comp": main(REFERENCES, "writeonly Ref w[1] = {p}; readonly Ref r = p;"),
        "passed.comp": main(REFERENCES + copy, "copy(p, p, p);"),
    }
    write_tree(tmp_path / "src", files)
    build(tmp_path, "-O0", *compiler)
    for name in files:
        module = (tmp_path / "out" / name).with_suffix(".spv")
        subprocess.run(["spirv-val", "--target-env", "vulkan1.1", module], check=True)


def test_the_released_name_of_the_old_warning_is_still_accepted(tmp_path):
    ship(tmp_path, shader(1), "-Wno-unstable-output", "-Werror=unstable-output")
