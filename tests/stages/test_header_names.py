"""The structs and constants of NAME.h. Offsets follow the std140, std430 and scalar rules."""

import re

import pytest
from built import WARNINGS, build, check_in_c, execute, glsl
from support import spvgen, write_tree

COMPILERS = ["gcc -std=c99", "clang++ -xc++ -std=c++11"]
BLOCKS = glsl(
    """
    struct Cone { float angle; };
    struct Light { float power; vec3 tint; Cone cone; };
    struct Body { vec3 at; double mass; uint flags; };
    struct Tight { double wide; float narrow; };
    layout(set = 2, binding = 5) uniform Scene {
      bool on; mat3 basis; Light sun; Light lamps[2][3]; float weights[2]; Cone last;
    } scene;
    layout(binding = 1) buffer Bodies { uint count; Body bodies[]; };
    layout(binding = 2) buffer Floats { float floats[]; };
    layout(binding = 2) buffer Quads { vec4 quads[]; };
    layout(binding = 3, scalar) buffer Packed { vec3 points[2]; Tight tight; float after; };
    layout(binding = 4) buffer Cones { Cone cones[]; };
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; ivec2 value; };
    layout(push_constant) uniform Push { Node list; };
    layout(constant_id = 9) const int ROWS = 1;
    layout(local_size_x_id = 4) in;
    void main() { floats[ROWS] = list.next.value.x; }""",
    "EXT_scalar_block_layout",
    "EXT_buffer_reference",
)


def struct(name, shader="k_comp"):
    return f"SPVGEN_STRUCT(shaders, {shader}, {name})"


def offsets(name, size, **members):
    conditions = [f"offsetof({struct(name)}, {key}) == {at}" for key, at in members.items()]
    return [*conditions, f"sizeof({struct(name)}) == {size}"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_blocks_and_their_structs(tmp_path, compiler):
    build(tmp_path, {"k.comp": BLOCKS}, "--target-env", "vulkan1.2")
    scene = {"basis[1][0]": 32, "sun.tint": 80, "lamps[1][2].cone.angle": 384, "weights[1]": 416}
    conditions = [
        *offsets("Scene", 436, on=0, sun=64, last=432, **scene),
        *offsets("Light", 48, tint=16, cone=32),
        *offsets("Bodies", 16, count=0),
        *offsets("Body", 32, mass=16, flags=24),
        *offsets("Node", 16, value=8),
        f"offsetof({struct('Packed')}, points[1][2]) == 20",
        f"offsetof({struct('Packed')}, tight) == 24",
        "sizeof(shaders_struct_Light) == 48",
        "SPVGEN_ARRAY_OFFSET(shaders, k_comp, Bodies) == 16",
        "SPVGEN_SET(shaders, k_comp, scene) == 2 && SPVGEN_BINDING(shaders, k_comp, scene) == 5",
        "SPVGEN_BINDING(shaders, k_comp, floats) + SPVGEN_BINDING(shaders, k_comp, quads) == 4",
        "SPVGEN_SPEC_ID(shaders, k_comp, ROWS) == 9",
        "SPVGEN_SPEC_ID(shaders, k_comp, local_size_x) == 4",
    ]
    check_in_c(tmp_path, conditions, compiler=compiler)


def compile_error(work, text):
    (work / "use.c").write_text(f'#include "shaders.h"\n{text}\n')
    return execute("gcc", "-fsyntax-only", f"-I{work / 'out'}", work / "use.c", succeeds=False)


def test_a_struct_with_two_layouts_goes_by_its_members(tmp_path):
    body = """struct Pair { float x[2]; };
        layout(binding = 0) uniform U { Pair padded; };
        layout(binding = 1) buffer S { Pair dense[]; };
        void main() { dense[0].x[1] = padded.x[1]; }"""
    build(tmp_path, {"k.comp": glsl(body)})
    check_in_c(tmp_path, [*offsets("U_padded", 32), *offsets("S_dense", 8)])
    assert "struct_Pair" in compile_error(tmp_path, f"{struct('Pair')} pair;")
    assert "struct_Pair" in compile_error(tmp_path, "shaders_struct_Pair pair;")


def test_shaders_share_a_type_only_where_they_agree(tmp_path):
    block = "layout(binding = 0) uniform View {{ {} }}; void main() {{}}".format
    files = {"a.vert": block("vec4 x;"), "a.frag": block("vec4 x;"), "b.frag": block("mat4 x;")}
    build(tmp_path, {name: glsl(text) for name, text in files.items()})
    same = f"({struct('View', 'a_vert')} *)0 == ({struct('View', 'a_frag')} *)0"
    check_in_c(tmp_path, [same, f"sizeof({struct('View', 'b_frag')}) == 64"])
    assert "struct_View" in compile_error(tmp_path, "shaders_struct_View view;")
    assert "nope" in compile_error(tmp_path, "int n = SPVGEN_BINDING(shaders, a_vert, nope);")


def test_a_compiler_that_lays_a_struct_out_otherwise_is_caught(tmp_path):
    build(tmp_path, {"k.comp": glsl("layout(binding = 0) uniform U { int a, b; }; void main() {}")})
    header = tmp_path / "out" / "shaders.h"
    header.write_text(header.read_text().replace("int32_t b;", "int64_t b;"))
    said = compile_error(tmp_path, "")
    assert "has_b_at_4" in said and "has_size_8" in said


NAMES = "SIZE_MAX INT8_MIN I near far min errno NULL defined _Bool new linux assert mine".split()
NAMES += ["padding1", "SPVGEN_CHECK_OFFSET", "uint32_t", "type", "offsetof"]
NAMES += ["__mine", "SPVGEN_N", "__inline", "__func__"]
MACROS = """#include <assert.h>
#include <errno.h>
#ifndef __cplusplus
#include <complex.h>
#else
#define I 1.0
#endif
#define near
#define far
#define min(a, b) a
#define mine 42"""


@pytest.mark.parametrize("compiler", COMPILERS)
def test_no_members_name_breaks_the_header(tmp_path, compiler):
    members = "".join(f"float {name};" for name in NAMES)
    body = f"""struct near {{ {members} }};
        layout(push_constant) uniform P {{ {members} }} p;
        layout(binding = 3) uniform I {{ near far; }} SIZE_MAX;
        void main() {{}}"""
    build(tmp_path, {"k.comp": glsl(body)})
    push = "offsetof(shaders_push_k_comp, {}) == {}".format
    always = [push("SIZE_MAX_", 0), push("min", 20), push("new_", 40), "SIZE_MAX > 0"]
    always += ["SPVGEN_BINDING(shaders, k_comp, SIZE_MAX) == 3"]
    kept_or_prefixed = ["__mine", "SPVGEN_N", "m__inline", "m__func__"]
    always += [push(name, 76 + 4 * index) for index, name in enumerate(kept_or_prefixed)]
    with_macros = [push("I_", 8), push("near_", 12), "mine == 42", f"sizeof({struct('near')}) > 0"]
    check_in_c(tmp_path, always + with_macros, before=MACROS, compiler=compiler)
    check_in_c(tmp_path, [*always, push("I", 8), push("near", 12)], compiler=compiler)


def test_variants_add_macros_but_no_declarations(tmp_path):
    """Many typedefs of one type take GCC quadratic time."""
    template = glsl("layout(push_constant) uniform P { int n; }; void main() {}")
    variants = """t:
      parameter_names_with_default_values: {V: 1}
      generate_variant_forall: {V: [RANGE: [1, %d]]}
      shader_variants: [NAME: t]"""
    counts = []
    for count in (2, 200):
        source = write_tree(tmp_path / "in", {"t.glsl": template, "t.yaml": variants % count})
        spvgen("build", source, "-o", tmp_path / "out")
        text = execute("gcc", "-E", "-xc", *WARNINGS[:2], tmp_path / "out" / "shaders.h")
        counts.append(len(re.findall(r"\btypedef\b", text)))
    assert counts[0] == counts[1]
    check_in_c(tmp_path, ["(shaders_push_t_1 *)0 == (shaders_push_t_200 *)0"])


WIDE = ["EXT_scalar_block_layout", "EXT_shader_explicit_arithmetic_types"]
MESH = "struct Mesh { uint64_t address; uint count; };"


@pytest.mark.parametrize(
    "members, size",
    [
        ("uint64_t source; uint count; uint items[];", 12),
        ("uint count; uint16_t kind; uint8_t items[];", 6),
        ("Mesh mesh; uint items[];", 12),
    ],
)
def test_a_block_ends_where_its_open_array_starts(tmp_path, members, size):
    block = f"{MESH} layout(binding = 0, scalar) buffer Queue {{ {members} }}; void main() {{}}"
    build(tmp_path, {"k.comp": glsl(block, *WIDE)})
    start = "SPVGEN_ARRAY_OFFSET(shaders, k_comp, Queue)"
    check_in_c(tmp_path, [f"sizeof({struct('Queue')}) == {size}", f"{start} == {size}"])


def test_no_member_reaches_into_the_next(tmp_path):
    body = f"""{MESH}
        layout(binding = 0, scalar) buffer One {{ Mesh mesh; uint after; }} one;
        layout(binding = 1, scalar) buffer Many {{ Mesh meshes[4]; uint after; }} many;
        layout(push_constant) uniform Push {{ uint64_t address; uint count; }};
        void main() {{}}"""
    build(tmp_path, {"k.comp": glsl(body, *WIDE)})
    one, many = f"(({struct('One')} *)0)", f"(({struct('Many')} *)0)"
    conditions = [f"sizeof {one}->mesh == 12", f"sizeof {one}->mesh.count == 4"]
    conditions += [f"sizeof {many}->meshes == offsetof({struct('Many')}, after)"]
    conditions += [f"sizeof({struct('Mesh')}) == 16", "sizeof(shaders_push_k_comp) == 12"]
    check_in_c(tmp_path, conditions)


def test_each_holder_names_a_struct_with_two_layouts(tmp_path):
    body = """struct Pair { float x[2]; }; struct Outer { Pair pair; };
        layout(binding = 0) uniform U { Outer padded; };
        layout(binding = 1) buffer A { Outer items[]; } a;
        layout(binding = 2) buffer B { Outer items[]; } b;
        void main() {}"""
    build(tmp_path, {"k.comp": glsl(body)})
    names = ["A_items", "B_items", "A_items_pair", "B_items_pair"]
    check_in_c(tmp_path, [f"sizeof({struct(name)}) == 8" for name in names])


POINTEE = """
    OpCapability Shader
    OpCapability PhysicalStorageBufferAddresses
    OpMemoryModel PhysicalStorageBuffer64 GLSL450
    OpEntryPoint GLCompute %main "main" %push
    OpExecutionMode %main LocalSize 1 1 1
    OpName %Ray "Ray"
    OpMemberName %Ray 1 "to"
    OpDecorate %Push Block
    OpMemberDecorate %Push 0 Offset 0
    OpMemberDecorate %Ray 0 Offset 0
    OpMemberDecorate %Ray 1 Offset 12
    OpDecorate %rays ArrayStride 28
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %float = OpTypeFloat 32
    %vec3 = OpTypeVector %float 3
    %Ray = OpTypeStruct %vec3 %vec3
    %rays = OpTypePointer PhysicalStorageBuffer %Ray
    %Push = OpTypeStruct %rays
    %pointer = OpTypePointer PushConstant %Push
    %push = OpVariable %pointer PushConstant
    %main = OpFunction %void None %function
    %start = OpLabel
    OpReturn
    OpFunctionEnd
"""


def test_a_plain_struct_behind_a_pointer_has_a_type_and_needs(tmp_path):
    """As Slang writes it: no Block, and the stride is the pointer's."""
    source = write_tree(tmp_path, {"k.spvasm": POINTEE}) / "k.spvasm"
    execute("spirv-as", "--target-env", "vulkan1.2", source, "-o", tmp_path / "k.spv")
    build(tmp_path, {"k.spv": (tmp_path / "k.spv").read_bytes()})
    ray = struct("Ray", "k")
    check_in_c(tmp_path, [f"sizeof({ray}) == 28", f"offsetof({ray}, to) == 12"])
    assert "scalarBlockLayout" in (tmp_path / "out/shaders.json").read_text()
