"""The example, built and run by Bazel in its sandbox."""

import shutil
import tarfile

from support import read_tree, spvgen, write_tree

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


def test_the_toolchain_from_a_tarball(workspace, prefix, tmp_path):
    with tarfile.open(tmp_path / "spvgen.tar", "w") as tarball:
        tarball.add(prefix, "spvgen-release")
    with open(workspace.root / "MODULE.bazel", "a") as module:
        module.write(f"""
spvgen = use_extension("@spvgen//:extensions.bzl", "spvgen")
spvgen.release(urls = ["file://{tmp_path}/spvgen.tar"], strip_prefix = "spvgen-release")
""")
    printed = workspace.run("run", SANDBOXED, "--norepository_disable_download", "//:app")
    assert len(printed.splitlines()) == len(SHADERS.split())
    (program,) = (workspace.home / "output/external").glob("*spvgen_release/bin/spvgen")
    assert not program.is_symlink()
