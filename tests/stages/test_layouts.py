"""spvgen_merge_layout(), from a program that has only the generated header."""

from pathlib import Path

import pytest
from built import WARNINGS, build, execute, glsl

OK, PUSH_CONFLICT, UNWRITTEN, MISMATCHED, BINDING_CONFLICT, NO_ROOM, BAD_SHADER, PAYLOAD = range(8)


def writes(*outputs, before=""):
    """Each output is (qualifiers of its layout, type)."""
    lines = [f"layout({at}) out {kind} o{i};" for i, (at, kind) in enumerate(outputs)]
    stores = [f"o{i} = {kind}(0);" for i, (_, kind) in enumerate(outputs)]
    return glsl(f"{before} {' '.join(lines)} void main() {{ {' '.join(stores)} }}")


def reads(at, kind):
    main = "void main() { gl_FragDepth = float(given); }"  # or the optimiser would drop the input
    return glsl(f"layout({at}) flat in {kind} given; {main}")


def declares(text, *extensions):
    return glsl(text + " void main() {}", *extensions)


def payload(members, stage):
    shape = "layout(points, max_vertices = 1, max_primitives = 1) out;" if stage == "mesh" else ""
    use = "SetMeshOutputsEXT(p.n[0], 1)" if shape else "p.n[0] = 1; EmitMeshTasksEXT(1, 1, 1)"
    body = f"{shape} struct P {{ {members} }}; taskPayloadSharedEXT P p; void main() {{ {use}; }}"
    return glsl(body, "EXT_mesh_shader")


SHADERS = {
    "four.task": payload("uint n[4];", "task"),
    "four.mesh": payload("uint n[4];", "mesh"),
    "five.mesh": payload("uint n[5];", "mesh"),
    "mixed.mesh": payload("uint n[3]; float f;", "mesh"),
    "heap.vert": glsl(
        """layout(set = 2, binding = 1) readonly buffer Places { vec4 at; } all[];
        void main() { gl_Position = all[gl_VertexIndex].at; }""",
        "EXT_nonuniform_qualifier",
    ),
    "extra.frag": glsl(
        """layout(location = 0) in V { vec2 uv, lost, extra; } v; layout(location = 0) out vec2 c;
        void main() { c = v.uv; }"""
    ),
    "a.vert": declares(
        """layout(binding = 0) uniform Camera { mat4 view; } camera;
        layout(set = 2, binding = 1) uniform texture2D heights[2];
        layout(push_constant) uniform P { layout(offset = 16) vec4 shift; };"""
    ),
    "a.frag": declares(
        """layout(binding = 0) uniform Camera { mat4 view; vec4 eye; } camera;
        layout(binding = 7) buffer Counts { uint counts[]; };
        layout(set = 2, binding = 1) uniform sampler2D maps[4];
        layout(push_constant) uniform P { layout(offset = 16) vec4 moved; float gain; };"""
    ),
    "open.frag": glsl(
        """layout(set = 2, binding = 1) uniform texture2D all[];
        layout(location = 0) out vec4 c;
        void main() { c = texelFetch(all[int(gl_FragCoord.x)], ivec2(0), 0); }""",
        "EXT_nonuniform_qualifier",
        "EXT_samplerless_texture_functions",
    ),
    "stored.frag": declares("layout(binding = 0) buffer Camera { mat4 view; } stored;"),
    "pushed.frag": declares("layout(push_constant) uniform P { layout(offset = 24) int mode; };"),
    "one.comp": declares("layout(push_constant) uniform P { int n; };"),
    "two.comp": declares("layout(push_constant) uniform P { vec2 v; };"),
    "future.frag": declares("", "EXT_from_the_future"),
    "gives.vert": writes(
        ("location = 0", "vec3"),
        ("location = 0, component = 3", "float"),
        ("location = 1", "mat2"),
        ("location = 4", "dvec3"),
        before="layout(location = 8) out float forgotten;",
    ),
    "drops.geom": glsl(
        """layout(points) in; layout(points, max_vertices = 1) out;
        layout(location = 0) in vec3 v[]; layout(location = 9) out float last;
        void main() { last = v[0].x; }"""
    ),
    "gives.mesh": glsl(
        """layout(points, max_vertices = 1, max_primitives = 1) out;
        layout(location = 0) out vec2 v[];
        void main() { SetMeshOutputsEXT(1, 1); v[0] = vec2(0); }""",
        "EXT_mesh_shader",
    ),
    "block.vert": glsl(
        "layout(location = 0) out V { vec2 uv, lost; } v; void main() { v.uv = vec2(0); }"
    ),
    "block.frag": glsl(
        "layout(location = 0) in V { vec2 uv, lost; } v; void main() { gl_FragDepth = v.uv.x; }"
    ),
    "lost.frag": reads("location = 1", "vec2"),
    "idle.frag": declares("layout(location = 20) in vec4 never_read;"),
}
READERS = {
    "shorter": ("location = 0", "vec2", OK),
    "component": ("location = 0, component = 3", "float", OK),
    "column": ("location = 2", "vec2", OK),
    "wide": ("location = 4", "dvec3", OK),
    "longer": ("location = 0", "vec4", MISMATCHED),
    "integer": ("location = 0", "ivec3", MISMATCHED),
    "wider": ("location = 4", "dvec4", MISMATCHED),
    "past": ("location = 2", "mat2", UNWRITTEN),
    "beside": ("location = 1, component = 2", "float", UNWRITTEN),
    "forgotten": ("location = 8", "float", UNWRITTEN),
    "last": ("location = 9", "float", UNWRITTEN),
}


@pytest.fixture(scope="module")
def merge(tmp_path_factory):
    work = tmp_path_factory.mktemp("layouts")
    readers = {f"{name}.frag": reads(at, kind) for name, (at, kind, _) in READERS.items()}
    flags = ["--name", "drawing", "--optional", "future", "--target-env", "vulkan1.2"]
    build(work, {**SHADERS, **readers}, *flags)
    sources = [Path(__file__).with_name("print_layout.c"), *(work / "out").glob("*.c")]
    execute("gcc", "-std=c99", *WARNINGS, f"-I{work / 'out'}", *sources, "-o", work / "merge")

    def run(*shaders, capacity=8):
        result, message, *layout = execute(work / "merge", capacity, *shaders).splitlines()
        assert (int(result) == OK) == (message == "")
        return int(result), message, layout

    return run


def test_bindings_and_push_constants_are_united(merge):
    assert merge("a_vert", "a_frag") == (
        OK,
        "",
        [
            "3 sets, 3 bindings, push 16+20 0x11",
            "0.0 camera uniform_buffer x1 (1) 80 bytes 0x11",
            "0.7 counts storage_buffer x1 (1) 0 bytes 0x10",
            "2.1 heights combined_image_sampler x4 (4) 0 bytes 0x11",
        ],
    )
    assert merge("a_vert", "open_frag")[2][2] == "2.1 heights sampled_image x0 (2) 0 bytes 0x11"
    assert merge() == (OK, "", ["0 sets, 0 bindings, push 0+0 0"])


def test_conflicts_are_named(merge):
    assert merge("a_vert", "stored_frag")[:2] == (
        BINDING_CONFLICT,
        "set 0, binding 0 is the uniform_buffer 'camera' of a_vert, "
        "but the storage_buffer 'stored' of stored_frag",
    )
    result, message, layout = merge("pushed_frag", "a_vert")
    assert result == PUSH_CONFLICT and layout[0].endswith("push 16+16 0x11")
    assert "'shift' of a_vert and 'mode' of pushed_frag overlap at offset 24" in message


def test_compute_shaders_may_push_different_things(merge):
    assert merge("one_comp", "two_comp") == (OK, "", ["0 sets, 0 bindings, push 0+8 0x20"])


@pytest.mark.parametrize("reader", READERS)
def test_a_fragment_input_against_the_vertex_outputs(merge, reader):
    result, message, _ = merge(f"{reader}_frag", "gives_vert")
    assert result == READERS[reader][2]
    assert result == OK or f"'given' of {reader}_frag" in message and "gives_vert" in message


def test_only_the_stage_just_before_counts(merge):
    assert merge("gives_vert", "drops_geom", "last_frag")[0] == OK
    assert merge("gives_vert", "drops_geom", "shorter_frag")[:2] == (
        UNWRITTEN,
        "the input 'given' of shorter_frag is at location 0, which drops_geom does not write",
    )
    assert merge("a_vert", "drops_geom")[0] == UNWRITTEN
    assert merge("gives_mesh", "shorter_frag")[0] == OK
    assert merge("gives_mesh", "last_frag")[0] == UNWRITTEN
    assert merge("last_frag")[0] == merge("a_vert", "idle_frag")[0] == OK


def test_the_members_of_a_block_are_written_one_by_one(merge):
    assert merge("block_vert", "block_frag")[0] == OK
    assert merge("block_vert", "lost_frag")[0] == UNWRITTEN


def test_an_input_that_ships_needs_an_output_though_it_is_not_read(merge):
    result, message, _ = merge("block_vert", "extra_frag")
    assert result == UNWRITTEN and "'v.extra'" in message


def test_a_mesh_shaders_payload_is_the_task_shaders(merge):
    results = [merge("four_task", f"{name}_mesh")[0] for name in ["four", "gives", "five", "mixed"]]
    assert results == [OK, OK, PAYLOAD, PAYLOAD]


def test_a_binding_that_is_not_used_gives_way(merge):
    result, _, layout = merge("a_frag", "heap_vert")
    assert result == OK and layout[-1] == "2.1 all storage_buffer x0 (0) 16 bytes 0x1"


def test_stages_may_view_a_heap_as_different_types(merge):
    result, _, layout = merge("heap_vert", "open_frag")
    assert result == OK and layout[-1] == "2.1 all mutable x0 (0) 16 bytes 0x11"


def test_too_little_room_and_missing_shaders(merge):
    result, _, layout = merge("a_vert", "a_frag", capacity=1)
    assert result == NO_ROOM and layout[0].startswith("3 sets, 3 bindings") and len(layout) == 2
    assert merge("a_vert", "misspelt")[:2] == (BAD_SHADER, "a shader is NULL")
    assert merge("future_frag")[:2] == (BAD_SHADER, "future_frag was left out of its registry")
