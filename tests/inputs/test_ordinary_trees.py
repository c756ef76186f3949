"""Search directories as people have them: glslc builds each shader, so spvgen must too."""

import json
import re
import subprocess

import pytest
from shaders import build, glslc, needs_shaderc, shader
from support import GLSLC, read_tree, spvgen, write_tree
from trees import SHADER, assert_error, entry, expand, names, run_list

VERTEX = "#version 450\nvoid main() { gl_Position = vec4(1); }\n"
FRAGMENT = "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(1); }\n"

TREES = {
    "headers that share a name": {
        "fft/fft.comp": shader("N", '#include "common.glsl"'),
        "fft/common.glsl": "#define N 1\n",
        "sort/sort.glsl": shader("N", '#include "common.glsl"'),
        "sort/common.glsl": "#define N 2\n",
        "common.glsl": "#error the one beside the shader is meant\n",
    },
    "a header with the name of a shader": {
        "k.glsl": shader("N", '#include "lib/all.glsl"'),
        "k.h": "",
        "lib/all.glsl": '#include "k.glsl"\n',
        "lib/k.glsl": "#define N 3\n",
    },
    "a template's include by its path": {
        "a/k.glsl": shader("N + M", '#include "../lib/n.glsl"', '#include "m.inc"'),
        "a/m.inc": "#define M 5\n",
        "lib/n.glsl": "#define N 4\n",
    },
    "a .comp as a header": {
        "k.comp": shader("N", '#include "n.comp"'),
        "n.comp": "#define N 6\n",
        "other/n.comp": "#define N 7\n",
    },
    "a .comp.glsl with backslashes and LINT": {
        "k.comp.glsl": shader("N", "// C:\\new\\x", "#define N 8 // LINT"),
    },
    "legacy encodings in comments": {
        "k.comp": shader("N", "// 足し算", '#include "n.glsl"').encode("shift_jis"),
        "t.glsl": shader("N", '#include "n.glsl"'),
        "n.glsl": "// café\r\n#define N 9\r\n".encode("latin-1"),
    },
    "files that nothing uses": {
        "k.glsl": shader(10),
        "host.h": "#define PRICE ${\n",
        "binary.h": b"\0\1\2",
        "wide.glslh": "x".encode("utf-32"),
        "mkdocs.yaml": "plugins: !!python/name:thing\n",
    },
}


@needs_shaderc
@pytest.mark.parametrize("tree", TREES)
def test_each_shader_has_the_bytes_of_glslc(tmp_path, tree):
    write_tree(tmp_path / "src", TREES[tree])
    build(tmp_path)
    command = [GLSLC, "-fshader-stage=compute", "--target-env=vulkan1.1", "-O", "-o", "-"]
    expected = {
        path.name.split(".")[0] + ".spv": subprocess.check_output([*command, path])
        for path in (tmp_path / "src").rglob("*.*")
        if path.read_bytes().startswith(b"#version")
    }
    actual = read_tree(tmp_path / "out")
    assert {name: actual[name] for name in actual if name.endswith(".spv")} == expected


@needs_shaderc
def test_a_header_found_by_its_path_is_expanded(tmp_path):
    files = {"k.glsl": shader("N", '#include "a/n.h"'), "a/n.h": "#define N ${6 * 7}", "n.h": ""}
    build(write_tree(tmp_path / "src", files).parent)
    assert (tmp_path / "out/k.spv").read_bytes() == glslc(tmp_path, shader(42), "-O")


@needs_shaderc
def test_a_faulty_header_fails_the_build_once_it_is_used(tmp_path):
    write_tree(tmp_path / "src", {"k.glsl": shader(1, '#include "n.h"'), "n.h": "\n${oops}\n"})
    assert_error(build(tmp_path, status=1), "src/n.h:2", "oops")


@needs_shaderc
def test_a_shared_name_needs_its_path(tmp_path):
    files = {"k.glsl": shader(1, '#include "n.h"'), "a/n.h": "", "b/n.h": ""}
    write_tree(tmp_path / "src", files)
    assert_error(build(tmp_path, status=1), "src/k.glsl:2", "several files")


def test_headers_that_share_a_name_are_expanded_under_their_paths(tmp_path):
    files = expand(tmp_path, {"a/n.h": "${1}", "b/n.h": "${2}", "n.glslh": "3"})
    assert files == {"a_n_h.h": "1\n", "b_n_h.h": "2\n", "n.glslh": "3\n"}


def test_an_entry_for_two_headers_is_refused(tmp_path):
    result = run_list(tmp_path, {"a/t.h": "", "b/t.h": "", "t.yaml": entry()}, status=1)
    assert_error(result, "in/t.yaml:1", "in/a/t.h", "in/b/t.h")


def follow_advice(directory, result):
    lines = re.findall(r"note: ((?:spvgen|shaders): .*)", result.stderr)
    assert len(lines) == 2, result.stderr
    write_tree(directory / "in", {"spvgen.yaml": "\n".join(lines)})
    strict = ["-Werror", "-Wno-glslc-not-used"]
    spvgen("build", "in", "-o", "out", *strict, "--glslc", GLSLC, cwd=directory)
    return json.loads((directory / "out/shaders.json").read_text())["shaders"]


@pytest.mark.parametrize(
    "paths, expected",
    [
        (["a/k.comp", "b/k.comp"], ["a_k_comp", "b_k_comp"]),
        (["k.x.glsl", "k.y.glsl"], ["k_x", "k_y"]),
        (["k.comp", "k.glsl"], ["k", "k_comp"]),
    ],
)
def test_the_project_file_in_the_error_settles_an_ambiguity(tmp_path, paths, expected):
    files = {path: shader("N", '#include "n.glsl"') for path in paths}
    files.update({path: "#define N 1\n" for path in ("n.glsl", "a/n.glsl", "b/n.glsl")})
    shaders = follow_advice(tmp_path, run_list(tmp_path, files, status=1))
    assert sorted(each["name"] for each in shaders) == expected


def test_every_stage_is_built_and_named_as_a_shader_file_is(tmp_path):
    files = {
        "k.comp": SHADER,
        "t.vert": VERTEX,
        "post/t.vert": VERTEX,
        "t.frag.glsl": FRAGMENT,
        "p.glsl": VERTEX.replace("\n", "\n#pragma shader_stage(vertex)\n", 1),
        "fluid.mesh.glsl": SHADER.replace("\n", "\n#pragma shader_stage(compute)\n", 1),
        "comment.glsl": SHADER + "// #pragma shader_stage(vertex)\n",
    }
    listing = json.loads(run_list(tmp_path, files, "--json", "-Werror").stdout)["shaders"]
    assert [each["name"] for each in listing][:3] == ["comment", "fluid", "k"]
    (tmp_path / "in/comment.glsl").unlink()
    spvgen("build", "in", "-o", "out", "--glslc", GLSLC, cwd=tmp_path)
    built = json.loads((tmp_path / "out/shaders.json").read_text())["shaders"]
    assert {each["name"]: each["stage"] for each in built} == {
        "fluid": "compute",
        "k": "compute",
        "p": "vertex",
        "post_t_vert": "vertex",
        "t_frag": "fragment",
        "t_vert": "vertex",
    }


def test_a_stage_that_a_rule_or_the_command_line_names_is_built_once(tmp_path):
    assert names(tmp_path, {"t.vert": VERTEX}, "./in/t.vert", "-Werror") == ["t_vert"]
    rules = "spvgen: 1\nshaders: [{tree: .}, {source: t.vert, name: mine}]"
    assert names(tmp_path, {"spvgen.yaml": rules, "u.frag": FRAGMENT}) == ["mine", "u_frag"]


def test_a_later_directory_replaces_another_stage_only_at_the_same_path(tmp_path):
    write_tree(tmp_path / "more", {"sea/main.frag": FRAGMENT, "sky/main.frag": FRAGMENT})
    files = {"land/main.frag": FRAGMENT, "sky/main.frag": "#version 450\n#error replaced\n"}
    assert names(tmp_path, files, "more") == ["land_main_frag", "sky_main_frag", "sea_main_frag"]
    spvgen("check", "in", "more", "--glslc", GLSLC, cwd=tmp_path)


def test_a_file_with_main_that_nothing_includes_is_a_shader(tmp_path):
    body = "void main() {}\n"
    files = {"a.glsl": '${"#version 450"}\n' + body, "body.glsl": body}
    files["b.glsl"] = '#version 450\n#include "body.glsl"\n'
    assert names(tmp_path, files) == ["a", "b"]


@needs_shaderc
def test_an_entry_takes_a_template_of_another_stage(tmp_path):
    files = {
        "t.vert.glsl": VERTEX.replace("1", "${N}"),
        "t.frag": FRAGMENT,
        "t.yaml": entry("{N: 1}", items="[{NAME: v}]", stem="t.vert")
        + entry(items="[{NAME: f}]", stem="t.frag"),
    }
    write_tree(tmp_path / "src", files)
    build(tmp_path, "-Werror")
    for name, text, stage in [("v", VERTEX, "vert"), ("f", FRAGMENT, "frag")]:
        expected = glslc(tmp_path, text, f"-fshader-stage={stage}", "-O")
        assert (tmp_path / f"out/{name}.spv").read_bytes() == expected
    write_tree(tmp_path / "src", {"t.yaml": entry()})
    assert_error(build(tmp_path, status=1), "src/t.yaml:1", "give the stage too")


@pytest.mark.parametrize("name", ["blur.hlsl", "blur.slang"])
def test_hlsl_and_slang_get_a_pointer_to_spv_files(tmp_path, name):
    assert ".spv files" in run_list(tmp_path, {name: "[numthreads(1, 1, 1)] void f() {}"}).stderr


def test_yaml_that_may_be_a_variant_file_is_still_read(tmp_path):
    result = run_list(tmp_path, {"t.glsl": SHADER, "x.yaml": "t:\n  variants: []\n"}, status=1)
    assert_error(result, "in/x.yaml:2", "unknown key")


def test_a_project_file_further_down_is_pointed_out(tmp_path):
    files = {"sub/k.comp": SHADER, "sub/spvgen.yaml": "spvgen: 1\nshaders: [{source: k.comp}]\n"}
    assert "a project file counts only when" in run_list(tmp_path, files).stderr


def test_a_variant_file_may_still_be_named_spvgen_yaml(tmp_path):
    files = {"spvgen.glsl": SHADER, "spvgen.yaml": entry(items="[{NAME: v}]", stem="spvgen")}
    assert names(tmp_path, files) == ["v"]


def test_a_header_that_replaces_a_shader_gets_a_warning(tmp_path):
    write_tree(tmp_path, {"patch/blur.glslh": "#define R 3\n"})
    result = run_list(tmp_path, {"blur.glsl": SHADER}, "patch")
    assert "in/blur.glsl: warning" in result.stderr and "patch/blur.glslh" in result.stderr


@needs_shaderc
@pytest.mark.parametrize("flags", [["-o", "src/conv"], ["-o", "out", "--cache", "src/conv"]])
def test_shaders_in_a_written_directory_get_a_warning(tmp_path, flags):
    write_tree(tmp_path / "src", {"a.glsl": SHADER, "conv/b.glsl": SHADER})
    for _ in range(2):
        assert "src/conv/b.glsl: warning" in spvgen("build", "src", *flags, cwd=tmp_path).stderr


@needs_shaderc
def test_the_outputs_of_an_earlier_build_are_no_sources(tmp_path):
    write_tree(tmp_path / "in", {"t.glsl": SHADER, "t.yaml": entry(items="[{NAME: old}]")})
    for _ in range(2):
        spvgen("build", "in", "-o", "in/gen", "--emit", "c,glsl", "-Werror", cwd=tmp_path)
    files = {"t.yaml": entry(items="[{NAME: new}]"), "gen/mine.glsl": SHADER}
    assert names(tmp_path, files) == ["new", "mine"]
