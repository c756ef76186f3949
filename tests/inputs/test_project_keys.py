"""The keys of a project file that stand in for flags, and those that name files."""

import re
import struct

import pytest
from shaders import glslc, needs_shaderc, shader
from support import GLSLC, read_tree, spvgen, write_tree
from test_rules import project
from trees import assert_error, names

pytestmark = needs_shaderc

FILES = {"a.comp": shader(1), "deep/b.comp": shader(2)}
RULE = "shaders: [{source: '**/*.comp'}]"
UNUSED = "shaders: [{source: a.comp, define: {TYPO: 1}}]"
EACH = "render: [{template: one, each: \"inc/${shader['name']}.c\"}]"


def run(tmp_path, command, text, *flags, files=FILES, status=0):
    write_tree(tmp_path / "in", project(text, files))
    output = ["-o", "out"] if command in ("build", "expand") else []
    return spvgen(command, "in", *output, *flags, cwd=tmp_path, status=status)


def test_name_and_emit_give_what_their_flags_do(tmp_path):
    run(tmp_path, "build", f"name: kernels\nemit: [c, spv]\n{RULE}")
    by_keys = read_tree(tmp_path / "out")
    assert {"kernels.h", "a_comp.spv"} <= set(by_keys)
    run(tmp_path / "flags", "build", RULE, "--name", "kernels", "--emit", "c,spv")
    assert read_tree(tmp_path / "flags/out") == by_keys


def test_a_flag_overrides_its_key(tmp_path):
    text = f"name: kernels\nemit: spv\n{RULE}"
    run(tmp_path, "build", text, "--name", "mine", "--emit", "data")
    assert list(read_tree(tmp_path / "out")) == ["mine.spvreg"]


def test_emit_is_only_for_building_and_an_edit_of_it_is_seen(tmp_path):
    run(tmp_path, "build", f"emit: [spv, data]\n{RULE}")
    run(tmp_path, "build", f"emit: data\n{RULE}")
    assert list(read_tree(tmp_path / "out")) == ["shaders.spvreg"]
    assert "binding" in run(tmp_path, "inspect", f"emit: spv\n{RULE}", "--variant", "a_comp",
                            "--json").stdout
    run(tmp_path / "other", "expand", f"emit: spv\n{RULE}")
    assert sorted(read_tree(tmp_path / "other/out")) == ["a_comp.comp", "deep_b_comp.comp"]


@pytest.mark.parametrize(
    "level, flags, said",
    [
        ("error", [], "error:"),
        ("ignore", ["-Werror"], ""),
        ("warn", ["-Werror"], "warning:"),
        ("error", ["-Wno-unused-parameter"], ""),
        ("ignore", ["-Werror=unused-parameter"], "error:"),
    ],
)
def test_warnings(tmp_path, level, flags, said):
    text = f"warnings: {{unused-parameter: {level}}}\n{UNUSED}"
    result = run(tmp_path, "check", text, *flags, status=int(said == "error:"))
    assert said in result.stderr and ("TYPO" in result.stderr) == bool(said)


def test_a_warning_that_the_project_makes_an_error_stops_a_build(tmp_path):
    files = {**FILES, "t/x.yml": ""}
    text = "warnings: {ignored-file: error}\nshaders: [{source: a.comp}, {tree: t}]"
    run(tmp_path, "build", text, files=files, status=1)
    assert read_tree(tmp_path / "out") == {}


def test_the_compiler_is_pinned(tmp_path):
    release = re.search(r"shaderc (\d{4}\.\d+)", spvgen("--version").stdout)[1]
    run(tmp_path, "build", f"compiler: {release}\n{RULE}")
    for flags in [], ["--use-glslc", "--glslc", GLSLC]:
        result = run(tmp_path, "build", f"compiler: '2019.1'\n{RULE}", *flags, status=1)
        assert_error(result, "in/spvgen.yaml:2", "shaderc 2019.1")
    assert run(tmp_path, "list", f"compiler: '2019.1'\n{RULE}").stdout == "a_comp\ndeep_b_comp\n"


def test_output_gives_a_path_with_folders(tmp_path):
    text = "emit: spv\nshaders:\n- source: '**/*.comp'\n  output: ${SOURCE}.spv"
    run(tmp_path, "build", text)
    assert read_tree(tmp_path / "out") == {
        f"{path}.spv": glslc(tmp_path, source, "-O") for path, source in FILES.items()
    }
    run(tmp_path, "build", f"emit: spv\n{RULE}")
    assert sorted(read_tree(tmp_path / "out")) == ["a_comp.spv", "deep_b_comp.spv"]


def test_outputs_in_folders_are_no_sources(tmp_path):
    text = "emit: spv\nshaders:\n- source: '**/*.{comp,spv}'\n  output: x/${SOURCE}.spv"
    write_tree(tmp_path / "in", project(text, FILES))
    for flags in [], ["-O0"]:
        spvgen("build", "in", "-o", "in/gen", "-Werror", *flags, cwd=tmp_path)
    assert names(tmp_path, {}) == ["a_comp", "deep_b_comp"]


def test_each_renders_a_file_for_every_shader(tmp_path):
    files = {**FILES, "one": "${shader['name']} ${len(shaders)}: ${code_words(shader)}\n"}
    files["future.comp"] = shader(3, "#extension GL_EXT_that_no_compiler_has : require")
    rule = "shaders: [{source: '**/*.comp', optional: true}]"
    run(tmp_path, "build", f"emit: spv\n{EACH}\n{rule}", files=files)
    built = read_tree(tmp_path / "out")
    assert sorted(path for path in built if "/" in path) == ["inc/a_comp.c", "inc/deep_b_comp.c"]
    for name, source in ("a_comp", shader(1)), ("deep_b_comp", shader(2)):
        head, words = built[f"inc/{name}.c"].decode().split(":")
        code = [int(word, 0) for word in re.findall(r"\w+", words)]
        assert head == f"{name} 2"
        assert struct.pack(f"<{len(code)}I", *code) == glslc(tmp_path, source, "-O")
    (tmp_path / "in/deep/b.comp").unlink()
    spvgen("build", "in", "-o", "out", cwd=tmp_path)
    assert sorted(read_tree(tmp_path / "out")) == ["a_comp.spv", "inc/a_comp.c"]


# Each is on line 2. Those that are True show in the file's shape alone.
MISTAKES = [
    (f"name: not a name\n{RULE}", "C identifier", True),
    (f"name: ${{1}}\n{RULE}", "without ${...}", True),
    (f"emit: [c, svp]\n{RULE}", "--emit", True),
    (f"warnings: {{spec-id-clsh: error}}\n{RULE}", "did you mean 'spec-id-clash'", False),
    (f"warnings: {{cache: off}}\n{RULE}", "ignore, warn or error", True),
    (f"render: [{{each: '${{1}}'}}]\n{RULE}", "'template' needs a value", True),
    (f"render: [{{template: one, each: one.c}}]\n{RULE}", "a file of its own", True),
    (f"render: [{{template: one, each: '${{1}}'}}]\n{RULE}", "must be a path", False),
    (f"render: [{{template: one, each: '${{1}}.c'}}]\n{RULE}", "clashes with that of", False),
    (f"render: [{{template: one, each: '../${{1}}'}}]\n{RULE}", "leads out", False),
    ("shaders: [{source: a.comp, output: /a.spv}]", "leads out", False),
    ("shaders: [{source: a.comp, output: .shaders.outputs}]", "starts with a dot", False),
    ("shaders: [{source: a.comp, output: [a]}]", "a path", True),
    ("shaders: [{source: '**/*.comp', output: one.spv}]", "that of 'a_comp'", False),
    ("shaders: [{source: a.comp, output: X}, {source: deep/b.comp, output: x/b}]", "clash", False),
]


@pytest.mark.parametrize("text, cause, _", MISTAKES)
def test_mistakes(tmp_path, text, cause, _):
    result = run(tmp_path, "build", text, files={**FILES, "one": ""}, status=1)
    assert_error(result, "in/spvgen.yaml:2", cause)
    assert read_tree(tmp_path / "out") == {}
