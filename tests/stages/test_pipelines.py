"""The project file's `pipelines`. What fits follows the Vulkan specification's valid usage."""

import pytest
from built import glsl
from support import spvgen, write_tree

MESH = "layout(points, max_vertices = 1, max_primitives = 1) out;"
SHADERS = {
    "common.glslh": "// shared\nlayout(binding = 0) uniform Camera { vec4 eye; } camera;\n",
    "sky.vert": glsl(
        """#include "common.glslh"
        layout(location = 0) out vec2 uv;
        layout(push_constant) uniform P { float scale; };
        void main() { uv = vec2(scale); gl_Position = camera.eye; }"""
    ),
    "sky.frag": glsl(
        """layout(location = 0) in vec2 uv;
        layout(location = 1) in vec4 never_read;
        layout(binding = 0) uniform sampler2D never_used;
        layout(location = 2) in vec4 debug; layout(location = 0) out vec4 c;
        void main() { c = uv.xyxy; if (false) c = debug; }"""
    ),
    "wide.frag": glsl(
        "layout(location = 0) out vec4 c;\nlayout(location = 0) in vec4 uv; void main() { c = uv; }"
    ),
    "stored.frag": glsl("layout(binding = 0) buffer B { int n; } b; void main() { b.n = 1; }"),
    "pushed.frag": glsl("layout(push_constant) uniform P {\nint mode; }; void main() {}"),
    "a.tesc": glsl("layout(vertices = 2) out; void main() {}"),
    "a.tese": glsl("layout(isolines) in; void main() {}"),
    "a.geom": glsl("layout(points, max_vertices = 1) out;\nlayout(triangles) in; void main() {}"),
    "a.task": glsl(
        "taskPayloadSharedEXT uint n[2]; void main() { n[0] = 1; EmitMeshTasksEXT(1, 1, 1); }",
        "EXT_mesh_shader",
    ),
    "a.mesh": glsl(
        MESH + "taskPayloadSharedEXT uint n[3]; void main() { SetMeshOutputsEXT(n[0], 1); }",
        "EXT_mesh_shader",
    ),
}
PROJECT = """\
spvgen: 1
shaders: [{source: "*.{vert,frag,tesc,tese,geom,task,mesh}", vulkan: "1.2"}]
pipelines:
"""
# By its stages: the line at fault, the cause, and the other line that is shown.
MISFITS = {
    "sky_vert, wide_frag": ("wide.frag:3", "does not have the type", "sky.vert:3"),
    "sky_vert, stored_frag": ("common.glslh:2", "but the storage_buffer 'b'", "stored.frag:2"),
    "sky_vert, pushed_frag": ("sky.vert:4", "overlap at offset 0", "pushed.frag:3"),
    "a_task, a_mesh": ("a.mesh:3", "has 12 bytes", "a.task:3"),
    "a_mesh": ("a.mesh:3", "there is no task shader", "spvgen.yaml:8"),
    "sky_vert, a_tesc, a_tese, a_geom": ("a.geom:3", "makes lines", "spvgen.yaml:9"),
    "sky_vert, a_tese": ("spvgen.yaml:10", "both a control and an evaluation", ""),
    "sky_frag, wide_frag": ("spvgen.yaml:11", "cannot go with the fragment shader", ""),
    "sky_vert, a_mesh": ("spvgen.yaml:12", "cannot go with vertex", ""),
}


def run(work, command, pipelines, *flags, status):
    write_tree(work, {**SHADERS, "spvgen.yaml": PROJECT + pipelines})
    flags += ("-o", "out") if command == "build" else ("-Wno-binding-clash",)
    return spvgen(command, ".", *flags, cwd=work, status=status).stderr


@pytest.mark.parametrize("command", ["build", "check"])
def test_stages_that_do_not_fit_fail_at_their_lines(tmp_path, command):
    pipelines = "".join(f"  p{i}: [{stages}]\n" for i, stages in enumerate(MISFITS))
    said = run(tmp_path, command, pipelines, status=1)
    for i, (place, cause, other) in enumerate(MISFITS.values()):
        before, _, after = said.partition(f"error: in the pipeline 'p{i}'")
        after = after.partition("error:")[0]
        assert place in before.splitlines()[-1] and cause in after and other in after, said
    assert not (tmp_path / "out/shaders.h").exists()


@pytest.mark.parametrize("command, flags", [("build", ["--emit", "spv"]), ("check", [])])
def test_only_what_ships_must_fit(tmp_path, command, flags):
    pipelines = "  sky: [sky_frag, sky_vert]\n"
    assert "pipeline" not in run(tmp_path, command, pipelines, *flags, status=0)
    # Without the optimiser, the input that nobody writes is still declared.
    pipelines = pipelines.replace("sky:", "bare:")
    project = PROJECT.replace("}]", ", optimization: none}]")
    write_tree(tmp_path, {"spvgen.yaml": project + pipelines})
    flags = [*flags, "-o", "out"] if command == "build" else flags
    assert "pipeline 'bare'" in spvgen(command, ".", *flags, cwd=tmp_path, status=1).stderr


def test_a_pipeline_is_checked_only_if_all_of_it_is_built(tmp_path):
    run(tmp_path, "build", "  p: [sky_vert, wide_frag]\n", "--only", "vert", status=0)


@pytest.mark.parametrize(
    "pipelines, place, cause",
    [
        ("  p: [sky_vert, sky_farg]\n", "4:17", "sky_frag"),
        ("  p: sky_vert\n", "4:3", "list"),
        ("  p: []\n", "4:6", "names of its shaders"),
        ("  p: [[sky_vert]]\n", "4:7", "names of its shaders"),
    ],
)
def test_a_mistake_in_the_list_is_named(tmp_path, pipelines, place, cause):
    said = run(tmp_path, "build", pipelines, "--only", "vert", status=1)
    assert f"spvgen.yaml:{place}" in said and cause in said
