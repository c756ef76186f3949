"""Which files are read, in which order, and what is said about the odd ones."""

import os

import pytest
from support import read_tree, spvgen, write_tree
from trees import SHADER, assert_error, entry, expand, names, run_list


def expand_as_python(directory, *arguments, status=0):
    flags = ["-i", "in", "-o", "out", "-t", "cache", "--expand-only", *arguments]
    return spvgen(*flags, cwd=directory, status=status)


def test_variants_come_first_and_paths_are_in_byte_order(tmp_path):
    paths = ["a0.glsl", "a/in_a.glsl", "a.glsl", "a-b/in_ab.glsl", "Z.glsl", "t.glsl"]
    files = {path: SHADER for path in paths}
    files["z.yaml"] = entry(items="[{NAME: y}, {NAME: x}]")
    assert names(tmp_path, files) == ["y", "x", "Z", "in_ab", "a", "in_a", "a0"]


def test_leftovers_are_no_templates(tmp_path):
    ignored = ["a.glsl~", "a.glsl.bak", "a.glsl2", "#a.glsl#", ".a.glsl", "glsl", "a.hpp"]
    taken = ["a.glsl", "b.hlsli", "c.glslh", "d.h", "x.glsl/e.old.glsl"]
    files = expand(tmp_path, {path: path for path in ignored + taken})
    assert sorted(files) == ["a.glsl", "b.hlsli", "c.glslh", "d.h", "e.glsl"]
    assert files["a.glsl"] == "a.glsl\n"


@pytest.mark.parametrize(
    "first, second",
    [
        ("a.x.glsl", "a.y.glsl"),
        ("p/a.glsl", "q/a.glsl"),
        ("a.comp", "a.glsl"),
        ("p/a.comp", "q/a.comp"),
    ],
)
def test_one_stem_twice_in_a_search_directory(tmp_path, first, second):
    result = run_list(tmp_path, {first: SHADER, second: SHADER}, status=1)
    assert_error(result, f"in/{second}", f"in/{first}", "stem 'a'")


@pytest.mark.parametrize("old, new", [("glsl", "glsl"), ("glsl", "comp"), ("comp", "glsl")])
def test_a_later_search_directory_wins(tmp_path, old, new):
    write_tree(tmp_path, {f"patch/a.{new}": SHADER + "// new\n", f"in/a.{old}": SHADER})
    spvgen("expand", "in", "patch", "-o", "out", cwd=tmp_path)
    files = read_tree(tmp_path / "out")
    assert list(files) == [f"a.{new}"] and files[f"a.{new}"].endswith(b"// new\n")


def test_search_directories_may_overlap(tmp_path):
    files = {"sub/t.glsl": SHADER, "sub/t.yaml": entry(items="[{NAME: v}]")}
    assert names(tmp_path, files, "in/sub", "in/") == ["v"]


def test_a_search_directory_is_taken_literally_and_must_exist(tmp_path):
    write_tree(tmp_path, {"[x]/a.glsl": SHADER})
    assert spvgen("list", "[x]", cwd=tmp_path).stdout == "a\n"
    assert_error(spvgen("list", "x", cwd=tmp_path, status=1), "x", "search directory")
    result = expand_as_python(tmp_path, "-i", "[x]/a.glsl", status=1)
    assert_error(result, "a.glsl", "not a directory")


def test_output_and_cache_are_not_searched(tmp_path):
    write_tree(tmp_path, {"in/a.glsl": "one", "in/cache/b.glsl": "stale"})
    for _ in range(2):
        expand_as_python(tmp_path, "-o", "in/../in/out", "-t", "in/cache")
        assert read_tree(tmp_path / "in" / "out") == {"a.glsl": b"one\n"}


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["-o", "./in/"], "also be the output"),
        (["-t", "in"], "also be the cache"),
        (["-t", "./out/"], "also be the cache"),
    ],
)
def test_directories_have_one_role(tmp_path, flags, cause):
    write_tree(tmp_path, {"in/a.glsl": "${1}"})
    assert cause in expand_as_python(tmp_path, *flags, status=1).stderr
    assert read_tree(tmp_path / "in") == {"a.glsl": b"${1}"}


def test_links_are_followed_once(tmp_path):
    write_tree(tmp_path, {"in/sub/a.glsl": SHADER, "lib/b.glsl": SHADER, "c.txt": SHADER})
    links = {"sub/up": "..", "self": "self", "lib1": "../lib", "lib2": "../lib"}
    for link, target in {**links, "c.glsl": "../c.txt"}.items():
        (tmp_path / "in" / link).symlink_to(target)
    assert names(tmp_path, {}) == ["c", "b", "a"]


def test_broken_links_and_pipes_are_reported(tmp_path):
    write_tree(tmp_path, {"in/a.glsl": SHADER})
    (tmp_path / "in" / "gone.glsl").symlink_to("nowhere")
    assert_error(run_list(tmp_path, {}, status=1), "in/gone.glsl", "cannot read")
    os.mkfifo(tmp_path / "in" / "pipe.yaml")
    assert_error(run_list(tmp_path, {}, status=1), "in/pipe.yaml", "a pipe")


@pytest.mark.parametrize("name", ["a.glsl", "a.glslh", "a.yaml"])
def test_latin_1_is_named_where_the_template_language_reads_it(tmp_path, name):
    write_tree(tmp_path / "in", {name: "\r\n# café ${1}\r\n".encode("latin-1")})
    result = spvgen("expand", "in", "-o", "out", cwd=tmp_path, status=1)
    assert_error(result, f"in/{name}:2:6", "Latin-1")


@pytest.mark.parametrize(
    "name, cause",
    [("t.yml", ".yaml"), ("t.YAML", "lower case"), ("u.GLSL", "lower"), ("t.yaml.txt", ".txt")],
)
def test_a_nearly_right_extension_gets_a_warning(tmp_path, name, cause):
    result = run_list(tmp_path, {"t.glsl": SHADER, name: entry(items="[{NAME: v}]")})
    assert result.stdout == "t\n"
    assert f"in/{name}: warning: this file is ignored" in result.stderr
    assert cause in result.stderr


def test_spaces_after_a_continuation_backslash_get_a_warning(tmp_path):
    text = SHADER + "// a drawing \\ \n#define A \\\n  1\n#define B \\ \t\r\n  2\n"
    result = run_list(tmp_path, {"a.glsl": text})
    assert result.stderr.count("warning:") == 1
    assert "in/a.glsl:6:11: warning: whitespace after the backslash" in result.stderr


def test_names_that_differ_only_in_case_get_a_warning(tmp_path):
    files = {"t.glsl": SHADER, "t.yaml": entry(items="[{NAME: Blur}]"), "blur.glsl": SHADER}
    result = run_list(tmp_path, files)
    assert result.stdout == "Blur\nblur\n"
    assert "'blur' and 'Blur' (from in/t.yaml:4) differ only in letter case" in result.stderr


def test_a_windows_device_name_gets_a_warning(tmp_path):
    assert "device on Windows" in run_list(tmp_path, {"Aux.glsl": SHADER}).stderr


PLAIN_TREE = {
    "sum.comp": SHADER,
    "sum.glsl": "// a header, without #version\n",
    "copy.comp": SHADER,
    "copy.glsl": "",
    "types.glsl": "",
    "copy.yaml": entry(forall="{T: [{VALUE: uint}]}", items="[{NAME: copy}]", stem="copy"),
}


def test_plain_shaders_share_stems_with_headers(tmp_path):
    assert names(tmp_path, PLAIN_TREE) == ["copy_uint", "sum"]
    expected = ["copy.glsl", "copy_uint.comp", "sum.comp", "sum.glsl", "types.glsl"]
    assert sorted(expand(tmp_path, {})) == expected


def test_a_glsl_file_with_variants_is_a_shader_without_version(tmp_path):
    assert names(tmp_path, {"t.glsl": "${HEAD}", "t.yaml": entry()}) == ["t"]


def test_the_python_flags_ignore_plain_shaders(tmp_path):
    write_tree(tmp_path, {"in/a.comp": SHADER, "in/b.glsl": SHADER})
    expand_as_python(tmp_path)
    assert list(read_tree(tmp_path / "out")) == ["b.glsl"]
