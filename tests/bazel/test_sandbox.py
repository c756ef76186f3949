"""The example, built and run by Bazel in its sandbox."""

import hashlib
import json
import shutil
import subprocess
import tarfile

from support import GLSLC, read_tree, spvgen, write_tree

SHADERS = """offset_double offset_float scale_double scale_float
screen_vert tonemap_frag clear_32 clear_64"""
SANDBOXED = "--spawn_strategy=sandboxed"


def mnemonics(actions):
    return sorted(action["mnemonic"] for action in actions)


def expect_the_bytes_of_a_single_run(workspace, out):
    spvgen("build", "arithmetic", "-o", out, "--name=arithmetic", "--parts=8", cwd=workspace.root)
    assert read_tree(workspace.root / "bazel-bin/arithmetic.spvgen") == read_tree(out)


def test_the_example_runs(workspace, tmp_path):
    actions = workspace.build(SANDBOXED, "//:app")
    assert len(actions) == 3 * 2 + 4 + 2 + 2
    assert all("sandbox" in action["runner"] for action in actions)
    printed = workspace.run("run", SANDBOXED, "//:app")
    assert printed.splitlines() == [f"{name} 07230203" for name in SHADERS.split()]
    expect_the_bytes_of_a_single_run(workspace, tmp_path)


def test_an_edit_reruns_only_the_shards_that_it_reaches(workspace, tmp_path):
    workspace.build(SANDBOXED, "//:app")
    (workspace.root / "arithmetic/index.glslh").write_text("#define INDEX 7\n")
    actions = mnemonics(workspace.build(SANDBOXED, "//:app"))
    # The header has one user, whose two variants may be in two shards.
    assert actions[0] == "SpvgenMerge" and actions[-1] == "SpvgenSplit"
    assert 1 <= actions.count("SpvgenShard") <= 2
    expect_the_bytes_of_a_single_run(workspace, tmp_path)


def test_an_error_names_the_line(workspace):
    shader = workspace.root / "post/colour.glsl"
    text = shader.read_text()
    shader.write_text(text.replace("1 +", "undeclared +"))
    assert "post/colour.glsl:1" in workspace.run("build", SANDBOXED, "//:post", fails=True)
    shader.write_text(text)


def test_without_the_sandbox_a_subpackage_is_not_read_in_secret(workspace):
    text = "#version 450\nvoid main() {}\n"
    more = write_tree(workspace.root / "arithmetic/more", {"BUILD": "", "extra.glsl": text})
    (workspace.root / "arithmetic/index.glslh").write_text("#define INDEX 8\n")
    said = workspace.run("build", "--spawn_strategy=local", "//:arithmetic_generate", fails=True)
    shutil.rmtree(more)
    assert "extra.glsl: error: the build reads this file" in said


def kernel(value, *lines):
    head = ["#version 450", *lines, "layout(binding = 0) buffer B { int y; };"]
    return "\n".join([*head, f"void main() {{ y = {value}; }}\n"])


EVERY_ATTRIBUTE = {
    "BUILD": """
load("@spvgen//:defs.bzl", "spvgen_registry")
load("@spvgen//:toolchain.bzl", "spvgen_toolchain")

otherwise = "//conditions:default"

spvgen_registry(
    name = "sources",
    trees = ["tree"],
    files = select({otherwise: ["deep/er/plain.comp", "deep/er/dropped.comp"]}),
    srcs = select({otherwise: ["inc/value.h", "tree/made_of.glsl"]}),
    includes = select({otherwise: ["inc"]}),
    defines = select({otherwise: ["MORE=3"]}),
    preludes = ["helpers.py"],
    renders = ["names.h.in"],
    keep = ["used.keep"],
    base = "deep",
    compress = True,
    flags = select({otherwise: ["-O0", "--emit=spv"]}),
    outs = ["er_plain_comp.spv", "made_of.spv"],
    shards = select({otherwise: 2}),
    parts = 3,
    tags = ["marked"],
    visibility = ["//visibility:public"],
)

genrule(name = "header", outs = ["made/inc/value.h"], cmd = "echo '#define VALUE 5' >$@")
genrule(name = "ready", srcs = ["ready.bin"], outs = ["made/blur.spv"], cmd = "cp $< $@")
genrule(name = "copy", srcs = ["ready.glsl"], outs = ["made/tree/copy.glsl"], cmd = "cp $< $@")

spvgen_registry(
    name = "generated",
    trees = ["made/tree"],
    files = ["made/plain.comp", ":ready"],
    srcs = [":header", ":copy"],
    includes = ["made/inc"],
    defines = ["MORE=1"],
    base = "made",
    shards = 1,
    parts = 1,
)

cc_binary(name = "user", srcs = ["user.cc"], deps = [":sources", "@spvgen//:runtime"])

# A toolchain of the project's own, which cannot work without its `data`.
spvgen_toolchain(name = "wrapped", program = "wrapper.sh", data = ["real_path.txt"])
toolchain(name = "own", toolchain = ":wrapped", toolchain_type = "@spvgen//:toolchain_type")
""",
    "tree/made_of.glsl": kernel("${twice(2)}"),
    "deep/er/plain.comp": kernel("VALUE + MORE", "#include <value.h>"),
    "deep/er/dropped.comp": kernel(0),
    "inc/value.h": "#define VALUE 4\n",
    "helpers.py": "def twice(x):\n    return 2 * x\n",
    "names.h.in": "#define SHADER_COUNT ${len(shaders)}\n",
    "used.keep": "# spvgen keep-list 1\nmade_of\ner_plain_comp\n",
    "made/plain.comp": kernel("VALUE + MORE", "#include <value.h>"),
    "made/tree/own.glsl": kernel(1),
    "ready.glsl": kernel(2),
    "user.cc": """#include "names.h"
#include "sources.h"
#include <spvgen/compute.hpp>
#include <spvgen/unpack.h>
int main() {
    spvgen_unpacked code;
    return SHADER_COUNT != 2 || spvgen_unpack(spvgen_find(&sources, "made_of"), &code) != 0;
}
""",
    "wrapper.sh": '#!/bin/sh\nexec "$(cat every/real_path.txt)" "$@"\n',
}


def test_every_attribute(workspace, prefix, tmp_path):
    package = write_tree(workspace.root / "every", EVERY_ATTRIBUTE)
    (package / "real_path.txt").write_text(str(prefix / "bin/spvgen"))
    (package / "wrapper.sh").chmod(0o755)
    ready = [GLSLC, "-fshader-stage=compute", "ready.glsl", "-o", "ready.bin"]
    subprocess.run(ready, cwd=package, check=True)
    built = workspace.root / "bazel-bin/every"

    workspace.run("run", SANDBOXED, "//every:user")
    command = """tree deep/er/plain.comp deep/er/dropped.comp -I inc -DMORE=3 --prelude helpers.py
        --render names.h.in --keep used.keep --base deep --compress --name sources --parts 3
        --emit c,spv -O0"""
    spvgen("build", *command.split(), "-o", tmp_path, cwd=package)
    assert read_tree(built / "sources.spvgen") == read_tree(tmp_path)
    assert len(list(built.glob("sources.shards/*.shard"))) == 2
    tagged = workspace.run("query", "attr(tags, marked, //every:all)").split()
    assert tagged == ["//every:sources", "//every:sources_generate"]

    actions = workspace.build(SANDBOXED, "--extra_toolchains=//every:own", "//every:generated")
    assert {action["commandArgs"][0] for action in actions} == {"every/wrapper.sh"}
    manifest = (built / "generated.spvgen/generated.json").read_text()
    names = {shader["name"] for shader in json.loads(manifest)["shaders"]}
    assert names == {"plain_comp", "blur", "own", "copy"} and "bazel-out" not in manifest


def test_a_select_that_cannot_work_is_named(workspace):
    rule = 'spvgen_registry(name = "k", trees = select({"//conditions:default": ["s"]}))'
    text = f'load("@spvgen//:defs.bzl", "spvgen_registry")\n{rule}\n'
    write_tree(workspace.root / "chosen", {"BUILD": text})
    assert "trees decides what files" in workspace.run("build", "//chosen:k", fails=True)


def test_an_installation_with_lib64_named_by_its_path(workspace, prefix, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "moved")
    [description] = moved.rglob("spvgen.pc")
    description.parent.parent.rename(moved / "lib64")
    module = workspace.root / "MODULE.bazel"
    text = module.read_text()
    source = "#include <spvgen/unpack.h>\nint main(void) { spvgen_unpacked u = {0}; %s; }\n"
    source %= "spvgen_unpack_release(&u)"
    rule = 'cc_binary(name = "a", srcs = ["a.c"], deps = ["@spvgen//:runtime"])'
    write_tree(workspace.root / "linked", {"BUILD": rule, "a.c": source})
    choice = """
bazel_dep(name = "platforms", version = "0.0.9")
spvgen = use_extension("@spvgen//:extensions.bzl", "spvgen")
spvgen.release(path = "%s", exec_compatible_with = ["@platforms//os:%s"])
"""
    try:
        module.write_text(text + choice % (moved, "linux"))
        workspace.run("run", SANDBOXED, "//linked:a")
        module.write_text(text + choice % (moved, "windows"))
        assert "No matching toolchains" in workspace.run("build", "//:post", fails=True)
    finally:
        module.write_text(text)


def test_the_toolchain_from_a_tarball(workspace, prefix, tmp_path):
    with tarfile.open(tmp_path / "spvgen.tar", "w") as tarball:
        tarball.add(prefix, "spvgen-release")
    digest = hashlib.sha256((tmp_path / "spvgen.tar").read_bytes()).hexdigest()
    with open(workspace.root / "MODULE.bazel", "a") as module:
        module.write(f"""
spvgen = use_extension("@spvgen//:extensions.bzl", "spvgen")
spvgen.release(
    urls = ["file://{tmp_path}/spvgen.tar"],
    sha256 = "{digest}",
    strip_prefix = "spvgen-release",
)
""")
    printed = workspace.run("run", SANDBOXED, "--norepository_disable_download", "//:app")
    assert len(printed.splitlines()) == len(SHADERS.split())
    (program,) = (workspace.home / "output/external").glob("*spvgen_release/bin/spvgen")
    assert not program.is_symlink()
