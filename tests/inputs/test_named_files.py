"""Shaders named on the command line are built as glslc builds them."""

import json
import subprocess

import pytest
from shaders import needs_shaderc, shader
from support import GLSLC, read_tree, spvgen, write_tree
from trees import SHADER, assert_error


def listed(directory, *arguments):
    return spvgen("list", *arguments, cwd=directory).stdout.splitlines()


def reference(directory, *arguments):
    command = [GLSLC, "--target-env=vulkan1.1", "-O", *arguments, "-o", "-"]
    return subprocess.check_output(command, cwd=directory)


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ("s/a.comp s/post/blur.frag", "a_comp post_blur_frag"),
        ("s/post/blur.frag", "blur_frag"),
        ("s/post/blur.frag --base s", "post_blur_frag"),
        ("s/post/blur.frag s/postfix/x--y.vert.glsl", "post_blur_frag postfix_x_y_vert"),
        ("./s/a.comp s/post/../a.comp s//post/blur.frag", "a_comp post_blur_frag"),
        ("s/a.comp s/ready.vert.spv", "a_comp ready_vert"),
        ("tree s/a.comp", "t a_comp"),
    ],
)
def test_names(tmp_path, arguments, expected):
    paths = "s/a.comp s/post/blur.frag s/postfix/x--y.vert.glsl s/ready.vert.spv tree/t.glsl"
    write_tree(tmp_path, {path: SHADER for path in paths.split()})
    assert listed(tmp_path, *arguments.split()) == expected.split()


@needs_shaderc
@pytest.mark.parametrize(
    "flags",
    [
        ["-DFLAG", "-DF(x)=x + 1"],
        ["-DFLAG=", "-DF(x)=x", "--target-env=vulkan1.3"],
        ["-DF(x)=2 * x", "--target-env=vulkan"],
    ],
)
def test_flags_of_glslc(tmp_path, flags):
    lines = ['#include "n.glsl"', "#ifndef FLAG", "#define FLAG + 9", "#endif"]
    files = {"s/k.comp": shader("F(N) FLAG", *lines), "s/n.glsl": "// ${x}\n#define N 3 // LINT\n"}
    write_tree(tmp_path, files)
    expected = reference(tmp_path, *flags, "s/k.comp")
    spvgen("build", "s/k.comp", "-o", "out", "--emit", "spv", *flags, cwd=tmp_path)
    assert (tmp_path / "out/k_comp.spv").read_bytes() == expected
    write_tree(tmp_path, {"s/n.glsl": "#define N 3\n"})
    spvgen("build", "s", "-o", "out", "--emit", "spv", *flags, cwd=tmp_path)
    assert (tmp_path / "out/k.spv").read_bytes() == expected


@needs_shaderc
@pytest.mark.parametrize("stage", ["comp", "vertex", "frag"])
def test_a_file_whose_name_tells_no_stage(tmp_path, stage):
    write_tree(tmp_path, {"k.glsl": SHADER})
    command = ["build", "k.glsl", "-o", "out", "--emit", "spv"]
    assert_error(spvgen(*command, cwd=tmp_path, status=1), "k.glsl", "-fshader-stage")
    flag = f"-fshader-stage={stage}"
    spvgen(*command, flag, cwd=tmp_path)
    assert (tmp_path / "out/k.spv").read_bytes() == reference(tmp_path, flag, "k.glsl")


@needs_shaderc
def test_a_later_definition_wins(tmp_path):
    write_tree(tmp_path, {"k.comp": shader("N")})
    spvgen("build", "k.comp", "-o", ".", "--emit", "spv", "-DN=1", "-DN=2", cwd=tmp_path)
    assert (tmp_path / "k_comp.spv").read_bytes() == reference(tmp_path, "-DN=2", "k.comp")


def test_a_bare_definition_is_true_to_a_template(tmp_path):
    write_tree(tmp_path, {"in/t.glsl": "${FLAG}"})
    spvgen("expand", "in", "-o", "out", "-DFLAG", "-DF(x)=x", cwd=tmp_path)
    assert read_tree(tmp_path / "out") == {"t.glsl": b"True\n"}


@needs_shaderc
def test_ready_spirv_gets_the_registry_of_its_source(tmp_path):
    write_tree(tmp_path, {"k.comp": shader(1)})
    write_tree(tmp_path, {"k.comp.spv": reference(tmp_path, "-O0", "k.comp")})
    manifests = []
    for source in ("k.comp", "k.comp.spv"):
        out = tmp_path / f"{source} out"
        spvgen("build", source, "-O0", "-o", out, "--emit", "c,spv,glsl", cwd=tmp_path)
        assert (out / "k_comp.spv").read_bytes() == (tmp_path / "k.comp.spv").read_bytes()
        manifests.append(json.loads((out / "shaders.json").read_text()))
    assert manifests[0] == manifests[1]


def test_response_files(tmp_path):
    paths = ["a b.comp", "it's.comp", "c d.comp", "back\\slash.comp", "@own.comp", "e.comp"]
    write_tree(tmp_path, {path: SHADER for path in paths})
    words = '\ufeff"a b.comp"\r\n"it\'s.comp" c\\ d.comp\tback\\slash.comp @own.comp @inner'
    write_tree(tmp_path, {"list": words, "inner": "e.comp --only '^[^e]'\n"})
    expected = ["a_b_comp", "it_s_comp", "c_d_comp", "back_slash_comp", "_own_comp"]
    assert listed(tmp_path, "@list") == expected


@pytest.mark.parametrize(
    "arguments, status, place, cause",
    [
        ("blurr.comp", 1, "blurr.comp", "did you mean 'blur.comp'"),
        ("blur.comp --base sub", 1, "blur.comp", "not below"),
        ("sub/a.b.comp sub/a_b.comp", 1, "sub/a_b.comp", "sub/a.b.comp"),
        ("x.slang", 1, "x.slang", ".spv files"),
        ("hlsl.frag", 1, "hlsl.frag", ".spv files"),
        ("variants.yaml", 1, "variants.yaml", "name the directory"),
        ("-fshader-stage=vert blur.comp -fshader-stage=frag", 2, "spvgen", "all files"),
        ("@gone", 2, "gone", "cannot read"),
        ("@open", 2, "open:2", "quote"),
        ("@loop", 2, "loop", "name itself"),
        ("blur.comp -DF(x=1", 2, "spvgen", "KEY(x)=VALUE"),
    ],
)
def test_mistakes(tmp_path, arguments, status, place, cause):
    files = {path: SHADER for path in ("blur.comp", "sub/a.b.comp", "sub/a_b.comp", "x.slang")}
    files["hlsl.frag"] = "float4 main() : SV_Target { return 0; }\n"
    files.update({"variants.yaml": "t: {shader_variants: []}", "open": "\n'a", "loop": "@loop"})
    write_tree(tmp_path, files)
    assert_error(spvgen("list", *arguments.split(), cwd=tmp_path, status=status), place, cause)
