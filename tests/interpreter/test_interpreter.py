"""What no comparison with a device shows: limits, refusals, threads, printing and rare opcodes."""

import re
import shlex

import numpy as np
import pytest
from harness import ENDLESS, INVALID, OK, SAMPLED, TEXELS, TOO_LARGE, UNSUPPORTED, Bound, image
from programs import MATRICES, OPCODES, SUBGROUPS, compiler_is_new, shader

WORDS = "layout(binding = 0) buffer Y { uint y[]; };\n"
PICTURES = """layout(binding = 0, rgba16f) uniform image2D target;
    layout(binding = 1) uniform sampler2D source;
    #define AT ivec2(i % 8, i / 8)"""
MATRIX = """layout(binding = 0) buffer Y { float y[]; };
    shared float tile[256];
    #define MATRIX(use) coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##use>"""
BUSY = "uint sum = g; for (uint k = 0; k < y.length() / 256; k++) sum = sum * 3 + k;"

SOURCES = {
    "endless": shader(WORDS, "while (y[0] == 0 || gl_WorkGroupID.x < 2) {\nif (gl_WorkGroupID.x "
                             "< 2) return;\n}"),
    "endless_constant": shader(WORDS, "for (uint k = 0; k != 1; k += 2) y[i] += 1;"),
    "endless_outer": shader(WORDS, "while (y[0] == 0) {\nfor (uint k = 0; k < i; k++) y[i]++;\n}"),
    "endless_bare": shader(WORDS, "while (true) { y[i] += 1; }"),
    "plain": shader(WORDS, "y[g] = g;"),
    "sized": shader(WORDS + "layout(constant_id = 1) const uint N = 1; shared uint s[N];\n"
                    "layout(constant_id = 2) const uint M = 1;",
                    "uint a[M]; a[y[0]] = 1; s[i] = a[0]; y[i] = s[i];",
                    size="local_size_x_id = 0"),
    "cube": shader(WORDS + "layout(binding = 1) uniform samplerCube sky;",
                   "y[0] = uint(textureLod(sky, vec3(i), 0).x);"),
    "clock": shader(WORDS, "y[0] = clock2x32ARB().x;", ["ARB_shader_clock"]),
    "doubling": shader(WORDS + "void f0() { y[0]++; }\n" + "".join(
        f"void f{n + 1}() {{ f{n}(); f{n}(); }}\n" for n in range(40)), "f40();"),
    "printing": shader(WORDS, r'''if (i < 2) debugPrintfEXT("%u: %d %x %.2f %5.1v2f %lu 100%%",
        g, -int(i), 255, 0.125 + i, vec2(i, 2), 1ul << 40);''', ["EXT_debug_printf"]),
    "covered": shader(WORDS, "if (y[0] == 0)\ny[1 + i] = 1;\nelse\ny[1 + i] = 2;"),
    "scattered_faults": shader(WORDS, BUSY + """
        uint unset;
        if (gl_WorkGroupID.x % 50 != 49) unset = 1;
        y[g] = sum + unset;
        if (gl_WorkGroupID.x >= 130) y[g + (1 << 20)] = 1;"""),
    "late_race": shader(WORDS, BUSY + "y[g] += sum; if (gl_WorkGroupID.x == 150) y[g - 640] += 1;"),
    "float_atomics": shader("layout(binding = 0) buffer Y { float y[]; };",
                            BUSY + "atomicAdd(y[0], 1.0 / (sum % 1000 + 1));",
                            ["EXT_shader_atomic_float"]),
    "aliased": shader(WORDS + "layout(binding = 1) readonly buffer X { uint x[]; };",
                      "y[i] = x[63 - i] + 1;"),
    "lanes": shader(WORDS, """uvec4 odd = subgroupBallot(i % 2 == 1);
        uint results[] = {subgroupInclusiveAdd(i), subgroupBallotExclusiveBitCount(odd),
            subgroupBallotFindMSB(odd), subgroupBallotBitCount(gl_SubgroupGtMask), gl_SubgroupID,
            subgroupShuffle(i, gl_SubgroupInvocationID / 2), gl_NumSubgroups,
            uint(subgroupInverseBallot(odd))};
        for (int k = 0; k < 8; k++) y[k * 202 + i] = results[k];""", SUBGROUPS,
                    "local_size_x = 202"),
    "image_copy": shader(PICTURES, "imageStore(target, AT, texelFetch(source, AT, 0) * 2);"),
    "image_outside": shader(PICTURES, "imageStore(target, AT, texelFetch(source, AT + 1, 0));"),
    "image_outside_unused": shader(PICTURES,
                                   "imageStore(target, AT + 1, texelFetch(source, AT + 1, 0));"),
    "image_race": shader(PICTURES, "imageStore(target, AT / 2, vec4(i));"),
    "image_overflow": shader(PICTURES, "imageStore(target, AT, vec4(i * 2000));"),
    "texels_outside": shader("layout(binding = 0, r32ui) uniform uimageBuffer texels;",
                             "imageStore(texels, int(i) + 1, uvec4(1));"),
}
NEW_SOURCES = {
    "matrix_unwritten": shader(MATRIX, """for (uint k = i; k < 255; k += 64) tile[k] = 1;
        barrier();
        MATRIX(A) a;
        coopMatLoad(a, tile, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
        coopMatStore(coopMatMulAdd(a, MATRIX(B)(2), MATRIX(Accumulator)(1)), y, gl_SubgroupID * 256,
                     16, gl_CooperativeMatrixLayoutRowMajor);""", MATRICES),
    "matrix_past_buffer": shader(MATRIX, """coopMatStore(MATRIX(Accumulator)(1), y,
        gl_SubgroupID * 257, 16, gl_CooperativeMatrixLayoutRowMajor);""", MATRICES),
}


@pytest.fixture(scope="module")
def modules(compile_all):
    return compile_all({**SOURCES, **(NEW_SOURCES if compiler_is_new() else {})}, "-g")


def zeros(count=64):
    return np.zeros(count, "u4")


def line_of(name, text):
    return next(n for n, line in enumerate(SOURCES[name].splitlines(), 1) if text in line)


def kinds(result):
    assert result.status == OK, result.error
    return [finding.kind for finding in result.findings]


@pytest.mark.parametrize("threads", [1, 4])
def test_an_endless_loop_is_named(harness, modules, threads):
    result = harness.run(modules["endless"], [zeros()], "steps", 1 << 22, 0, "threads", threads,
                         groups=(9, 1, 1))
    assert result.status == ENDLESS and "workgroup (2, 0, 0)" in result.error
    assert 0 <= result.error_line - line_of("endless", "while") <= 2
    for name, text in [("endless_constant", "for"), ("endless_outer", "while"),
                       ("endless_bare", "while")]:
        result = harness.run(modules[name], [zeros()], "steps", 1 << 24, 0)
        assert (result.status, result.error_line) == (ENDLESS, line_of(name, text))


@pytest.mark.parametrize("groups, steps",
                         [((65535,) * 3, 0), ((2**32 - 1,) * 3, 0), ((900, 1, 1), 10**5)])
def test_a_huge_dispatch_is_refused_before_it_starts(harness, modules, groups, steps):
    result = harness.run(modules["plain"], [zeros()], "steps", 0, steps, groups=groups)
    assert result.status == TOO_LARGE and "too large to simulate" in result.error
    assert not result.arrays[0].any()


def test_a_dispatch_that_proves_too_long_is_stopped(harness, modules):
    result = harness.run(modules["late_race"], [zeros(12800)], "steps", 0, 10**6,
                         groups=(100, 1, 1))
    assert result.status == TOO_LARGE and result.arrays[0].any()


@pytest.mark.parametrize("name, options, status, message", [
    ("sized", {"constants": {0: 1025}}, TOO_LARGE, "from 1 to 1024 invocations"),
    ("sized", {"constants": {0: 0}}, INVALID, "from 1 to 1024 invocations"),
    ("sized", {"constants": {1: 1 << 30}}, TOO_LARGE, "bytes of shared memory"),
    ("sized", {"constants": {2: 1 << 30}}, TOO_LARGE, "a variable has over 65536 components"),
    ("doubling", {}, TOO_LARGE, "once its calls are inlined"),
    ("plain", {"subgroup": 24}, UNSUPPORTED, "subgroup size 24"),
    ("plain", {"subgroup": 256}, UNSUPPORTED, "subgroup size 256"),
    ("cube", {}, UNSUPPORTED, "lacks cube images"),
    ("clock", {}, UNSUPPORTED, "lacks the capability ShaderClockKHR"),
])
def test_refusals(harness, modules, name, options, status, message):
    result = harness.run(modules[name], [zeros()], **options)
    assert result.status == status and message in result.error


def test_every_truncation_is_refused(harness, modules, tmp_path):
    words = np.fromfile(modules["covered"], "u4")
    for count in range(len(words) - 1):  # nothing needs the last, OpFunctionEnd
        words[:count].tofile(tmp_path / "cut.spv")
        assert harness.run(tmp_path / "cut.spv").status == INVALID, count


@pytest.mark.parametrize("name, expected", [
    ("scattered_faults", [("uninitialised", 49), ("out-of-bounds", 130)]),
    ("late_race", [("race", 150)]),
    ("float_atomics", []),
])
def test_threads_change_nothing(harness, modules, name, expected):
    first, *others = [harness.run(modules[name], [np.arange(12800, dtype="u4")], "threads", threads,
                                  groups=(200, 1, 1)) for threads in (1, 2, 7)]
    assert [(each.kind, each.at.workgroup[0]) for each in first.findings] == expected
    for other in others:
        assert other.findings == first.findings and (other.arrays[0] == first.arrays[0]).all()


def test_bindings_that_share_memory_can_race(harness, modules):
    assert kinds(harness.run(modules["aliased"], [zeros(), zeros()])) == []
    assert kinds(harness.run(modules["aliased"],
                             [zeros(), Bound(zeros(), aliases=True)])) == ["race"]


@pytest.mark.parametrize("size", [4, 8, 16, 32, 64, 128])
def test_subgroups_of_every_size_with_the_last_partly_filled(harness, modules, size):
    result = harness.run(modules["lanes"], [zeros((8, 202))], subgroup=size)
    assert kinds(result) == []
    for i in range(202):
        lane, first = i % size, i - i % size
        assert result.arrays[0][:, i].tolist() == [
            sum(range(first, i + 1)), lane // 2, min(size, 202 - first) - 1, size - 1 - lane,
            i // size, first + lane // 2, -(-202 // size), i % 2]


def test_printing(harness, modules):
    assert harness.run(modules["printing"], [zeros()], groups=(2, 1, 1)).printed == "".join(
        "%u: %d %x %.2f %5.1f, %5.1f %u 100%%\n" % (g, -i, 255, 0.125 + i, i, 2, 1 << 40)
        for g, i in [(0, 0), (1, 1), (64, 0), (65, 1)])


def test_coverage(harness, modules):
    lines = harness.run(modules["covered"], [zeros(65)]).lines_run
    assert line_of("covered", "= 1;") in lines and line_of("covered", "= 2;") not in lines


@pytest.mark.parametrize("name, source, settings, expected", [
    ("image_copy", (), (), []),
    ("image_copy", ["unwritten"], (), ["uninitialised"]),
    ("image_outside", (), (), ["out-of-bounds"]),
    ("image_outside", (), ["robust"], []),
    ("image_outside_unused", (), (), []),
    ("image_race", (), (), ["race"]),
    ("image_overflow", (), (), ["overflow"]),
])
def test_images_are_checked(harness, modules, name, source, settings, expected):
    texels = np.ones((64, 4), "f2")
    items = [image(texels, 97, (8, 8, 1)),
             image(texels, 97, (8, 8, 1), kind=SAMPLED, settings=source)]
    assert kinds(harness.run(modules[name], items, *settings)) == expected


def test_a_texel_buffer_has_bounds(harness, modules):
    [finding] = harness.run(modules["texels_outside"],
                            [image(zeros(), 98, (64, 1, 1), kind=TEXELS)]).findings
    assert (finding.kind, finding.variable, finding.index) == ("out-of-bounds", "texels", 64)


def test_cooperative_matrices_are_checked(harness, modules):
    if not compiler_is_new():
        pytest.skip("the compiler is too old for this shader's extension")
    result = harness.run(modules["matrix_unwritten"], [np.zeros(512, "f4")])
    assert kinds(result) == ["uninitialised"] and (result.arrays[0][:240] == 33).all()
    assert result.findings[0].at.local[0] >= 16  # the lanes that hold the last row
    assert kinds(harness.run(modules["matrix_past_buffer"],
                             [np.zeros(512, "f4")])) == ["out-of-bounds"]


def assemble(path, declarations, body):
    """Operands are in the order of their words. %y0 to %y3 point into a buffer of words."""
    text = f"""Capability 1; MemoryModel 0 1; EntryPoint 5 %main main
        ExecutionModeId %main 38 %1 %1 %1
        Decorate %words 6 4; MemberDecorate %block 0 35 0; Decorate %y 33 0; Decorate %far 6 8
        TypeVoid %void; TypeFunction %f %void; TypeInt %uint 32 0; TypeInt %ulong 64 0
        TypeFloat %float 32; TypeBool %bool; TypeVector %pair %uint 2; TypeRuntimeArray %words %uint
        TypeStruct %block %words; TypePointer %pb 12 %block; TypePointer %pw 12 %uint
        TypePointer %far 5349 %uint; Variable %pb %y 12
        {";".join(f"Constant %uint %{n} {n}" for n in range(5))}
        {declarations}
        Function %void %main 0 %f; Label %entry
        {";".join(f"InBoundsAccessChain %pw %y{n} %y %0 %{n}" for n in range(4))}
        {body}
        Return; FunctionEnd"""
    ids, words = {}, []
    for name, *operands in filter(None, map(shlex.split, re.split("[;\n]", text))):
        made = []
        for each in operands:
            if each[0] == "%":
                made.append(ids.setdefault(each, len(ids) + 1))
            elif each[0].isdigit():
                made.append(int(each, 0))
            else:
                made += np.frombuffer(each.encode().ljust(len(each) // 4 * 4 + 4, b"\0"),
                                      "u4").tolist()
        words += [(len(made) + 1) << 16 | OPCODES[name], *made]
    np.array([0x07230203, 0x10600, 0, len(ids) + 1, 0, *words], "u4").tofile(path)
    return path


def bits_of(value):
    return int(np.float32(value).view("u4"))


def small(kind, body):
    return f"TypeFloat %small {kind}; Constant %float %large {bits_of(1000)}", body


BFLOAT16, E4M3, E5M2, E2M1 = "16 0", "8 4214", "8 4215", "4 4225"
THROUGH = "FConvert %small %s %{}; FConvert %float %back %s; Bitcast %uint %r %back; Store %y0 %r"
FROM_BITS = "Load %uint %v %y1; BitcastExtractEXT %small %s %v %4; FConvert %float %back %s;" \
            "Bitcast %uint %r %back; Store %y0 %r"


@pytest.mark.parametrize("declarations, body, expected", [
    ("", "Nop; NoLine; CopyObject %pw %p %y1; CopyMemory %y0 %p", 0x3F91),
    ("ConstantTrue %bool %yes", "AssumeTrueKHR %yes; ExpectKHR %uint %r %3 %4; Store %y0 %r", 3),
    ("ConstantNull %pair %c", "CompositeExtract %uint %r %c 1; Store %y0 %r", 0),
    ("ConstantCompositeReplicateEXT %pair %c %3", "CompositeExtract %uint %r %c 1; Store %y0 %r",
     3),
    ("SpecConstantCompositeReplicateEXT %pair %c %2",
     "CompositeExtract %uint %r %c 1; Store %y0 %r", 2),
    ("", "CompositeConstructReplicateEXT %pair %c %4; CompositeExtract %uint %r %c 1; Store %y0 %r",
     4),
    ("Undef %pair %u",
     "CompositeInsert %pair %c %2 %u 1; CompositeExtract %uint %r %c 1; Store %y0 %r", 2),
    ("ExtInstImport %set NonSemantic.Other", "ExtInstWithForwardRefsKHR %void %e %set 1 %later;"
     "Store %y0 %1; Unreachable; Label %later", 1),
    ("Constant %ulong %address 0 256",
     "ConvertUToPtr %far %p %address; PtrAccessChain %far %q %p %1;"
     "Load %uint %r %q; Store %y0 %r", 77),
    (f"Constant %float %a {bits_of(4097)}; Constant %float %c {bits_of(-2**24)}",
     "FmaKHR %float %s %a %a %c; Bitcast %uint %r %s; Store %y0 %r", bits_of(4097**2 - 2**24)),
    # 1000 lies between 896 and 1024 with two bits of fraction, and is exact with seven.
    (*small(E5M2, THROUGH.format("large")), bits_of(1024)),
    (*small(BFLOAT16, THROUGH.format("large")), bits_of(1000)),
    (*small(E4M3, THROUGH.format("large")), 0x7FC00000),
    ("Decorate %s 4216;" + small(E4M3, "")[0], THROUGH.format("large"), bits_of(448)),
    (*small(E2M1, THROUGH.format("large")), bits_of(6)),
    (*small(E2M1, FROM_BITS), bits_of(-0.5)),  # 1 00 1
    (*small(E4M3, FROM_BITS), bits_of(-288)),  # 1 1111 001
    (*small(E5M2, FROM_BITS), bits_of(-40960)),  # 1 11110 01
])
def test_rare_instructions(harness, tmp_path, declarations, body, expected):
    result = harness.run(assemble(tmp_path / "m.spv", declarations, body),
                         [np.array([9, 0x3F91, 77, 0], "u4")])
    assert kinds(result) == [] and result.arrays[0][0] == expected


def test_an_undefined_value_is_uninitialised(harness, tmp_path):
    module = assemble(tmp_path / "m.spv", "Undef %uint %u", "IAdd %uint %r %u %1; Store %y0 %r")
    assert kinds(harness.run(module, [zeros()])) == ["uninitialised"]


@pytest.mark.parametrize("body, message", [
    ("Store %y0 %nothing", "a value is not defined"),
    ("FunctionCall %void %r %main", "recursive"),
    ("Branch %y0; Label %next", "block is missing"),
    ("CompositeExtract %uint %r %1 7", "past the end"),
    ("Load %uint %r %1", "not a pointer"),
])
def test_damage_is_explained(harness, tmp_path, body, message):
    result = harness.run(assemble(tmp_path / "m.spv", "", body))
    assert result.status == INVALID and message in result.error
