"""Inputs that could lose a shader or change a value without a word."""

import json
import os
import subprocess
import sys

import pytest
from shaders import build, glslc, needs_shaderc, shader
from support import read_tree, spvgen, write_tree
from test_rules import project
from trees import SHADER, assert_error, entry, expand, names, run_list

MAIN = "void main() {}\n"
BARE = "preamble: '#version 450'"


def macros(tmp_path, define, *flags):
    rules = f"shaders:\n- source: k.comp\n  define:{define}"
    listing = run_list(tmp_path, project(rules), "--json", *flags).stdout
    return json.loads(listing)["shaders"][0].get("macros", {})


def link(directory, links):
    for name, target in links.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).symlink_to(target)


# Shaders


@pytest.mark.parametrize(
    "rule, links, expected",
    [
        ("source: '**/*.comp', exclude: build", {"build/s": "../s"}, "s_a_comp s_t_b_comp"),
        ("source: '**/*.comp'", {"first": "s", "s/up": ".."}, "s_a_comp s_t_b_comp"),
        ("source: '**/s/*.comp'", {"first": "s"}, "s_a_comp"),
        ("source: '**/u/*.comp'", {"u": "s"}, "u_a_comp"),
        ("source: '**/*.comp', exclude: 's/t'", {"u": "s"}, "s_a_comp u_t_b_comp"),
        ("source: '**/*.comp', exclude: '**/t/b*'", {"u": "s/t"}, "s_a_comp u_b_comp"),
    ],
)
def test_a_link_hides_nothing_from_a_glob(tmp_path, rule, links, expected):
    files = project(f"shaders: [{{{rule}}}]", {"s/a.comp": SHADER, "s/t/b.comp": SHADER})
    link(write_tree(tmp_path / "in", files), links)
    assert names(tmp_path, {}) == expected.split()


def test_links_that_double_at_each_level_are_not_all_followed(tmp_path):
    files = project("shaders: [{source: 'd0/**/*.comp'}]", {"d39/k.comp": SHADER})
    write_tree(tmp_path / "in", files)
    link(tmp_path / "in", {f"d{i}/{n}": f"../d{i + 1}" for i in range(39) for n in "ab"})
    assert names(tmp_path, {}) == ["a_" * 39 + "k_comp"]


def test_a_glob_finds_its_names_among_neighbours_that_sort_around_them(tmp_path):
    paths = ["a-b.comp", "a.comp", "a/x.comp", "a.d/x.comp", "a0.comp", "ab/x.comp", "b.comp"]
    rules = "shaders: [{source: ['a.*p', '{a,a.d}/*', 'a-*', 'a?/*', 'a0*']}]"
    expected = "a_comp a_d_x_comp a_x_comp a_b_comp ab_x_comp a0_comp"
    assert names(tmp_path, project(rules, dict.fromkeys(paths, SHADER))) == expected.split()


def test_a_glob_cannot_ask_for_what_it_would_skip(tmp_path):
    result = run_list(tmp_path, project("shaders: [{source: [k.*, '*/.h*.frag']}]"), status=1)
    assert_error(result, "in/spvgen.yaml:2", "starts with a dot")


@pytest.mark.skipif(sys.platform != "linux", reason="it replaces stat() with LD_PRELOAD")
def test_directories_with_one_file_id_are_told_apart(tmp_path):
    source = """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <sys/stat.h>
        int stat64(const char *path, struct stat64 *status) {
            int failed = ((__typeof__(stat64) *)dlsym(RTLD_NEXT, "stat64"))(path, status);
            status->st_ino = 7;
            return failed;
        }
        """
    write_tree(tmp_path, {"id.c": source, "in/a.comp": SHADER, "in/deep/b.comp": SHADER})
    subprocess.run(["cc", "-shared", "-fPIC", "id.c", "-o", "id.so"], cwd=tmp_path, check=True)
    options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    environment = {**os.environ, "LD_PRELOAD": str(tmp_path / "id.so"), "ASAN_OPTIONS": options}
    assert spvgen("list", "in", cwd=tmp_path, env=environment).stdout == "a\nb\n"


def test_a_header_is_known_by_its_path_and_not_by_its_name(tmp_path):
    files = {"lib/r.glsl": "", "ops/r.glsl": '#include "../lib/r.glsl"\n' + MAIN}
    rules = f"shaders: [{{source: '*/*.glsl', stage: compute, {BARE}}}]"
    assert names(tmp_path, project(rules, files), "-Werror") == ["ops_r"]


def test_an_included_shader_stays_a_shader(tmp_path):
    files = {"a.comp": MAIN, "b.comp": '#include "a.comp"\n#include "h.comp"', "h.comp": "int x;"}
    files["c.comp"] = '#include "b.comp"'
    rules = f"shaders: [{{source: '*.comp', {BARE}}}]"
    assert names(tmp_path, project(rules, files), "-Werror") == ["a_comp", "b_comp", "c_comp"]
    assert names(tmp_path, {}, "--source", "b.comp") == ["b_comp", "c_comp"]


@pytest.mark.parametrize("rules", [{}, project("shaders: [{source: '*.frag'}]", {})])
def test_so_does_one_that_gets_its_version_from_std(tmp_path, rules):
    files = {**rules, "a.frag": MAIN, "b.frag": '#include "a.frag"'}
    assert sorted(names(tmp_path, files, "-std=450")) == ["a_frag", "b_frag"]


def test_a_shared_body_is_pointed_out_until_the_rule_says_what_it_is(tmp_path):
    files = {"body.glsl": MAIN, "k.glsl": '#include "body.glsl"'}

    def run(rule, *flags):
        return run_list(tmp_path, project(f"shaders: [{{{rule}, {BARE}}}]", files), *flags)

    assert "in/body.glsl: warning" in run("source: '*.glsl'").stderr
    assert run("source: '*.glsl', exclude: body.glsl", "-Werror").stdout == "k\n"
    assert run("source: ['*.glsl', body.glsl]", "-Werror").stdout == "body\nk\n"


@pytest.mark.parametrize("text", ["", "# saved halfway\n"])
def test_a_blank_project_file_is_no_search_directory(tmp_path, text):
    result = run_list(tmp_path, {"k.comp": SHADER, "spvgen.yaml": text}, status=1)
    assert_error(result, "in/spvgen.yaml:1", "spvgen: 1")


# Values


@pytest.mark.parametrize(
    "value, is_on",
    [(value, False) for value in ("0", "00", "0u", "0x0", "0.0f", "false", "False", "OFF", "no")]
    + [("(0)", False), ("(( 0u ))", False), ("(0)+(1)", True)]
    + [(value, True) for value in ("1", "10", "0.5", "0x0f", "true", "ON", "half", "f")],
)
def test_a_macro_of_the_command_line_is_as_true_as_it_is_in_glsl(tmp_path, value, is_on):
    rules = """
        let: {copy: "${X}"}
        shaders:
          - {source: t.glsl, template: true}
          - {source: t.glsl, template: true, name: a, where: "${copy}"}
          - {source: t.glsl, template: true, name: b, where: "${X or 1 > 2}"}
        """
    text = "$if X or []:\n  on\n${not X} ${X + '!'}\n"
    files = expand(tmp_path, project(rules, {"t.glsl": text}), f"-DX={value}")
    assert sorted(files) == ["a.glsl", "b.glsl"] * is_on + ["t.glsl"]
    assert files["t.glsl"] == "on\n" * is_on + f"{not is_on} {value}!\n"


def test_zero_is_not_replaced_by_a_default(tmp_path):
    write_tree(tmp_path, {"in/t.glsl": "${X or 16}"})
    result = spvgen("expand", "in", "-o", "out", "-DX=0", cwd=tmp_path, status=1)
    assert_error(result, "in/t.glsl:1", "int(X)")


def test_env_keeps_pythons_truth(tmp_path):
    write_tree(tmp_path, {"in/t.glsl": "${bool(X)} ${X or 16}"})
    spvgen("-i", "in", "-o", "out", "-t", "cache", "--expand-only", "--env", "X=0", cwd=tmp_path)
    assert read_tree(tmp_path / "out") == {"t.glsl": b"True 0\n"}


@pytest.mark.parametrize(
    "where",
    [">\n    ${n == 1 and\n    True}", "|+\n    ${n == 1}\n\n", "${[True, n == 1]}", "${fast}"],
)
def test_a_condition_keeps_its_value(tmp_path, where):
    rule = "source: k.comp\n  for: {n: [1, 2]}\n  name: k${n}\n  let:\n    fast: >\n      ${n == 1}"
    assert names(tmp_path, project(f"shaders:\n- {rule}\n  where: {where}")) == ["k1"]


@pytest.mark.parametrize("where", ["'${1 > 2} '", ">\n    ${1 > 2}\n    and {x}"])
def test_text_is_no_condition(tmp_path, where):
    result = run_list(tmp_path, project(f"shaders:\n- source: k.comp\n  where: {where}"), status=1)
    assert_error(result, "in/spvgen.yaml:4", "one ${...}")


def test_a_macro_keeps_its_value(tmp_path):
    define = "\n    A: >\n      ${1 > 2}\n    B: ' ${None} '\n    C: |\n      ${2 > 1}\n"
    assert macros(tmp_path, define) == {"C": "1"}


def test_a_macro_keeps_the_lines_after_a_comment(tmp_path):
    define = '\n    A: |\n      a; // one \\\n      f("//"); /* two\n      */ \\\n      b; // 3\n'
    assert macros(tmp_path, define)["A"].split() == 'a; f("//"); /* two */ b;'.split()


@pytest.mark.parametrize(
    "key, cause",
    [
        ("define: {N=2}", "NAME: VALUE"),
        ("define: {N:2}", "NAME: VALUE"),
        ("define: {V: vec2(1, 2)}", "NAME: VALUE"),
        ("define: {FAST}", "write true"),
        ("define: {N=2: false}", "no identifier"),
        ("define: {A: '1 /* one', B: 2}", "without a */"),
        ("preamble: '/* open'", "next line"),
        ("preamble: '// continued \\'", "next line"),
    ],
)
def test_what_would_be_lost_is_refused(tmp_path, key, cause):
    result = run_list(tmp_path, project(f"shaders:\n- source: k.comp\n  {key}"), status=1)
    assert_error(result, "in/spvgen.yaml:4", cause)


def test_a_variant_file_cannot_lose_a_macro_either(tmp_path):
    result = run_list(tmp_path, {"t.comp": SHADER, "t.yaml": entry("{N=2}")}, status=1)
    assert_error(result, "in/t.yaml:2", "NAME: VALUE")


@needs_shaderc
@pytest.mark.parametrize("ending", [" /* a\n b */", " // a \\\n b", " \\\n core"])
def test_a_preamble_goes_after_the_whole_of_the_version(tmp_path, ending):
    text = shader("N", "#ifndef N", "#define N 1", "#endif").replace("\n", ending + "\n", 1)
    rules = "shaders: [{source: k.comp, preamble: '#define N 2'}]"
    build(write_tree(tmp_path / "src", project(rules, {"k.comp": text})).parent)
    assert (tmp_path / "out/k_comp.spv").read_bytes() == glslc(tmp_path, shader(2), "-O")


@needs_shaderc
def test_check_names_a_macro_that_no_shader_mentions(tmp_path):
    files = {"a.comp": shader("A", '#include "h.h"'), "h.h": "#if H\n#endif\n", "b.comp": SHADER}
    rules = "shaders: [{source: '*.comp', define: {A: INNER, INNER: 1, H: 1, FAST_PAHT: true}}]"
    write_tree(tmp_path, project(rules, files))
    said = spvgen("check", ".", "-DOTHER", cwd=tmp_path).stderr
    assert said.count("warning:") == 1 and "spvgen.yaml:2" in said and "'FAST_PAHT'" in said
    spvgen("check", ".", "--only", "b_comp", "-Werror", cwd=tmp_path)
