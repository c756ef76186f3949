"""What each kind of change rebuilds, and what it leaves alone."""

import os
import re
import shutil
import subprocess

import pytest
from shaders import INVALID_SPIRV, build, explain, glslc, needs_shaderc, shader, variants
from support import GLSLC, SPVGEN, read_tree, spvgen, write_tree

pytestmark = needs_shaderc

BOTH = "compiled and optimised"
SEARCH = ["-I", "first", "-I", "second"]


@pytest.fixture
def tree(tmp_path):
    """A tree that has been built once."""
    files = {
        "src/a.glsl": shader("${N} + INNER", '#include "outer.h"'),
        "src/a.yaml": variants("a", [1, 2]),
        "src/b.glsl": shader("FAR", '#include "far.h"'),
        "src/outer.h": '#include "inner.h"\n',
        "src/inner.h": "#define INNER 10\n",
        "second/far.h": "#define FAR 20\n",
    }
    write_tree(tmp_path, files)
    assert explain(tmp_path, *SEARCH) == dict.fromkeys(["a_1", "a_2", "b"], (BOTH, "it is new"))
    return tmp_path


def identities(directory):
    files = (path for path in directory.iterdir() if path.is_file())
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in files}


def test_new_times_on_the_same_text_touch_nothing(tree):
    before = identities(tree / "out")
    for path in (tree / "src").iterdir():
        os.utime(path, (1, 1))
    assert explain(tree, *SEARCH) == {}
    assert identities(tree / "out") == before


@pytest.mark.parametrize("header, variant", [("src/inner.h", "a_1"), ("second/far.h", "b")])
def test_an_edit_that_keeps_size_and_time_is_seen(tree, header, variant):
    before = (tree / header).stat()
    (tree / header).write_text(re.sub(r"\d0", "77", (tree / header).read_text()))
    os.utime(tree / header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert explain(tree, *SEARCH)[variant] == (BOTH, f"{header} changed")
    value = {"a_1": "1 + 77", "b": "77"}[variant]
    assert (tree / f"out/{variant}.spv").read_bytes() == glslc(tree, shader(value), "-O")


def test_a_comment_in_a_header_skips_the_optimiser_and_touches_nothing(tree):
    before = identities(tree / "out")
    write_tree(tree, {"src/inner.h": "// why\n#define INNER 10\n"})
    expected = dict.fromkeys(["a_1", "a_2"], ("compiled", "src/inner.h changed"))
    assert explain(tree, *SEARCH) == expected
    assert identities(tree / "out") == before


@pytest.mark.parametrize("place", ["first", "src"])
def test_a_header_that_shadows_another_is_seen_coming_and_going(tree, place):
    original = read_tree(tree / "out")
    write_tree(tree, {f"{place}/far.h": "#define FAR 21\n"})
    assert explain(tree, *SEARCH) == {"b": (BOTH, f'"far.h" is now found at {place}/far.h')}
    assert (tree / "out/b.spv").read_bytes() == glslc(tree, shader(21), "-O")
    (tree / place / "far.h").unlink()
    assert explain(tree, *SEARCH) == {}
    assert read_tree(tree / "out") == original


def test_another_level_reruns_only_the_optimiser(tree):
    rebuilt = explain(tree, *SEARCH, "-Os")
    assert set(rebuilt.values()) == {("optimised", "its options, macros or target changed")}


def test_force_rebuilds_everything(tree):
    assert set(explain(tree, *SEARCH, "--force")) == {"a_1", "a_2", "b"}


def test_a_variant_that_is_gone_leaves_and_other_files_stay(tree):
    write_tree(tree, {"src/a.yaml": variants("a", [2]), "out/mine.spv": "mine"})
    assert explain(tree, *SEARCH) == {}
    assert {path.stem for path in (tree / "out").glob("*.spv")} == {"a_2", "b", "mine"}
    assert b"a_1" not in b"".join(read_tree(tree / "out").values())


def test_a_rename_to_another_case_keeps_the_file_where_names_ignore_case(tree):
    (tree / "src/b.glsl").rename(tree / "src/B.glsl")
    module = (tree / "out/b.spv").read_bytes()
    if not (tree / "out/B.spv").exists():
        (tree / "out/B.spv").symlink_to("b.spv")  # one file with both names, as on macOS
    build(tree, *SEARCH)
    assert (tree / "out/B.spv").read_bytes() == module


def test_the_python_flags_leave_old_files_but_never_include_them(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": shader("X", '#include "x.h"'), "x.h": "#define X 1\n"})
    command = ["-i", "src", "-o", "out", "-t", "out/cache", "-c", GLSLC]
    spvgen(*command, cwd=tmp_path)
    (tmp_path / "src/x.h").unlink()
    assert "x.h" in spvgen(*command, cwd=tmp_path, status=1).stderr
    write_tree(tmp_path / "src", {"a.glsl": shader(2)})
    spvgen(*command, cwd=tmp_path)
    assert (tmp_path / "out/x.h").exists()


def test_damaged_and_deleted_outputs_are_restored(tree):
    good = read_tree(tree / "out")
    (tree / "out/b.spv").write_bytes(good["b.spv"][:-1] + b"!")
    assert explain(tree, *SEARCH) == {}
    assert read_tree(tree / "out") == good
    (tree / "out/shaders.h").unlink()
    build(tree, *SEARCH)
    assert read_tree(tree / "out") == good


def test_another_checkout_with_the_same_cache_compiles_nothing(tree, tmp_path_factory):
    other = tmp_path_factory.mktemp("other") / "checkout"
    shutil.copytree(tree, other, ignore=shutil.ignore_patterns("out"))
    search = ["-I", other / "first", "-I", other / "second"]
    assert explain(other, *search) == {}
    assert read_tree(other / "out") == read_tree(tree / "out")


def test_another_build_of_spvgen_trusts_nothing(tree):
    program = tree / "spvgen"
    shutil.copy(SPVGEN[0], program)
    # Hides the ELF build id by renaming its note. objcopy would damage what BOLT has tuned.
    note = rb"(\x04\0\0\0.\0\0\0\x03\0\0\0)GNU\0"
    changed, count = re.subn(note, rb"\1XXX\0", program.read_bytes(), flags=re.DOTALL)
    assert count > 0
    program.write_bytes(changed)
    command = [program, "build", "src", "-o", "out", "--emit", "c,spv", "--explain", *SEARCH]
    report = subprocess.check_output(command, cwd=tree, text=True)
    assert report.count("the compiler changed") == 3


def test_warnings_and_printed_text_come_back_on_a_hit(tmp_path):
    files = {
        "a.glsl": "$print('hello')\n" + INVALID_SPIRV,
        "b.comp": shader(1, "#extension GL_EXT_imaginary : enable"),
    }
    write_tree(tmp_path / "src", files)
    build(tmp_path, "-Wno-unoptimised", "-Wno-invalid-spirv")
    for out in ["out", "another"]:
        flags = ["--explain", "-Wno-error=invalid-spirv"]
        result = build(tmp_path, *flags, out=out)
        assert "ships unoptimised" in result.stderr and "src/b.comp:2:1: warning" in result.stderr
        assert "hello\n" in result.stdout and "it is new" not in result.stdout


def test_the_depfile_lists_inputs_and_the_places_where_a_header_was_missed(tree):
    (tree / "first").mkdir()
    build(tree, *SEARCH, "--depfile", "deps.d", "--stamp", "stamp")
    rule = (tree / "deps.d").read_text().replace("\\\n", " ").splitlines()[0]
    target, inputs = rule.split(":")
    sources = [f"src/{path.name}" for path in (tree / "src").iterdir()]
    assert target == "stamp"
    expected = ["src", "first", "second/far.h", *sources]
    assert set(inputs.split()) == {str(tree / path) for path in expected}


@pytest.mark.parametrize(
    "flag, status, text", [("--depfile", 0, b"a.yaml"), ("--trace", 0, b"{"), ("--stamp", 1, b"")]
)
def test_a_pipe_is_never_replaced_by_a_file(tree, flag, status, text):
    os.mkfifo(tree / "pipe")
    with open(os.open(tree / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        build(tree, *SEARCH, flag, "pipe", status=status)
        assert (tree / "pipe").is_fifo() and text in pipe.read()


def test_the_stamp_is_no_newer_than_the_start_and_goes_after_a_failure(tree):
    write_tree(tree, {"src/inner.h": "#define INNER 11\n"})
    build(tree, *SEARCH, "--stamp", "stamp")
    assert (tree / "stamp").stat().st_mtime_ns < (tree / "out/a_1.spv").stat().st_mtime_ns
    build(tree, "--stamp", "stamp", status=1)
    assert not list(tree.glob("stamp*"))
