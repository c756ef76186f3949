"""Descriptors, their aliases, and the sizes and types that are easily got wrong."""

import pytest
from built import build, check_in_c, describe, glsl
from support import spvgen, write_tree

OUT = "layout(set = 3, binding = 0) buffer Out { float o[]; };"


def compute(declarations, value, *extensions):
    return glsl(f"{OUT}\n{declarations}\nvoid main() {{ o[0] = float({value}); }}", *extensions)


def holds(binding, **expected):
    return {key: binding.get(key) for key in expected} == expected


def has_property(index, name, value):
    return f"spvgen_binding_property(shaders.shaders, {index}, SPVGEN_BINDING_{name}) == {value}"


def test_attachments_and_multisampling(tmp_path):
    body = """layout(binding = 0, input_attachment_index = 2) uniform usubpassInput ids;
        layout(binding = 1, input_attachment_index = 0) uniform subpassInputMS depths;
        layout(binding = 2) uniform sampler2DMSArray samples;
        layout(binding = 3) uniform sampler2D plain;
        void main() {}"""
    ids, depths, samples, plain = describe(tmp_path, glsl(body), file="a.frag")["bindings"]
    assert holds(ids, type="input_attachment", input_attachment_index=2, scalar="uint32")
    assert holds(depths, type="input_attachment", access="read", multisampled=True)
    assert holds(samples, dimension="2d", arrayed=True, multisampled=True)
    assert holds(plain, multisampled=None, shadow=None)
    conditions = [has_property(0, "ATTACHMENT_INDEX", 2), has_property(2, "MULTISAMPLED", 1)]
    conditions += [has_property(3, "MULTISAMPLED", 0)]
    check_in_c(tmp_path, [*conditions, "spvgen_shader_binding(shaders.shaders, 0).type == 10"])


def test_shadow_samplers_combined_or_separate(tmp_path):
    declarations = """layout(binding = 0) uniform samplerCubeShadow combined;
        layout(binding = 1) uniform texture2D depths[2];
        layout(binding = 2) uniform samplerShadow comparing;
        layout(binding = 3) uniform sampler ordinary;
        float lit(texture2D t, samplerShadow s) {
          return textureLod(sampler2DShadow(t, s), vec3(0), 0);
        }"""
    value = "lit(depths[1], comparing) + textureLod(sampler2D(depths[0], ordinary), vec2(0), 0).x"
    bindings = describe(tmp_path, compute(declarations, value))["bindings"]
    assert [binding.get("shadow", False) for binding in bindings[:4]] == [True, True, True, False]


def test_an_acceleration_structure(tmp_path):
    declaration = "layout(binding = 0) uniform accelerationStructureEXT world;"
    text = compute(declaration, 0, "EXT_ray_query")
    shader = describe(tmp_path, text, "--target-env", "vulkan1.2")
    assert holds(shader["bindings"][0], type="acceleration_structure", name="world")


def test_a_tensor(tmp_path):
    declaration = "layout(binding = 0) readonly uniform tensorARM<int, 3> grid;"
    shader = describe(tmp_path, compute(declaration, "tensorSizeARM(grid, 0)", "ARM_tensors"))
    assert holds(shader["bindings"][0], type="tensor", scalar="int32", rank=3, access="read")


def test_counts_that_specialisation_changes(tmp_path):
    declarations = """layout(constant_id = 7) const int N = 3;
        layout(binding = 0) uniform sampler2D direct[N];
        layout(binding = 1) uniform sampler2D derived[2 * N];
        layout(binding = 2) uniform sampler2D constant[3];"""
    direct, derived, constant, _ = describe(tmp_path, compute(declarations, 0))["bindings"]
    assert holds(direct, count=3, count_spec_id=7)
    assert derived["count"] == 6 and derived["count_spec_id"] is None
    assert "count_spec_id" not in constant
    conditions = [has_property(0, "COUNT_SPEC_ID", 7), has_property(2, "SPECIALISED_COUNT", 0)]
    check_in_c(tmp_path, [*conditions, has_property(1, "COUNT_SPEC_ID", "SPVGEN_NO_SPEC_ID")])


ALIASES = {
    "count": (
        ["buffer A { float v[]; } few[2]", "buffer B { vec4 v[]; } many[8]"],
        "few[1].v[0] + many[7].v[0].x",
        {"count": 8, "name": "few", "stride": 4},
    ),
    "no count": (
        ["buffer A { float v[]; } any[]", "buffer B { vec4 v[]; } many[8]"],
        "any[int(o[1])].v[0] + many[7].v[0].x",
        {"count": 0, "min_count": 8},
    ),
    "size": (
        ["uniform A { float a; }", "uniform Large { mat4 large; }"],
        "a + large[0].x",
        {"min_size": 64},
    ),
    "image and sampler": (
        ["uniform texture3D picture", "uniform sampler s"],
        "textureLod(sampler3D(picture, s), vec3(0), 0).x",
        {"type": "combined_image_sampler", "name": "picture", "dimension": "3d"},
    ),
    "combined and image": (
        ["uniform sampler2D both", "uniform texture2D t"],
        "textureLod(both, vec2(0), 0).x",
        {"type": "combined_image_sampler"},
    ),
    "one never used": (
        ["uniform A { float a; }", "buffer B { float stored[]; }"],
        "stored[0]",
        {"type": "storage_buffer", "name": "stored", "min_size": 0},
    ),
}


def aliased(declarations, value):
    lines = "".join(f"layout(binding = 1) {text};\n" for text in declarations)
    return compute(lines, value, "EXT_nonuniform_qualifier")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("case", ALIASES)
def test_aliases_give_their_union(tmp_path, case, order):
    declarations, value, expected = ALIASES[case]
    binding, _ = describe(tmp_path, aliased(declarations[::order], value))["bindings"]
    assert holds(binding, **expected), binding


@pytest.mark.parametrize(
    "other, use",
    [
        ("uniform A { float a; }", "a"),
        ("uniform sampler2D a", "textureLod(a, vec2(0), 0).x"),
        ("writeonly uniform image2D a", "imageSize(a).x"),
    ],
)
def test_aliases_that_no_descriptor_serves_are_refused(tmp_path, other, use):
    text = aliased([other, "buffer B { float b[]; }"], f"{use} + b[0]")
    said = build(tmp_path, {"k.comp": text}, status=1).stderr
    parts = ["k.comp:4", "k.comp:5", "'a' (", "'b' (storage_buffer)", "binding 1"]
    assert all(part in said for part in parts), said
    assert "'spvgen build' will fail" in spvgen("check", tmp_path / "in").stderr


def test_push_constants_take_whole_words(tmp_path):
    block = "layout(push_constant) uniform P { uint16_t a, b, c; };"
    shader = describe(tmp_path, compute(block, "uint(c)", "EXT_shader_16bit_storage"))
    assert shader["push_constant_size"] == 8
    check_in_c(tmp_path, ["sizeof(shaders_push_k_comp) == 8"])


def test_arrays_of_matrices_and_structs(tmp_path):
    declarations = """struct Body { vec3 at; float mass; vec2 spin; };
        layout(binding = 0) buffer M { mat3 m[]; };
        layout(binding = 1) buffer B { uint count; Body bodies[]; };"""
    shader = describe(tmp_path, compute(declarations, 0))
    assert holds(shader["bindings"][0], scalar="float32", components=9, columns=3, stride=48)
    matrices, bodies = (block["members"] for block in shader["storage_blocks"])
    assert holds(matrices[0], type="mat3[]", matrix_stride=16, array_stride=48)
    assert [(member["name"], member["type"], member["offset"]) for member in bodies] == [
        ("count", "uint", 0),
        ("bodies", "struct[]", 16),
        ("bodies[0].at", "vec3", 16),
        ("bodies[0].mass", "float", 28),
        ("bodies[0].spin", "vec2", 32),
    ]


def test_a_long_vector_has_a_size(tmp_path):
    block = "layout(push_constant) uniform P { uint n; vector<float, 20> w; };"
    shader = describe(tmp_path, compute(block, "w[19]", "EXT_long_vector"))
    assert holds(shader["push_constants"][1], type="vector<float, 20>", offset=16, size=80)
    check_in_c(tmp_path, ["sizeof(shaders_push_k_comp) == 96"])


@pytest.mark.parametrize(
    "extension, name, scalar, size",
    [
        ("EXT_bfloat16", "bfloat16_t", "bfloat16", 2),
        ("EXT_float_e4m3", "floate4m3_t", "float8_e4m3", 1),
        ("EXT_float_e5m2", "floate5m2_t", "float8_e5m2", 1),
    ],
)
def test_small_floats_are_their_own_types(tmp_path, extension, name, scalar, size):
    declarations = f"""layout(binding = 0) buffer B {{ {name} v[]; }};
        layout(constant_id = 0) const {name} gain = {name}(-1.5);"""
    shader = describe(tmp_path, compute(declarations, "float(v[0]) * float(gain)", extension))
    assert holds(shader["bindings"][0], scalar=scalar, stride=size)
    assert holds(shader["spec_constants"][0], type=name, default=-1.5)


def test_a_size_that_the_defaults_leave_undefined_is_unknown(tmp_path):
    declarations = """layout(constant_id = 0) const uint PARTS = 0;
        shared float tile[64 / PARTS];
        layout(binding = 0) uniform U { vec4 rows[64 / PARTS]; };"""
    text = compute(declarations, "tile[0] + rows[0].x")
    shader = describe(tmp_path, text, "-O0")
    assert shader["shared_memory_size"] is None
    assert holds(shader["bindings"][0], min_size=None)
    assert holds(shader["bindings"][0]["members"][0], type="vec4[?]", size=None)


@pytest.mark.parametrize("default, warns", [(8, True), (1, False)])
def test_constants_that_share_an_id(tmp_path, default, warns):
    declarations = f"layout(constant_id = 0) const uint BLOCK = {default};"
    text = compute(declarations + "layout(local_size_x_id = 0) in;", "BLOCK")
    said = spvgen("check", write_tree(tmp_path, {"k.comp": text})).stderr
    assert ("k.comp:3" in said and "'BLOCK'" in said and "spec-id-clash" in said) == warns
