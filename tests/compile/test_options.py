"""The compiler's options give glslc's bytes, from a flag or a rule, and none is lost in a cache."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import GLSLC, read_tree, spvgen, write_tree

BY_GLSLC = ["--use-glslc", "--glslc", GLSLC]
LOOSE = """#version 450
uniform Block { float scale; vec3 offset; };
buffer Data { vec4 items[]; };
uniform texture2D picture;
uniform sampler filtering;
layout(rgba8) uniform readonly image2D canvas;
uniform sampler2D unused;
in vec2 place;
void main() {
    vec4 sum = textureLod(sampler2D(picture, filtering), place, 0) + imageLoad(canvas, ivec2(0));
    gl_Position = min(sum, items[gl_MaxDrawBuffers]) * scale + offset.x;
}
"""
AUTO = ["-fauto-bind-uniforms", "-fauto-map-locations"]
OPTIONS = [
    [],
    ["--target-spv=spv1.4"],
    ["-std=460core"],
    ["-fauto-combined-image-sampler"],
    ["-fubo-binding-base", "9", "-fssbo-binding-base", "vertex", "20"],
    ["-fcbuffer-binding-base", "7", "-fimage-binding-base", "frag", "30"],
    ["-ftexture-binding-base", "8", "-fsampler-binding-base", "16", "-fimage-binding-base", "5"],
    ["-finvert-y"],
    ["-fnan-clamp"],
    ["-fhlsl-offsets"],
    ["-flimit=MaxLights 1 MaxDrawBuffers 3"],
]
FRAGMENT = """#version 450
#include "inner/tint.h"
layout(location = 0) out vec4 pixel;
void main() { float level = tint(); pixel = vec4(level); }
"""
TREE = {
    "sky/main.frag": FRAGMENT,
    "sky/inner/tint.h": "#include <level.h>\nfloat tint() { return LEVEL; }\n",
    "common/level.h": "#define LEVEL 0.5\n",
}


def glslc(directory, *arguments):
    command = [GLSLC, "--target-env=vulkan1.1", *arguments, "-o", "-"]
    return subprocess.run(command, cwd=directory, check=True, capture_output=True).stdout


def build(directory, *arguments, **options):
    spvgen("build", *arguments, "-o", "out", "--emit", "spv", cwd=directory, **options)
    return read_tree(directory / "out")


def project(*lists):
    rules = [{"source": "a.vert", "name": f"v{i}", "options": o} for i, o in enumerate(lists)]
    return "spvgen: 1\nshaders: " + json.dumps(rules)


def test_each_option_of_a_rule_gives_the_bytes_of_glslc(tmp_path):
    write_tree(tmp_path, {"a.vert": LOOSE, "spvgen.yaml": project(*OPTIONS)})
    expected = {
        f"v{i}.spv": glslc(tmp_path, "a.vert", *AUTO, *options) for i, options in enumerate(OPTIONS)
    }
    assert len(set(expected.values())) >= len(OPTIONS) - 1  # an old glslang ignores -finvert-y
    assert build(tmp_path, ".", "-O0", *AUTO) == expected


@pytest.mark.parametrize("compiler", [[], BY_GLSLC])
def test_the_same_options_are_flags(tmp_path, compiler):
    write_tree(tmp_path, {"a.vert": LOOSE})
    flags = [*AUTO, *(word for options in OPTIONS for word in options)]
    built = build(tmp_path, "a.vert", "-O0", *flags, *compiler)
    assert built == {"a_vert.spv": glslc(tmp_path, "a.vert", *flags)}


def test_options_reach_the_optimiser_and_the_shards(tmp_path):
    lists = [[], ["-fpreserve-bindings"], ["-O0"], ["-O0", "--pass=--strip-debug"], ["-gVS"]]
    write_tree(tmp_path, {"a.vert": LOOSE, "spvgen.yaml": project(*lists)})
    built = build(tmp_path, ".", *AUTO, "--target-spv=spv1.4")
    assert len(set(built.values())) == len(lists)
    assert len(built["v1.spv"]) > len(built["v0.spv"])
    assert b"filtering" in built["v2.spv"] and b"filtering" not in built["v3.spv"]
    flags = [".", *AUTO, "--target-spv=spv1.4", "--emit", "spv", "--no-cache"]
    spvgen("split", *flags, "--shards", "1", "-o", "jobs", cwd=tmp_path)
    (jobs,) = (tmp_path / "jobs").glob("*.jobs")
    spvgen("shard", jobs, "-o", "0.results", "--no-cache", cwd=tmp_path)
    spvgen("merge", *flags, "--from", "0.results", "-o", "merged", "-Werror", cwd=tmp_path)
    assert read_tree(tmp_path / "merged") == built


def test_passes_that_keep_names_see_a_renamed_variable(tmp_path):
    for name in ("filtering", "smoothing"):
        write_tree(tmp_path, {"a.vert": LOOSE.replace("filtering", name)})
        built = build(tmp_path, "a.vert", *AUTO, "-O0", "--pass", "compact-ids")
        assert name.encode() in built["a_vert.spv"]


@pytest.mark.parametrize("operands", [["."], ["a.vert", "-flimit-file", "limits.conf"]])
def test_an_edit_to_a_file_of_limits_is_seen(tmp_path, operands):
    write_tree(tmp_path, {"a.vert": LOOSE, "spvgen.yaml": project(["-flimit-file", "limits.conf"])})
    for count in (2, 3):
        write_tree(tmp_path, {"limits.conf": f"MaxDrawBuffers {count}\r\nwhileLoops 1\r\n"})
        (module,) = build(tmp_path, *operands, *AUTO, "-O0", "--depfile", "d").values()
        assert module == glslc(tmp_path, "a.vert", *AUTO, "-flimit-file", "limits.conf")
    assert "limits.conf" in (tmp_path / "d").read_text()


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--target-spv=spv2.0"], 2, "invalid value 'spv2.0'"),
        (["-std=451"], 2, "invalid value '451'"),
        (["-flimit=MaxLamps 1"], 2, "invalid resource limit: MaxLamps"),
        (["-fubo-binding-base", "vert"], 2, "-fubo-binding-base"),
        (["--pass=--polish"], 1, "no pass '--polish'"),
        (["-gVS", *BY_GLSLC], 1, "glslc has no -gVS"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, flags, status, said):
    write_tree(tmp_path, {"a.vert": LOOSE})
    assert said in spvgen("check", "a.vert", *AUTO, *flags, cwd=tmp_path, status=status).stderr


def test_a_wrong_option_of_a_rule_is_reported_at_its_line(tmp_path):
    write_tree(tmp_path, {"a.vert": LOOSE, "spvgen.yaml": project(["-fpolish"])})
    said = spvgen("list", ".", cwd=tmp_path, status=1).stderr
    assert "spvgen.yaml:2:" in said and "'-fpolish' is no compiler option" in said


def test_debug_information_names_files_as_glslc_does(tmp_path):
    write_tree(tmp_path, TREE)
    flags = ["sky/main.frag", "-I", "common", "-g", "-O0"]
    assert build(tmp_path, *flags) == {"main_frag.spv": glslc(tmp_path, *flags)}
    (module,) = build(tmp_path, *flags, *BY_GLSLC).values()
    assert all(name.encode() + b"\0" in module for name in TREE)


@pytest.mark.parametrize("flag", ["-g", "-gVS"])
def test_debug_information_is_equal_from_two_checkouts(tmp_path, flag):
    first = write_tree(tmp_path / "first", TREE)
    second = Path(shutil.copytree(first, tmp_path / "deeper/second"))
    one, other = (
        build(root, root / "sky/main.frag", "-I", root / "common", flag, "-O0", "--no-cache")
        for root in (first, second)
    )
    assert one == other
    assert b"../common/level.h\0" in one["main_frag.spv"]
    assert (b"NonSemantic.Shader.DebugInfo" in one["main_frag.spv"]) == (flag == "-gVS")


def test_a_struct_from_a_header_can_be_debugged(tmp_path):
    text = '#version 450\n#include "pair.h"\nlayout(binding = 0) buffer Out { Pair pair; };\n'
    files = {"a.comp": text + "void main() { pair.a = 1; }\n"}
    write_tree(tmp_path, {**files, "pair.h": "\n" * 20 + "struct Pair { int a; int b; };\n"})
    assert b"NonSemantic" in build(tmp_path, "a.comp", "-gVS", "-Werror")["a_comp.spv"]


def test_source_level_debugging_keeps_the_stage_and_limits_of_glslc(tmp_path):
    text = "#version 450\n#pragma shader_stage(fragment)\nfloat fits[9 - gl_MaxDrawBuffers];\n"
    write_tree(tmp_path, {"a.vert": text + "void main() { discard; }\n"})
    assert b"NonSemantic" in build(tmp_path, "a.vert", "-gV", "-O0")["a_vert.spv"]


def test_glsl_is_not_taken_for_hlsl(tmp_path):
    both = "#ifdef D3D\nfloat4 main() : SV_Target { return 1; }\n#endif\nvoid main() {}\n"
    write_tree(tmp_path, {"a.frag": both, "b.slang": "#version 450\nvoid main() {}\n"})
    assert "no GLSL shader" in spvgen("check", "a.frag", cwd=tmp_path, status=1).stderr
    spvgen("check", "a.frag", "-std=450", cwd=tmp_path)
    spvgen("check", "b.slang", "-fshader-stage=frag", cwd=tmp_path)


def test_errors_name_the_flag_that_helps(tmp_path):
    rays = "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}\n"
    write_tree(tmp_path, {"a.rgen": rays, "b.glsl": "float level() { return 0.5; }\n"})
    assert "--target-env" in spvgen("check", "a.rgen", cwd=tmp_path, status=1).stderr
    assert "--source b.glsl" in spvgen("check", "b.glsl", cwd=tmp_path, status=1).stderr
