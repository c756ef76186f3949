"""Shaders that between them use every instruction, each with seeded random inputs.

None has a race or an undefined result, so any two devices must agree on it.
"""

import functools
import os
import random
import re
import subprocess
from dataclasses import dataclass, field

import numpy as np
from harness import SAMPLED, TEXELS, Bound, image
from support import GLSLC, ROOT

GROUPS = 3
SIZE = 64  # of a workgroup, unless it says otherwise
COUNT = GROUPS * SIZE

OPCODES = {name: int(number) for name, number in re.findall(
    r"SpvOp(\w+) = (\d+)", (ROOT / "vulkan_kernels/spirv/grammar.h").read_text())}
EXTENSIONS = ["EXT_shader_explicit_arithmetic_types", "EXT_spirv_intrinsics"]
SUBGROUPS = [f"KHR_shader_subgroup_{name}" for name in
             "arithmetic ballot vote shuffle shuffle_relative quad clustered".split()] + [
             f"EXT_shader_subgroup_extended_types_{name}" for name in
             "int8 int16 int64 float16".split()]
ATOMICS = ["EXT_shader_atomic_int64", "EXT_shader_atomic_float", "EXT_shader_atomic_float2",
           "KHR_memory_scope_semantics"]
MATRICES = ["KHR_cooperative_matrix", "KHR_memory_scope_semantics", *SUBGROUPS]
TYPES = {"i1": "int8_t i8vec", "u1": "uint8_t u8vec", "i2": "int16_t i16vec",
         "u2": "uint16_t u16vec", "i4": "int ivec", "u4": "uint uvec", "i8": "int64_t i64vec",
         "u8": "uint64_t u64vec", "f2": "float16_t f16vec", "f4": "float vec", "f8": "double dvec"}


@functools.cache
def compiler_is_new():
    probe = "#version 460\n#extension GL_KHR_shader_subgroup_rotate : require\nvoid main() {}"
    command = [GLSLC, "-fshader-stage=comp", "--target-env=vulkan1.1", "-o", "-", "-"]
    return subprocess.run(command, input=probe.encode(), capture_output=True).returncode == 0


@dataclass
class Program:
    source: str
    items: list
    labels: list = ()  # of the rows of the last item
    tolerance: float = 0  # for floats: relative, and absolute near 0
    needs: tuple = ()  # features of the other device
    new_compiler: bool = False
    options: dict = field(default_factory=dict)  # for Harness.run()


def shader(declarations, body, extensions=(), size=f"local_size_x = {SIZE}"):
    lines = "".join(f"#extension GL_{name} : require\n" for name in [*EXTENSIONS, *extensions])
    return f"""#version 460
{lines}layout({size}) in;
{declarations}
void main() {{
const uint i = gl_LocalInvocationIndex;
const uint g = gl_WorkGroupID.x * {SIZE} + i;
{body}
}}
"""


def instruction(number, signature, more=""):
    """For an opcode that no GLSL gives."""
    return f"spirv_instruction({more}id = {number}) {signature};\n"


def integers(rng, dtype, shape):
    """Of all sizes, with the extremes and equal neighbours among them."""
    limits = np.iinfo(dtype)
    values = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values >>= (rng.integers(0, limits.bits, shape) * (rng.random(shape) < 0.5)).astype(dtype)
    edges = np.array([0, 1, limits.max, limits.min, limits.max - 1], dtype)
    return np.where(rng.random(shape) < 0.2, rng.choice(edges, shape), values)


def floats(rng, dtype, shape):
    """From 1/8 to 4 in size. Some are halves of whole numbers, and so equal others."""
    sizes = np.where(rng.random(shape) < 0.2, rng.integers(1, 8, shape) / 2,
                     rng.uniform(0.125, 4, shape))
    return (sizes * rng.choice([-1, 1], shape)).astype(dtype)


def table(rng, dtype, text, declarations="", *, extensions=(), inputs=None, guard="true", **more):
    """Each expression in `text` may use the pairs a, b and c, whose type is V, of T."""
    scalar, vector = TYPES[dtype].split()
    expressions = [each.strip() for each in text.split(";") if each.strip()]
    if inputs is None:
        inputs = (floats if dtype[0] == "f" else integers)(rng, dtype, (COUNT, 3, 2))
    source = shader(f"""
#define T {scalar}
#define V {vector}2
#define V3 {vector}3
#define BITS {np.dtype(dtype).itemsize * 8}
layout(binding = 0) readonly buffer In {{ V x[][3]; }};
layout(binding = 1) writeonly buffer Out {{ V y[]; }};
{declarations}""", f"V a = x[g][0], b = x[g][1], c = x[g][2];\nif ({guard}) {{\n" + "".join(
        f"y[{row * COUNT} + g] = V({each});\n" for row, each in enumerate(expressions)) + "}",
        extensions)
    return Program(source, [inputs, np.zeros((len(expressions), COUNT, 2), dtype)], expressions,
                   **more)


COMPARISONS = """lessThan(a, b); lessThanEqual(a, b); greaterThan(a, b); greaterThanEqual(a, b);
    equal(a, b); notEqual(a, b); mix(a, b, lessThan(b, c)); min(a, b); max(a, b);
    clamp(a, min(b, c), max(b, c));"""


def integer_arithmetic(rng, dtype):
    signed = dtype[0] == "i"
    text = COMPARISONS + """a + b; a - b; a * b; -a; ~a; a & b; a | b; a ^ b;
        a << (b & T(BITS - 1)); a >> (b & T(BITS - 1)); a / T(8); a / T(7);
        a / mix(b, V(3), lessThanEqual(b + T(1), V(1))); (a >> 1 & ~(T(1) << BITS - 1)) % T(16);
        (a & ~(T(1) << BITS - 1)) % (b & ~(T(1) << BITS - 1) | T(1));
        i8vec2(a); u16vec2(a); i64vec2(a) >> 20; u64vec2(a) >> 20; floatBitsToUint(vec2(a)) >> 12;
        doubleBitsToUint64(dvec2(a)) >> 40; float16BitsToUint16(f16vec2(a >> BITS - 8));"""
    return table(rng, dtype, text + ("abs(a); sign(a)" if signed else ""))


def bits(rng):
    declarations = """
        uvec2 carry(uint p, uint q) { uint r; uint s = uaddCarry(p, q, r); return uvec2(s, r); }
        uvec2 borrow(uint p, uint q) { uint r; uint s = usubBorrow(p, q, r); return uvec2(s, r); }
        uvec2 wide(uvec2 p, uvec2 q) { uvec2 h, l; umulExtended(p, q, h, l); return h + 3 * l; }
        ivec2 wide(ivec2 p, ivec2 q) { ivec2 h, l; imulExtended(p, q, h, l); return h + 3 * l; }
        #define FIELD int(c.x % 33), int(c.y % (33 - c.x % 33))
        #define P lessThan(a, b)
        #define Q lessThan(b, c)
        """ + "".join([instruction(138, "ivec2 remainder(ivec2 p, ivec2 q)"),
                       instruction(78, "uvec2 with_component(uvec2 v, uint p, uint at)"),
                       instruction(82, "uvec2 with_part(uint p, uvec2 v, spirv_literal int at)"),
                       instruction(166, "bool either(bool p, bool q)"),
                       instruction(167, "bool both(bool p, bool q)")])
    return table(rng, "u4", """bitCount(a); bitfieldReverse(a); findLSB(a); findMSB(a);
        findMSB(ivec2(a)); bitfieldExtract(a, FIELD); bitfieldExtract(ivec2(a), FIELD);
        bitfieldInsert(a, b, FIELD); carry(a.x, b.x); borrow(a.x, b.x); wide(a, b);
        wide(ivec2(a), ivec2(b)); remainder(ivec2(a >> 1), ivec2(b >> 1 | 1)); any(P); all(P);
        not(P); equal(P, Q); notEqual(P, Q); any(P) && a.x > b.y; any(P) || a.x > b.y;
        unpack8(a.x).yw; unpack16(a.x); pack32(u8vec4(a, b)); pack32(u16vec2(a));
        unpack32(pack64(a) * pack64(b)); unpack32(pack64(u16vec4(a, b)));
        unpackDouble2x32(packDouble2x32(a)).yx; a.yx; uvec4(a, b).wx; (a + b)[c.x & 1];
        with_component(a, b.x, c.x & 1); with_part(a.x, b, 1); either(P.x, Q.y);
        both(P.x, Q.y)""",
                 declarations)


def integer_dots(rng):
    needs = 'extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6016, 6018, 6019], '
    declarations, text = "", ""
    for number, name in enumerate(["s", "u", "su"], 4450):
        result = "uint" if name == "u" else "int"
        p, q = ("u" if name == "u" else "i"), ("i" if name == "s" else "u")
        vectors, packed = f"{p}8vec4 p, {q}8vec4 q", "uint p, uint q"
        declarations += "".join([
            instruction(number, f"{result} {name}dot({vectors})", needs),
            instruction(number, f"{result} {name}dot({packed}, spirv_literal int f)", needs),
            instruction(number + 3, f"{result} {name}sat({vectors}, {result} r)", needs),
            instruction(number + 3,
                        f"{result} {name}sat({packed}, {result} r, spirv_literal int f)",
                        needs)])
        arguments = f"{p}8vec4(a, b), {q}8vec4(b, c)"
        text += f"""{name}dot({arguments}); {name}dot(a.x, b.x, 0);
            {name}sat({arguments}, {result}(c.y)); {name}sat(a.x, b.x, {result}(c.y), 0);"""
    return table(rng, "u4", text, declarations, needs=["shaderIntegerDotProduct"])


def exact_floats(rng, dtype):
    declarations = """
        V whole(V p) { V w; modf(p, w); return w; }
        V fraction(V p) { V w; return modf(p, w); }
        V split(V p) { ivec2 e; V m = frexp(p, e); return m + V(e); }"""
    # lavapipe 26.2 rounds the double 3.5 to 3.
    declarations += f"\n#define TIES {'a + T(0.25)' if dtype == 'f8' else 'a'}"
    return table(rng, dtype, COMPARISONS + """a + b; a - b; a * b; a * b.x; -a; abs(a); sign(a);
        floor(a); ceil(a); trunc(a); roundEven(TIES); fract(a);
        step(a, b); whole(a); fraction(a); split(a); ldexp(a, ivec2(b)); ivec2(a * T(512));
        uvec2(abs(a) * T(512)); i8vec2(a * T(16)); u16vec2(abs(a) * T(256)); i64vec2(a * T(512));
        u64vec2(abs(a) * T(512)); dvec2(a); floatBitsToUint(vec2(a)) & 1023;
        round(floor(a * T(2)) / T(2) + T(0.25))""",
                 declarations)


def special_floats(rng):
    values = np.array([0, -0.0, 1, -1, 1e-3, 6e4, 7e4, 1e-7, 3e38, np.inf, -np.inf, np.nan], "f4")
    declarations = "".join(instruction(number, f"bvec2 test{number}(vec2 p, vec2 q)")
                           for number in range(180, 192))
    declarations += "".join(instruction(number, f"vec2 glsl{number}({arguments})",
                                        'set = "GLSL.std.450", ') for number, arguments in
                            [(79, "vec2 p, vec2 q"), (80, "vec2 p, vec2 q"),
                             (81, "vec2 p, vec2 q, vec2 r")])
    keeps_specials = 'spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], '\
                     'capabilities = [4466], 4461, 32);\n'
    return table(rng, "f4", "".join(f"test{number}(a, b);" for number in range(180, 192)) +
                 "isnan(a); isinf(a); glsl79(a, b); glsl80(a, b); glsl81(a, V(-1), V(1))",
                 keeps_specials + declarations, inputs=rng.choice(values, (COUNT, 3, 2)))


def rounded_floats(rng, dtype):
    text = """a / b; fma(a, b, c); sqrt(abs(a)); inversesqrt(abs(a)); mix(a, b, c / T(4));
        mod(floor(a * T(16)) + T(0.125), T(4.75));
        remainder(floor(a * T(16)) + T(0.125), V(2.75));
        smoothstep(V(-2), abs(a), b); dot(a, b); length(a); length(a.x); distance(a, b);
        normalize(a); cross(V3(a, c.x), V3(b, c.y)).xz; reflect(a, normalize(b));
        faceforward(a, abs(b) * sign(a.x), abs(c)); refract(normalize(a), normalize(b), T(0.5));
        """
    if dtype != "f8":
        text += """radians(a); degrees(a); sin(a); cos(a); tan(a / T(4)); asin(a / T(4.5));
            acos(a / T(4.5)); atan(a); atan(a, b); sinh(a); cosh(a); tanh(a); asinh(a);
            acosh(abs(a) + T(1.5)); atanh(a / T(4.5)); pow(abs(a), b / T(2)); exp(a); exp2(a);
            log(abs(a)); log2(abs(a))"""
    return table(rng, dtype, text, instruction(140, "V remainder(V p, V q)"),
                 tolerance={"f2": 3e-2, "f4": 1e-3, "f8": 1e-6}[dtype])


def matrices(rng):
    declarations = """
        #define M2 (mat2(a, b) + mat2(9))
        #define M23 mat2x3(a, b, c)
        #define M3 (mat3(a, b, c, a.yx, b.y) + mat3(15))
        #define M4 (mat4(a, b, c, a.yx, c, b.yx, a, c.yx) + mat4(20))
        """ + instruction(116, "vec2 quantize(vec2 p)")
    return table(rng, "f4", """M2 * c; c * M2; (M2 * 3)[1]; (M23 * a).yz; vec3(a, c.x) * M23;
        (M3 * M23)[1].xz; (transpose(M23) * M3)[2]; outerProduct(vec3(a, c.y), b)[1].yz;
        matrixCompMult(M2, M2)[0]; determinant(M2); determinant(M3); determinant(M4);
        inverse(M2)[1] * 9; inverse(M3)[2].xy * 15; inverse(M4)[1].zw * 20; quantize(a)""",
                 declarations, tolerance=1e-3)


def packing(rng):
    declarations = """
        #define BOTH(pair) vec4(pair / 3, a.yx / 5)
        #define WORD floatBitsToUint(b.x) * 2654435761u
        #define BYTES(word) dot(vec2(unpack8(word).xy), vec2(1, 0.5)), unpack8(word).z
        #define SHORTS(word) vec2(unpack16(word)) / 256"""
    # Sixteenths are never near a tie, which devices may round either way.
    inputs = (rng.integers(-63, 64, (COUNT, 3, 2)) / 16 + 1 / 64).astype("f4")
    return table(rng, "f4", """BYTES(packUnorm4x8(BOTH(a))); BYTES(packSnorm4x8(BOTH(b)));
        SHORTS(packUnorm2x16(a / 3)); SHORTS(packSnorm2x16(a / 3)); SHORTS(packHalf2x16(a));
        unpackUnorm4x8(WORD).yw; unpackSnorm4x8(WORD).xz; unpackUnorm2x16(WORD);
        unpackSnorm2x16(WORD); unpackHalf2x16(WORD & 0xBFFFBFFFu); f16vec2(a); f16vec2(dvec2(a))""",
                 declarations, inputs=inputs, tolerance=1e-4)


def subgroup_arithmetic(rng, dtype, clustered=False):
    is_float = dtype[0] == "f"
    names = ["Add", "Mul", "Min", "Max"] + ([] if is_float else ["And", "Or", "Xor"])
    forms = ["Clustered{}({}, 2)", "Clustered{}({}, 4)"] if clustered else [
        "{}({})", "Inclusive{}({})", "Exclusive{}({})"]
    # Sums of these, and products of their signs, are exact in any order.
    values = {"Mul": "sign(a.x)"} if is_float else {}
    text = "".join(f"subgroup{form.format(name, values.get(name, 'a.x'))};"
                   for name in names for form in forms)
    inputs = (rng.integers(-8, 8, (COUNT, 3, 2)) + 0.5).astype(dtype) if is_float else None
    return table(rng, dtype, text, extensions=SUBGROUPS, inputs=inputs, guard="b.x >= c.x",
                 needs=["clustered"] * clustered)


def ballots(rng):
    declarations = """
        #define FOLD(words) (words).xy + 3 * (words).zw
        #define P (a.x < b.x)
        #define WORDS uvec4(subgroupBroadcastFirst(a) | 2, subgroupBroadcastFirst(b))
        #define LOW(mask) subgroupBallotBitCount(mask), (mask).x & 15"""
    return table(rng, "u4", """subgroupElect(); subgroupAll(a.x > 0); subgroupAny(a.x == 0);
        subgroupAllEqual(a.x > 0); subgroupAllEqual(vec2(min(a, 1))); FOLD(subgroupBallot(P));
        subgroupBroadcastFirst(a); subgroupInverseBallot(WORDS); subgroupBallotBitCount(WORDS);
        subgroupBallotBitExtract(WORDS, c.y % gl_SubgroupSize); subgroupBallotFindLSB(WORDS);
        subgroupBallotInclusiveBitCount(WORDS); subgroupBallotExclusiveBitCount(WORDS);
        subgroupBallotFindMSB(subgroupBallot(true)); subgroupAnd(P); subgroupInclusiveOr(P);
        subgroupExclusiveXor(P); subgroupExclusiveAnd(P); LOW(gl_SubgroupEqMask);
        LOW(gl_SubgroupLtMask); LOW(gl_SubgroupLeMask); LOW(gl_SubgroupGtMask);
        LOW(gl_SubgroupGeMask); gl_SubgroupID, gl_NumSubgroups;
        gl_SubgroupInvocationID, gl_SubgroupSize""", declarations, extensions=SUBGROUPS,
                 guard="b.y >= c.x")


def shuffles(rng, dtype):
    return table(rng, dtype, """subgroupBroadcast(a, 3); subgroupShuffleXor(a, 3);
        subgroupShuffle(a, uint(b.x) % gl_SubgroupSize); subgroupQuadBroadcast(a, 2);
        mix(b, subgroupShuffleUp(a, 2), bvec2(gl_SubgroupInvocationID >= 2));
        mix(b, subgroupShuffleDown(a, 3), bvec2(gl_SubgroupInvocationID + 3 < gl_SubgroupSize));
        subgroupQuadSwapHorizontal(a); subgroupQuadSwapVertical(a); subgroupQuadSwapDiagonal(a)""",
                 extensions=SUBGROUPS)


def rotations(rng):
    return table(rng, "u4",
                 "subgroupRotate(a, 3 + gl_WorkGroupID.x); subgroupClusteredRotate(a, 1, 4)",
                 extensions=["KHR_shader_subgroup_rotate"], needs=["shaderSubgroupRotateClustered"],
                 new_compiler=True)


def structures(rng):
    """Layouts, pointers, constants, and the invocation's own numbers."""
    source = shader("""
        struct Inner { uint8_t byte; uvec3 triple; uint16_t shorts[3]; uint64_t wide; };
        struct Outer { Inner inner[2]; mat2x3 columns; bool flag; };
        layout(binding = 0, std140, row_major) readonly buffer Padded { uint head; Outer padded[];
        };
        layout(binding = 1, scalar) buffer Tight { Outer tight[]; };
        layout(binding = 2) readonly buffer Each { uint words[]; } each[2];
        layout(binding = 3) writeonly buffer Out { uint y[]; };
        layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Node { uint at[]; };
        layout(push_constant) uniform Push { uint pushed[4]; Node node; };
        layout(constant_id = 1) const int K = 3;
        layout(constant_id = 2) const bool ON = false;
        layout(constant_id = 3) const bool STAYS = true;
        layout(constant_id = 4) const float F = 1.5;
        const int LENGTH = ON && STAYS ? K * 2 - (K >> 1) : 1;
        const ivec3 SPECIAL = ivec3(K, LENGTH, 7).zxy + 1;
        const uvec2 TABLE[5] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}};
        shared Outer staged[64];
        uint counter = 5;
        void bump(inout uint value, out bool is_odd) { is_odd = value % 2 == 1; value += counter++;
        }
        """, """
        staged[i] = padded[g];
        barrier();
        Outer own = staged[63 - i];
        own.inner[i % 2].shorts[i % 3] = uint16_t(own.inner[1].wide >> 40);
        own.columns[i % 2][i % 3] = padded[g].columns[i % 2][(i + 1) % 3];
        bump(own.inner[0].triple[i % 3], own.flag);
        tight[g] = own;
        uint local[LENGTH];
        for (int k = 0; k < LENGTH; k++) local[k] = each[gl_WorkGroupID.x % 2].words[k + i];
        uvec3 ids = gl_LocalInvocationID + 8 * gl_GlobalInvocationID + gl_NumWorkGroups;
        uint results[] = {local[i % LENGTH], padded.length(), TABLE[i % 5][i % 2], pushed[i % 4],
                          node.at[g], Node(uint64_t(node) + 8).at[int(i) + 2], SPECIAL[i % 3],
                          uint(F * 2), counter, ids.x, ids.y, ids.z, gl_WorkGroupSize.x};
        for (int k = 0; k < results.length(); k++) y[k * 192 + g] = results[k];
        """, ["EXT_scalar_block_layout", "EXT_buffer_reference"],
        size="local_size_x_id = 0, local_size_y = 4, local_size_z = 2")
    # As floats, these bytes are never NaNs, whose bits a copy need not keep.
    padded = rng.integers(0, 127, 16 + COUNT * 256, "u1")
    words = [Bound(integers(rng, "u4", COUNT), binding=2, settings=["addressed"] * last)
             for last in (0, 1)]
    return Program(source,
                   [padded, np.zeros(COUNT * 96, "u1"), *words, np.zeros((13, COUNT), "u4")],
                   options={"push": [11, 22, 33, 44], "constants": {0: 8, 1: 5, 2: 1}})


def atomics(rng, dtype, needs=()):
    """Those on cells that invocations share give the same in any order."""
    scalar = TYPES[dtype].split()[0]
    is_float = dtype[0] == "f"
    names = ["Add", "Min", "Max"] + ([] if is_float else ["And", "Or", "Xor"])
    body = "".join(f"atomic{name}({array}[{k * 8} + i % 8], v);\n"
                   for k, name in enumerate(names) for array in ("y", "cells"))
    swap = "" if is_float else "own[g][2] = atomicCompSwap(own[g][0], v + T(i % 2), T(7));"
    source = shader(f"""
        #define T {scalar}
        #define RELAXED gl_ScopeDevice, 0, 0
        layout(binding = 0) readonly buffer In {{ T x[]; }};
        layout(binding = 1) buffer Own {{ T own[][4]; }};
        layout(binding = 2) buffer Out {{ T y[]; }};
        shared T cells[64];""", f"""
        T v = x[g];
        cells[i] = x[i];
        barrier();
        {body}
        barrier();
        y[64 + g] = cells[i];
        own[g][1] = atomicExchange(own[g][0], v);
        {swap}
        memoryBarrierBuffer();
        atomicStore(own[g][3], atomicLoad(own[g][0], RELAXED) + T(1), RELAXED);""", ATOMICS)

    def draw(shape):
        return rng.integers(1, 99, shape).astype(dtype) if is_float else integers(rng, dtype, shape)

    return Program(source, [draw(COUNT), draw((COUNT, 4)), draw(64 + COUNT)], needs=needs)


def counting_atomics(rng):
    declarations = "".join(instruction(number, f"uint {name}(spirv_by_reference uint p, int scope, "
                                               f"int semantics{more})") for number, name, more in
                           [(232, "up", ""), (233, "down", ""), (235, "take", ", uint value")])
    source = shader(declarations + """
        layout(binding = 0, r32ui) uniform uimage2D counts;
        layout(binding = 1) buffer Out { uint y[]; };""", """
        up(y[i % 8], 1, 0); down(y[8 + i % 8], 1, 0); take(y[16 + i % 8], 1, 0, g);
        imageAtomicAdd(counts, ivec2(i % 3, i % 2), g);""")
    return Program(source, [image(integers(rng, "u4", 6), 98, (3, 2, 1)), integers(rng, "u4", 24)])


# GLSL's name, VkFormat, and the type and number of what a texel is stored as.
FORMATS = """rgba32f 109 f4 4, rgba16f 97 f2 4, rgba32i 108 i4 4, rgba16i 96 i2 4, rgba8i 42 i1 4,
    rgba32ui 107 u4 4, rgba16ui 95 u2 4, rgba8ui 41 u1 4, rgba8 37 u1 4, r32f 100 f4 1,
    r32i 99 i4 1, r32ui 98 u4 1, rgba8_snorm 38 i1 4, rg32f 103 f4 2, rg16f 83 f2 2,
    r11f_g11f_b10f 122 u4 1, r16f 76 f2 1, rgba16 91 u2 4, rgb10_a2 64 u4 1, rg16 77 u2 2,
    rg8 16 u1 2, r16 70 u2 1, r8 9 u1 1, rgba16_snorm 92 i2 4, rg16_snorm 78 i2 2,
    rg8_snorm 17 i1 2, r16_snorm 71 i2 1, r8_snorm 10 i1 1, rg32i 102 i4 2, rg16i 82 i2 2,
    rg8i 21 i1 2, r16i 75 i2 1, r8i 14 i1 1, rgb10_a2ui 68 u4 1, rg32ui 101 u4 2,
    rg16ui 81 u2 2, rg8ui 20 u1 2, r16ui 74 u2 1, r8ui 13 u1 1"""
FORMATS = [each.split() for each in FORMATS.split(",")]


def formats(rng, rows):
    """Reads each texel, and writes it with two channels exchanged."""
    declarations, body, items = "", "", []
    for k, (name, number, dtype, count) in enumerate(rows):
        prefix = "u" if name.endswith("ui") else "i" if name.endswith("i") else ""
        declarations += f"layout(binding = {k}, {name}) uniform {prefix}image3D image{k};\n"
        body += f"""{prefix}vec4 texel{k} = imageLoad(image{k}, at);
            y[{k * COUNT} + g] = vec4(texel{k});
            imageStore(image{k}, at, texel{k}.{"xyzw" if count == "1" else "yxzw"});\n"""
        data = (floats if dtype[0] == "f" else integers)(rng, dtype, (COUNT, int(count)))
        if name.endswith("snorm"):
            data = np.maximum(data, -np.iinfo(dtype).max)  # the least is the same as the next
        elif name.startswith("r11f"):
            data = data & 0xBFCFF9FF | (1 << 6 | 1 << 17 | 1 << 27)
        items.append(image(data.astype(dtype), number, (16, 4, 3), view=2))
    source = shader(f"{declarations}layout(binding = {len(rows)}) buffer Out {{ vec4 y[]; }};",
                    "ivec3 at = ivec3(i % 16, i / 16, gl_WorkGroupID.x);\n" + body)
    return Program(source, [*items, np.zeros((len(rows), COUNT, 4), "f4")],
                   [row[0] for row in rows], tolerance=1e-6)


def sampling(rng, number):
    """Coordinates are clear of the edges of texels, and filters may have only 8 bits of weight."""
    mode = number % 4
    sampler = (number % 2, number // 2 % 2, mode, (mode + 1) % 4, (mode + 2) % 4, 2 * (number % 3))
    expressions = """textureLod(line, p.x, 0); textureLod(plane, p.xy, lod);
        textureLod(solid, p, 0);
        textureLod(layers, vec3(p.xy, i % 5), 0); textureLodOffset(plane, p.xy, 0, ivec2(-2, 1));
        textureProjLod(plane, vec3(p.xy * 2, 2), 0); textureGather(layers, vec3(p.xy, 1), 1);
        textureGrad(plane, p.xy, vec2(0.25, 0), vec2(0, 0.125)); texelFetch(plane, at.xy / 2, 1);
        texelFetchOffset(solid, at / 2, 0, ivec3(1, 0, 1)); texelFetch(layers, at, 0);
        imageLoad(texels, int(i));
        textureSize(plane, 1), textureQueryLevels(plane), imageSize(texels);
        textureSize(layers, 0), textureSize(line, 0); textureSize(solid, 0), 0""".split(";")
    source = shader("""
        layout(binding = 0) uniform sampler1D line;
        layout(binding = 1) uniform sampler2D plane;
        layout(binding = 2) uniform sampler3D solid;
        layout(binding = 3) uniform texture2DArray stack;
        layout(binding = 3) uniform sampler stack_sampler;
        layout(binding = 4, rgba32f) readonly uniform imageBuffer texels;
        layout(binding = 5) readonly buffer In { vec4 x[]; };
        layout(binding = 6) writeonly buffer Out { vec4 y[]; };
        #define layers sampler2DArray(stack, stack_sampler)""", """
        vec3 p = x[g].xyz;
        float lod = x[g].w;
        ivec3 at = ivec3(i % 8, i % 4, i % 3);
        """ + "".join(f"y[{k * COUNT} + g] = vec4({e});\n" for k, e in enumerate(expressions)))

    def texture(texels, extent, **more):
        return image(rng.random((texels, 4), "f4"), 109, extent, sampler=sampler,
                     **{"kind": SAMPLED, **more})

    places = (rng.integers(-24, 40, (COUNT, 4)) + rng.uniform(0.2, 0.8, (COUNT, 4))) / 16
    places[:, 3] = rng.choice([-1, 0, 0.25, 0.75, 1, 1.25, 2, 5], COUNT)
    items = [texture(8, (8, 1, 1), view=0), texture(32 + 8 + 2, (8, 4, 1), levels=3),
             texture(128, (8, 4, 4), view=2, swizzle=(5, 0, 2, 3) if mode == 0 else (0,) * 4),
             texture(96, (8, 4, 1), view=5, layers=3), texture(64, (64, 1, 1), kind=TEXELS),
             places.astype("f4"), np.zeros((len(expressions), COUNT, 4), "f4")]
    return Program(source, items, expressions, tolerance=2e-2)


def cooperative(rng, side, inner, outer, depth=None):
    depth = depth or side
    source = shader(f"""
        #define T {TYPES[inner].split()[0]}
        #define R {TYPES[outer].split()[0]}
        layout(binding = 0) readonly buffer In {{ T x[]; }};
        layout(binding = 1) buffer Out {{ R y[]; }};
        shared uvec4 staged[128];
        layout(binding = 0) readonly buffer Words {{ uvec4 words[]; }};""", f"""
        staged[i] = words[i];
        staged[i + 64] = words[i + 64];
        barrier();
        coopmat<T, gl_ScopeSubgroup, {side}, {depth}, gl_MatrixUseA> a;
        coopmat<T, gl_ScopeSubgroup, {depth}, {side}, gl_MatrixUseB> b;
        coopmat<R, gl_ScopeSubgroup, {side}, {side}, gl_MatrixUseAccumulator> c;
        uint own = (gl_WorkGroupID.x * gl_NumSubgroups + gl_SubgroupID) * {side * side};
        coopMatLoad(a, x, gl_SubgroupID * 32, 48, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(b, staged, 4, 3, gl_CooperativeMatrixLayoutColumnMajor);
        coopMatLoad(c, y, own, {side}, gl_CooperativeMatrixLayoutRowMajor);
        c = coopMatMulAdd(a, b, c) * R(2) + c;
        for (int k = 0; k < c.length(); k++) c[k] += R(1);
        subgroupBarrier();
        coopMatStore(c, y, own, {side}, gl_CooperativeMatrixLayoutColumnMajor);""", MATRICES)
    low = 0 if inner[0] == "u" else -4
    return Program(source, [rng.integers(low, 5, 4096).astype(inner),
                            rng.integers(low, 5, 48 * side * side).astype(outer)],
                   needs=["cooperativeMatrix"], new_compiler=True)


class Flow:
    """Random loops, branches and calls, some the same for all invocations and some not."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = 0
        self.functions = 0

    def value(self, names, depth=2):
        pick = self.random.choice
        if depth == 0 or self.random.random() < 0.25:
            return pick([*names, *names, f"{self.random.randrange(9)}u", "gl_WorkGroupID.x"])
        p, q = self.value(names, depth - 1), self.value(names, depth - 1)
        return pick([f"({p} {pick('+-*^|')} {q})", f"({p} + {q})", f"({p} >> 1)", f"x[{p} % 192]",
                     f"t[{p} % 4]", f"v[{p} % 3]", f"({p} / ({q} | 1))",
                     f"({self.test(names, depth - 1)} ? {p} : {q})"])

    def test(self, names, depth=1):
        return f"{self.value(names, depth)} % {self.random.randrange(2, 5)} == 0"

    def statement(self, names, depth, exits):
        pick, value = self.random.choice, self.value(names)
        kind = pick(["set", "set", "swap", "element", "exit", "call"] +
                    ["if", "for", "for", "do", "switch"] * (depth > 0))
        if kind == "swap":
            return "{ uint held = a; a = b; b = held + c; }"
        if kind == "element":
            return f"{pick(['t', 'v'])}[{self.value(names, 1)} % 3] += {value};"
        if kind == "exit":
            return f"if ({self.test(names)} && {self.test(names)}) {pick(exits)}"
        if kind == "call" and self.functions:
            return f"c += f{self.random.randrange(self.functions)}({pick('ab')}, {value});"
        if kind == "if":
            return (f"if ({self.test(names)}) {self.block(names, depth - 1, exits)} "
                    f"else {self.block(names, depth - 1, exits)}")
        if kind == "switch":
            cases = [f"{label}: {self.block(names, depth - 1, exits)} {pick(['break;', ''])}"
                     for label in ["case 0u", "case 2u", "default"]]
            return f"switch ({value} % 4) {{ {' '.join(cases)} }}"
        if kind in ("for", "do"):
            self.loops += 1
            k = f"k{self.loops}"
            bound = pick(["3", "2", f"{value} % 4", f"{names[-1]} % 3 + 1"])
            body = self.block([*names, k], depth - 1, [*exits, "break;", "continue;"])
            if kind == "for":
                return f"for (uint {k} = 0; {k} < min({bound}, 4); {k}++) {body}"
            return f"{{ uint {k} = 0; do {body} while (++{k} < min({bound}, 4)); }}"
        return f"{pick('abc')} {pick(['=', '+=', '^='])} {value};"

    def block(self, names, depth, exits):
        count = self.random.randrange(1, 4)
        return "{\n" + "\n".join(self.statement(names, depth, exits) for _ in range(count)) + "\n}"

    def function(self, depth):
        body = "".join(self.block(["a", "b", "c"], depth, ["return b ^ c;"]) for _ in range(2))
        self.functions += 1
        return f"""uint f{self.functions - 1}(inout uint a, uint b) {{
            uint c = 1, t[4] = {{a, b, 3, 4}};
            uvec3 v = uvec3(b, 2, a);
            {body}
            return a + 3 * b + 5 * c + t[0] + 7 * t[1] + t[2] + v.x + 9 * v.y + v.z;
        }}\n"""


def control_flow(rng):
    flow = Flow(int(rng.integers(1 << 32)))
    source = shader("layout(binding = 0) readonly buffer In { uint x[]; };\n"
                    "layout(binding = 1) writeonly buffer Out { uvec2 y[]; };\n" +
                    flow.function(1) + flow.function(3),
                    "uint a = x[g]; uint r = f1(a, i); y[g] = uvec2(a, r);")
    return Program(source, [integers(rng, "u4", COUNT), np.zeros((COUNT, 2), "u4")])


def all_programs(seed, thorough):
    """Unless `thorough`, it takes only some of the types and formats, but still every opcode."""
    matrix_side = 8 if os.environ.get("SPVGEN_DEVICE", "llvmpipe") == "llvmpipe" else 16
    rng = np.random.default_rng(seed)
    programs = {}

    def add(maker, *choices, quick=1):
        for number, choice in enumerate(choices or [()]):
            arguments = choice if isinstance(choice, tuple) else (choice,)
            if thorough or number < quick:
                programs[f"{maker.__name__}_{number}"] = maker(rng, *arguments)

    add(integer_arithmetic, "i1", "u8", "i4", "u4", "u1", "i2", "u2", "i8", quick=4)
    add(exact_floats, "f2", "f4", "f8", quick=2)
    add(rounded_floats, "f4", "f8", "f2", quick=2)
    add(subgroup_arithmetic, "i4", "f4", "u2", *"u4 i1 u1 i2 i8 u8 f2 f8".split(), quick=3)
    add(shuffles, "u8", "u4", "u1", "i2")
    add(atomics, "i4", "u4", ("f4", ["shaderSharedFloat32AtomicMinMax"]),
        *[(dtype, ["shaderSharedInt64Atomics"]) for dtype in ("i8", "u8")], quick=3)
    add(formats, *[FORMATS[start::5] for start in range(5)])
    add(sampling, *range(1, 13))
    add(cooperative, (matrix_side, "f2", "f4"), (matrix_side, "f2", "f2"),
        *[(matrix_side, f"{sign}1", f"{sign}4", 8 if matrix_side == 8 else 32) for sign in "iu"])
    add(control_flow, *[()] * 24, quick=3)
    for maker in (bits, integer_dots, special_floats, matrices, packing, ballots, rotations,
                  structures, counting_atomics):
        add(maker)
    for dtype in ["i4", "f4", "u8"][:3 if thorough else 1]:
        programs[f"clusters_{dtype}"] = subgroup_arithmetic(rng, dtype, clustered=True)
    return programs
