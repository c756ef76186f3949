"""Running the cases of fixtures/conformance, whose README describes them."""

from support import FIXTURES, read_tree, spvgen

CASES = sorted(path for path in (FIXTURES / "conformance").iterdir() if path.is_dir())


def run_case(case, directory, scratch):
    """Runs a case on `directory`/in, and checks the outcome. Returns what it said."""
    arguments = case / "args"
    expects_error = (case / "error").exists()
    result = spvgen(
        *("--glsl-paths", "in", "-o", scratch / "out", "-t", scratch / "cache", "--expand-only"),
        "--quiet",
        *(arguments.read_text("utf-8").splitlines() if arguments.exists() else []),
        cwd=directory,
        status=1 if expects_error else 0,
    )
    if expects_error:
        for fragment in (case / "error").read_text("utf-8").splitlines():
            assert fragment in result.stderr
        assert read_tree(scratch / "out") == {}
    else:
        assert read_tree(scratch / "out") == read_tree(case / "expected")
    return result.stderr
