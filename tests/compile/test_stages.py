"""Each stage, by a file's extension or #pragma shader_stage, gives the bytes of glslc."""

import subprocess

import pytest
from support import GLSLC, spvgen, write_tree

RAYS = "#extension GL_EXT_ray_tracing : require"
MESHES = "#extension GL_EXT_mesh_shader : require"
DECLARATIONS = {
    "vert": "",
    "frag": "",
    "comp": "",
    "tesc": "layout(vertices = 3) out;",
    "tese": "layout(triangles) in;",
    "geom": "layout(points) in; layout(points, max_vertices = 1) out;",
    "task": MESHES,
    "mesh": MESHES + "\nlayout(points, max_vertices = 1, max_primitives = 1) out;",
    **dict.fromkeys(["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"], RAYS),
    "glsl": "#pragma shader_stage(fragment)",
}
FILES = {
    **{f"{suffix}.{suffix}": lines for suffix, lines in DECLARATIONS.items()},
    "overruled.comp": "#pragma shader_stage(vertex)",
    "by_header.comp": '#include "stage.h"',
}


@pytest.mark.parametrize("flags", [[], ["--use-glslc", "--glslc", GLSLC]], ids=["own", "glslc"])
def test_every_stage_and_macro_form(tmp_path, flags):
    body = "#if !defined(FLAG) || TWICE(2) != 4\n#error\n#endif\nvoid main() {}\n"
    write_tree(tmp_path, {name: f"#version 460\n{lines}\n{body}" for name, lines in FILES.items()})
    write_tree(tmp_path, {"stage.h": "#pragma shader_stage(fragment)\n"})
    common = ["--target-env=vulkan1.2", "-O", "-DFLAG", "-DTWICE(x)=(2 * (x))"]
    spvgen("build", *FILES, "-o", "out", "--emit", "spv", *common, *flags, cwd=tmp_path)
    subprocess.run([GLSLC, "-c", *common, *FILES], cwd=tmp_path, check=True)
    for name in FILES:
        stem = name.partition(".")[0]
        (theirs,), (ours,) = tmp_path.glob(f"{stem}.*spv"), tmp_path.glob(f"out/{stem}*.spv")
        assert ours.read_bytes() == theirs.read_bytes(), name
