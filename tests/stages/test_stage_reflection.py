"""Stages, entry points, inputs and outputs. Locations follow the GLSL specification's rules."""

import json
import os
import struct
import subprocess
import sys

import pytest
from built import build, check_in_c, describe, execute, glsl, manifest
from support import BUILD_DIR, GLSLC, ROOT, spvgen

MAIN = "void main() {}"
POINTS = "layout(points, max_vertices = 1) out;"
RAYS = glsl(MAIN, "EXT_ray_tracing")
# By suffix: the stage's name, its VkShaderStageFlagBits, and a shader.
STAGES = {
    "comp": ("compute", 0x20, glsl(MAIN)),
    "vert": ("vertex", 0x1, glsl(MAIN)),
    "tesc": ("tessellation_control", 0x2, glsl("layout(vertices = 3) out;" + MAIN)),
    "tese": ("tessellation_evaluation", 0x4, glsl("layout(triangles) in;" + MAIN)),
    "geom": ("geometry", 0x8, glsl("layout(points) in;" + POINTS + MAIN)),
    "frag": ("fragment", 0x10, glsl(MAIN)),
    "task": ("task", 0x40, glsl("void main() { EmitMeshTasksEXT(1, 1, 1); }", "EXT_mesh_shader")),
    "mesh": (
        "mesh",
        0x80,
        glsl("layout(points, max_vertices = 1, max_primitives = 1) out;" + MAIN, "EXT_mesh_shader"),
    ),
    "rgen": ("ray_generation", 0x100, RAYS),
    "rahit": ("any_hit", 0x200, RAYS),
    "rchit": ("closest_hit", 0x400, RAYS),
    "rmiss": ("miss", 0x800, RAYS),
    "rint": ("intersection", 0x1000, RAYS),
    "rcall": ("callable", 0x2000, RAYS),
}
EVERY_STAGE = {f"a.{suffix}": text for suffix, (_, _, text) in STAGES.items()}
VULKAN_1_2 = ["--target-env", "vulkan1.2"]


def test_every_stage_is_in_the_manifest_and_the_registry(tmp_path):
    build(tmp_path, EVERY_STAGE, *VULKAN_1_2)
    shaders = manifest(tmp_path)
    conditions = []
    for suffix, (name, flag, _) in STAGES.items():
        shader = shaders[f"a_{suffix}"]
        assert (shader["stage"], shader["entry_point"]) == (name, "main")
        assert ("inputs" in shader) == ("outputs" in shader) == (flag < 0x100 and suffix != "comp")
        stage = f"spvgen_shader_stage(SPVGEN_SHADER(shaders, a_{suffix}))"
        conditions += [f"{stage} == SPVGEN_STAGE_{name.upper()}"]
        conditions += [f"spvgen_stage_flag({stage}) == {flag}"]
    check_in_c(tmp_path, conditions)


if os.environ.get("SPVGEN_WITH_ZSTD") != "0":

    def test_every_stage_survives_packing(tmp_path):
        build(tmp_path, EVERY_STAGE, *VULKAN_1_2, "--compress", "--emit", "c,spv")
        out = tmp_path / "out"
        execute("gcc", "-shared", "-fPIC", *out.glob("*.c"), "-o", tmp_path / "registry.so")
        checker = BUILD_DIR / "bin" / "check_unpacking"
        said = execute(checker, tmp_path / "registry.so", "shaders", out)
        assert said == "14 shaders, 0 differ\n"


def test_executorch_takes_only_compute(tmp_path):
    result = build(tmp_path, {"a.frag": glsl(MAIN)}, "--emit", "executorch", status=1)
    assert "a.frag" in result.stderr and "fragment" in result.stderr


def rows(variables):
    return [tuple(variable.values()) for variable in variables]


VERTEX = glsl(
    """
    layout(location = 5) in dvec3 wide;
    layout(location = 0) in mat3 basis;
    layout(location = 3) in ivec2 cell;
    layout(location = 3, component = 2) in int layer;
    layout(location = 7) in float idle[2];
    struct Ray { vec3 from; dvec4 to; };
    layout(location = 1) out Shade { vec2 uv[2]; flat int id; layout(location = 9) float far; } o;
    layout(location = 10) flat out Ray rays[2];
    void main() {
      gl_Position = vec4(basis * vec3(wide), cell.x + layer + gl_VertexIndex);
      o.id = 1; rays[1].from = vec3(0);
    }"""
)


@pytest.mark.parametrize("level", ["-O0", "-O"])
def test_vertex_inputs_and_outputs(tmp_path, level):
    shader = describe(tmp_path, VERTEX, level, file="a.vert")
    assert shader["inputs"] == [
        {"location": 0, "name": "basis", "type": "mat3"},
        {"location": 3, "name": "cell", "type": "ivec2"},
        {"location": 3, "name": "layer", "type": "int", "component": 2},
        {"location": 5, "name": "wide", "type": "dvec3"},
        {"location": 7, "name": "idle", "type": "float[2]", "unused": True},
    ]
    assert [row[:3] for row in rows(shader["outputs"])] == [
        (1, "o.uv", "vec2[2]"),
        (3, "o.id", "int"),
        (9, "o.far", "float"),
        (10, "rays[0].from", "vec3"),
        (11, "rays[0].to", "dvec4"),
        (13, "rays[1].from", "vec3"),
        (14, "rays[1].to", "dvec4"),
    ]
    assert [output.get("flat", False) for output in shader["outputs"][:3]] == [False, True, False]


def test_inputs_and_outputs_from_c(tmp_path):
    build(tmp_path, {"a.vert": VERTEX})
    shader = "SPVGEN_SHADER(shaders, a_vert)"
    # R32G32B32_SFLOAT, R32G32_SINT, R32_SINT, R64G64B64_SFLOAT, R32_SFLOAT
    inputs = zip([106, 102, 99, 118, 100], [3, 1, 1, 2, 2])
    conditions = [f"spvgen_shader_input_count({shader}) == 5"]
    for index, (vk_format, locations) in enumerate(inputs):
        conditions += [f"spvgen_shader_input({shader}, {index}).format == {vk_format}"]
        conditions += [f"spvgen_shader_input({shader}, {index}).location_count == {locations}"]
    conditions += [f'!strcmp(spvgen_shader_output({shader}, 6).name, "rays[1].to")']
    conditions += [f"spvgen_shader_output({shader}, 1).flags == SPVGEN_VARIABLE_FLAT"]
    conditions += ["SPVGEN_INPUT_LOCATION(shaders, a_vert, wide) == 5"]
    conditions += ["SPVGEN_OUTPUT_LOCATION(shaders, a_vert, o_far) == 9"]
    check_in_c(tmp_path, conditions)


def test_the_array_over_vertices_is_kept_apart(tmp_path):
    control = """layout(vertices = 4) out;
        layout(location = 0) out vec3 corner[][2];
        layout(location = 2) patch out float level[3];
        layout(location = 5) patch out Extra { vec2 a; } extra[2];
        void main() { corner[gl_InvocationID][0] = vec3(0); level[0] = 1; extra[1].a = vec2(0); }"""
    geometry = """layout(triangles) in; layout(points, max_vertices = 1) out;
        layout(location = 0) in Vertex { vec3 normal; vec2 uv; } v[];
        layout(location = 0) out vec2 uv;
        void main() { uv = v[2].uv; }"""
    mesh = """layout(triangles, max_vertices = 6, max_primitives = 2) out;
        layout(location = 0) out vec4 tint[];
        layout(location = 1) perprimitiveEXT out int id[];
        void main() { SetMeshOutputsEXT(6, 2); tint[0] = vec4(0); id[0] = 0; }"""
    files = {"a.tesc": glsl(control), "a.geom": glsl(geometry)}
    build(tmp_path, {**files, "a.mesh": glsl(mesh, "EXT_mesh_shader")}, *VULKAN_1_2)
    shaders = manifest(tmp_path)
    assert shaders["a_tesc"]["outputs"] == [
        {"location": 0, "name": "corner", "type": "vec3[2]", "vertex_count": 4},
        {"location": 2, "name": "level", "type": "float[3]", "patch": True},
        {"location": 5, "name": "extra[0].a", "type": "vec2", "patch": True},
        {"location": 6, "name": "extra[1].a", "type": "vec2", "patch": True},
    ]
    assert shaders["a_geom"]["inputs"] == [
        {"location": 0, "name": "v.normal", "type": "vec3", "vertex_count": 3, "unused": True},
        {"location": 1, "name": "v.uv", "type": "vec2", "vertex_count": 3},
    ]
    assert rows(shaders["a_geom"]["outputs"]) == [(0, "uv", "vec2")]
    assert rows(shaders["a_mesh"]["outputs"]) == [(0, "tint", "vec4", 6), (1, "id", "int", 2, True)]


def test_an_input_used_only_through_a_pointer_is_used(tmp_path):
    body = """layout(location = 0) in float a;
        layout(location = 0, index = 0) out vec4 first;
        layout(location = 0, index = 1) out vec4 second;
        void main() { first = modf(vec4(interpolateAtCentroid(a)), second); }"""
    shader = describe(tmp_path, glsl(body), file="a.frag")
    assert rows(shader["inputs"]) == [(0, "a", "float")]
    assert shader["outputs"] == [
        {"location": 0, "name": "first", "type": "vec4"},
        {"location": 0, "name": "second", "type": "vec4", "second_source": True},
    ]


def compiled(work, text):
    (work / "a.frag").write_text(text)
    execute(GLSLC, work / "a.frag", "-O", "-o", work / "a.spv")
    return (work / "a.spv").read_bytes()


def test_a_ready_module_keeps_its_entry_point_and_needs_no_names(tmp_path):
    body = """layout(location = 0) out vec4 c;
        layout(set = 1, binding = 2) uniform U { vec4 a, b; };
        void main() { c = a + b; }"""
    build(tmp_path, {"ready.spv": compiled(tmp_path, glsl(body)).replace(b"main\0", b"paint")})
    shader = manifest(tmp_path)["ready"]
    assert (shader["stage"], shader["entry_point"]) == ("fragment", "paint")
    conditions = ['!strcmp(spvgen_shader_entry_point(&shaders.shaders[0]), "paint")']
    conditions += ["offsetof(SPVGEN_STRUCT(shaders, ready, set1_binding2), member1) == 16"]
    check_in_c(tmp_path, conditions)


def instruction(opcode, *operands):
    return struct.pack(f"<HH{len(operands)}I", opcode, len(operands) + 1, *operands)


def test_each_entry_point_is_a_shader(tmp_path):
    """Two empty compute shaders, `a` with a workgroup of 4 and `b` with one of 8."""
    code = struct.pack("<5I", 0x07230203, 0x10000, 0, 7, 0) + instruction(17, 1)  # OpCapability
    code += instruction(14, 0, 1)  # OpMemoryModel
    code += instruction(15, 5, 1, ord("a")) + instruction(15, 5, 2, ord("b"))  # OpEntryPoint
    code += instruction(16, 1, 17, 4, 1, 1) + instruction(16, 2, 17, 8, 1, 1)  # OpExecutionMode
    code += instruction(19, 3) + instruction(33, 4, 3)  # void, and void()
    for function, label in [(1, 5), (2, 6)]:
        code += instruction(54, 3, function, 0, 4) + instruction(248, label)
        code += instruction(253) + instruction(56)  # OpReturn, OpFunctionEnd
    build(tmp_path, {"two.spv": code}, "-Werror")
    found = {n: (s["entry_point"], s["workgroup_size"]) for n, s in manifest(tmp_path).items()}
    assert found == {"two": ("a", [4, 1, 1]), "two_b": ("b", [8, 1, 1])}


@pytest.mark.parametrize("target", ["vulkan1.1", "vulkan1.2"])
def test_an_entry_point_has_only_what_it_uses(tmp_path, target):
    vertex = """layout(push_constant) uniform P { mat4 m; }; layout(location = 0) in vec4 at;
        vec4 place() { return m * at; } void main() { gl_Position = place(); }"""
    fragment = """layout(push_constant) uniform P { uint step; };
        layout(binding = 2) buffer B { uint n; } counter;
        void main() { atomicAdd(counter.n, step); }"""
    build(tmp_path, {"a.vert": glsl(vertex), "a.frag": glsl(fragment)}, "--emit", "spv", "-O0",
          "--target-env", target)
    modules = [tmp_path / "out" / name for name in ["a_vert.spv", "a_frag.spv"]]
    execute("spirv-link", "--target-env", target, *modules, "-o", tmp_path / "both.spv")
    build(tmp_path / "linked", {"both.spv": (tmp_path / "both.spv").read_bytes()})
    found = {
        name: (s["stage"], s["push_constant_size"], len(s["bindings"]), s["needs"])
        for name, s in manifest(tmp_path / "linked").items()
    }
    assert found == {
        "both": ("vertex", 64, 0, []),
        "both_frag": ("fragment", 4, 1, ["fragmentStoresAndAtomics"]),
    }


def test_inspect_shows_the_stage_and_its_interface(tmp_path):
    build(tmp_path, {"a.vert": VERTEX})
    said = " ".join(spvgen("inspect", tmp_path / "in/a.vert", "--variant", "a_vert").stdout.split())
    assert "stage vertex" in said and "workgroup" not in said
    assert "5 wide dvec3" in said and "9 o.far float" in said


def test_spirv_cross_agrees_and_would_notice_otherwise(tmp_path):
    shader = describe(tmp_path, VERTEX, "-O0", "--emit", "c,spv", file="a.vert")
    checker = [sys.executable, ROOT / "tests/emit/check_reflection.py", tmp_path / "out"]
    execute(*checker)
    shader["inputs"][1]["location"] += 1
    shader["outputs"][0]["type"] = "vec3[2]"
    (tmp_path / "out/shaders.json").write_text(json.dumps({"shaders": [shader]}))
    said = subprocess.run(checker, capture_output=True, text=True).stdout
    assert "inputs: nothing like" in said and "outputs: nothing like" in said


SAMPLED = "shaderSampledImageArrayNonUniformIndexing"
BUFFERS = "shaderStorageBufferArrayNonUniformIndexing"


@pytest.mark.parametrize("level", ["-O0", "-O"])
@pytest.mark.parametrize(
    "value, needs",
    [
        ("texture(nonuniformEXT(sampler2D(maps[i], wrap)), vec2(0))", [SAMPLED]),
        ("texture(sampler2D(maps[nonuniformEXT(i)], wrap), vec2(0))", [SAMPLED]),
        ("texture(sampler2D(maps[i], wrap), vec2(0))", []),
        ("tables[nonuniformEXT(i)].rows[0]", [BUFFERS]),
        ("texture(sampler2D(maps[nonuniformEXT(tables[i].pick)], wrap), vec2(0))", [SAMPLED]),
    ],
)
def test_non_uniform_indexing_is_a_need(tmp_path, value, needs, level):
    body = f"""layout(binding = 0) uniform texture2D maps[8];
        layout(binding = 1) uniform sampler wrap;
        layout(binding = 2) readonly buffer Table {{ int pick; vec4 rows[]; }} tables[8];
        layout(location = 0) flat in int i;
        layout(location = 0) out vec4 colour;
        void main() {{ colour = {value}; }}"""
    shader = describe(tmp_path, glsl(body, "EXT_nonuniform_qualifier"), level, file="k.frag")
    assert [need for need in shader["needs"] if "NonUniform" in need] == needs


@pytest.mark.parametrize(
    "file, body, needs",
    [
        ("k.vert", "void main() { gl_PrimitiveShadingRateEXT = 1; }", []),
        (
            "k.mesh",
            """#extension GL_EXT_mesh_shader : require
            layout(triangles, max_vertices = 3, max_primitives = 1) out;
            void main() { gl_MeshPrimitivesEXT[0].gl_PrimitiveShadingRateEXT = 1; }""",
            ["primitiveFragmentShadingRateMeshShader"],
        ),
    ],
)
def test_setting_the_shading_rate_is_a_need(tmp_path, file, body, needs):
    shader = describe(tmp_path, glsl(body, "EXT_fragment_shading_rate"), *VULKAN_1_2, file=file)
    found = [need for need in shader["needs"] if "ShadingRate" in need]
    assert found == ["primitiveFragmentShadingRate", *needs]


def test_arrays_of_several_types_on_one_binding_are_a_mutable_heap(tmp_path):
    body = """layout(binding = 0, r32f) uniform image2D images[];
        layout(binding = 0) buffer Floats { float x; } buffers[];
        layout(push_constant) uniform Handles { int from, to; };
        void main() { buffers[to].x = imageLoad(images[from], ivec2(0)).x; }"""
    shader = describe(tmp_path, glsl(body, "EXT_nonuniform_qualifier"))
    [heap] = shader["bindings"]
    assert (heap["type"], heap["count"]) == ("mutable", 0)
    assert heap["types"] == ["storage_image", "storage_buffer"]
    assert "mutableDescriptorType" in shader["needs"]
    assert "VK_EXT_mutable_descriptor_type" in shader["extensions"]
