"""The example's registries, built by remote execution."""

from buildbox import buildbox
from support import read_tree, spvgen

TARGETS = ["//:arithmetic_generate", "//:post_generate", "//:variants_generate"]


def test_remote_execution(workspace, tmp_path):
    def runners():
        return sorted(action["runner"] for action in workspace.build(*remote, *TARGETS))

    def expect_the_bytes_of_a_single_run():
        out = tmp_path / "single"
        flags = ["--name=arithmetic", "--parts=8"]
        spvgen("build", "arithmetic", "-o", out, *flags, cwd=workspace.root)
        assert read_tree(workspace.root / "bazel-bin/arithmetic.spvgen") == read_tree(out)

    with buildbox(tmp_path / "server") as remote:
        assert runners() == ["remote"] * 14
        expect_the_bytes_of_a_single_run()

        workspace.run("clean")
        assert runners() == ["remote cache hit"] * 14
        expect_the_bytes_of_a_single_run()

        (workspace.root / "arithmetic/index.glslh").write_text("#define INDEX 7\n")
        assert 3 <= runners().count("remote") <= 4
        expect_the_bytes_of_a_single_run()
