"""Project files: which variants their rules give, with which bytes, and what mistakes get."""

import json
import textwrap

import pytest
from shaders import build, glslc, needs_shaderc, shader
from support import GLSLC, read_tree, spvgen, write_tree
from trees import SHADER, assert_error, entry, expand, names, run_list

PATHS = "k.comp post/a.frag post/b.vert post/old/c.frag post/.hidden.frag tree/t.glsl"
FILES = dict.fromkeys(PATHS.split(), SHADER)


def project(text, files=FILES):
    """The rules start on line 2 if the text starts with them."""
    return {**files, "spvgen.yaml": "spvgen: 1\n" + textwrap.dedent(text).lstrip("\n")}


NAMES = {
    "a path": ("shaders: [{source: post/a.frag}, {source: ./k.comp}]", "a_frag k_comp"),
    "a glob": ("shaders: [{source: post/**/*.frag}]", "a_frag old_c_frag"),
    "a glob from the top": ("shaders: [{source: '*/?.[e-g]rag'}]", "post_a_frag"),
    "braces": ("shaders: [{source: 'post/{*.vert,old/*}'}]", "b_vert old_c_frag"),
    "overlapping globs": ("shaders: [{source: [post/*.*, post/a.*, post/none*]}]", "a_frag b_vert"),
    "exclusions": ("shaders: [{source: post/**, exclude: [post/old, '**/[!a]*.vert']}]", "a_frag"),
    "the last loop is fastest": (
        """
        shaders:
          - source: k.comp
            for: {a: [x, y], b: "${range(2)}"}
            name: ${a}${b}
        """,
        "x0 x1 y0 y1",
    ),
    "a list uses earlier names": (
        """
        shaders:
          - source: k.comp
            for:
              a: [1, 2]
              b: ${range(a)}
              c: ["${a + b}"]
            name: k${a}${b}${c}
        """,
        "k101 k202 k213",
    ),
    "pairs and mappings": (
        """
        let: {SIZES: {f16: 2, f32: 4}}
        shaders:
          - {source: k.comp, for: {"t, n": "${SIZES}"}, name: "${t}_${n}"}
          - {source: k.comp, for: {t: "${SIZES}", "a, b": [[1, 2]]}, name: "${t}_${a}${b}"}
        """,
        "f16_2 f32_4 f16_12 f32_12",
    ),
    "conditions stop at the first that fails": (
        """
        shaders:
          - source: k.comp
            for: {n: [0, 1, 2, 4]}
            let: {double: "${n * 2}", more: "${double + 1}"}
            where: ["${n}", "${4 // n < 4}"]
            name: k${more}
          - {source: k.comp, where: false}
        """,
        "k5 k9",
    ),
    "the file's own names": (
        """
        shaders:
          - source: post/*.*
            for: {n: [1, 2]}
            where: ${STEM == 'a' or n == 2}
            name: ${NAME}_${SOURCE[:4]}${n}
        """,
        "a_frag_post1 a_frag_post2 b_vert_post2",
    ),
    "computed sources": (
        """
        shaders:
          - for: {kind: [vert, frag, mesh]}
            where: ${kind != 'mesh'}
            source: post/*.${kind}
        """,
        "b_vert a_frag",
    ),
    "defaults and merged rules": (
        """
        defaults: {source: k.comp, let: {a: 1, b: 2}, name: "k${a}${b}"}
        shaders:
          - {}
          - &second {let: {b: 3}}
          - {<<: *second, for: {a: [4]}}
        """,
        "k12 k13 k43",
    ),
    "trees": (
        "shaders: [{source: k.comp}, {tree: tree}, {tree: gone, where: false}]",
        "k_comp t",
    ),
    "no rules": ("shaders: []", ""),
}

# Each has its place, and words of the message.
MISTAKES = {
    "file key": ("shader: []", 2, "did you mean 'shaders'"),
    "rule key": ("shaders:\n- source: k.comp\n  defines: {}", 4, "did you mean 'define'"),
    "no shaders": ("let: {}", 1, "needs 'shaders'"),
    "no source": ("shaders:\n- name: k", 3, "needs 'source' or 'tree'"),
    "tree with macros": ("shaders:\n- tree: tree\n  define: {A: 1}", 4, "cannot have 'define'"),
    "stage": ("shaders:\n- {source: k.comp, stage: fragmnt}", 3, "did you mean 'fragment'"),
    "vulkan": ("shaders:\n- {source: k.comp, vulkan: 1.20}", 3, "1.3 or 1.4"),
    "optimization": ("shaders:\n- {source: k.comp, optimization: 2}", 3, "none, speed or size"),
    "optional": ("shaders:\n- {source: k.comp, optional: maybe}", 3, "true or false"),
    "bare condition": ("shaders:\n- source: k.comp\n  where: a == b", 4, "one ${...}"),
    "loop over text": ("shaders:\n- source: k.comp\n  for: {a: x}", 4, "needs a list"),
    "list as macro": ("shaders:\n- source: k.comp\n  define: {U: [[unroll]]}", 4, "in quotes"),
    "half a condition": ("shaders:\n- source: k.comp\n  where: ${1} == ${2}", 4, "one ${...}"),
    "unquoted in braces": ("shaders:\n- source: k.comp\n  define: {A: ${1}}", 4, "in quotes"),
    "unquoted colon": ("shaders:\n- source: k.comp\n  name: ${{1: 2}[1]}", 4, "in quotes"),
    "syntax": ("shaders:\n- source: k.comp\n  name: k${1 +}", 4, ""),
    "no match": ("shaders:\n- source: post/*.mesh", 3, "no file matches 'in/post/*.mesh'"),
    "no directory": ("shaders:\n- source: gone/**", 3, "no file matches"),
    "all excluded": ("shaders:\n- {source: post/*, exclude: post}", 3, "excludes"),
    "no file": ("shaders:\n- source: kk.comp", 3, "did you mean 'k.comp'"),
    "directory": ("shaders:\n- source: post", 3, "is a directory"),
    "no tree": ("shaders:\n- tree: gone", 3, "search directory"),
    "open brace": ("shaders:\n- source: '*.{vert'", 3, "invalid glob"),
    "loop name": ("shaders:\n- source: k.comp\n  for: {a b: [1]}", 4, "no name"),
    "uneven pair": ("shaders:\n- source: k.comp\n  for: {'a, b': [[1]]}", 4, "list of 2"),
    "macro name": ("shaders:\n- source: k.comp\n  define: {a-b: 1}", 4, "no identifier"),
    "merge of text": ("shaders:\n- source: k.comp\n  define: {<<: x}", 4, "only mappings"),
    "one key twice": ("shaders:\n- source: k.comp\n  define: {A: 1, '${\"A\"}': 2}", 4, "key 'A'"),
    "path in name": ("shaders:\n- source: k.comp\n  name: a/b", 3, "path separator"),
    "unnamed loop": ("shaders:\n- source: k.comp\n  for: {a: [1, 2]}", 3, "tells them apart"),
    "shared value": ("let: {X: '${Y}', Y: 1}\nshaders: []", 2, "'Y'"),
    "extension": ("let: {A: '${has_extension(1)}'}\nshaders: []", 2, "name of a GLSL extension"),
}


@pytest.mark.parametrize("case", NAMES)
def test_names(tmp_path, case):
    text, expected = NAMES[case]
    assert names(tmp_path, project(text), "-Werror") == expected.split()


@pytest.mark.parametrize("case", MISTAKES)
def test_mistakes(tmp_path, case):
    text, line, cause = MISTAKES[case]
    assert_error(run_list(tmp_path, project(text), status=1), f"in/spvgen.yaml:{line}", cause)


@pytest.mark.parametrize("start, cause", [("spvgen: 2\nnew: 1", "later spvgen"), ("", "spvgen: 1")])
def test_the_format_is_checked_first(tmp_path, start, cause):
    assert cause in run_list(tmp_path, {"spvgen.yaml": f"{start}\nshaders: []"}, status=1).stderr


def test_an_error_gives_the_rule_and_the_values_of_its_loops(tmp_path):
    rules = """
        let: {SCALAR: {f32: float}}
        shaders:
          - source: k.comp
            for: {type: [f32, f16], tile: [4]}
            name: k_${type}
            define:
              T: ${SCALAR[type]}
        """
    result = run_list(tmp_path, project(rules), status=1)
    assert_error(result, "in/spvgen.yaml:8", "f16")
    assert "spvgen.yaml:4:5: note: in this rule, with type = 'f16', tile = 4" in result.stderr


def test_two_rules_with_one_name_are_both_shown(tmp_path):
    rules = """
        shaders:
          - {source: k.comp, for: {a: [1, 2]}, name: "k${a}"}
          - {source: post/a.frag, for: {b: [2]}, name: "k${b}"}
        """
    errors = run_list(tmp_path, project(rules), status=1).stderr
    assert "spvgen.yaml:3:5: note: it comes from in/k.comp, with a = 2" in errors
    assert "spvgen.yaml:4:5: note: and again from in/post/a.frag, with b = 2" in errors


@pytest.mark.parametrize(
    "rule, limit",
    [
        ("for: {a: &n '${range(200)}', b: *n, c: *n}, where: false", "limit of 1000000"),
        ("for: {a: &n '${range(400)}', b: *n}, name: 'k${a}_${b}'", "limit of 100000"),
        ("for: {a: '${range(9999)}'}, where: '${len(\"x\" * 999999) < 0}'", "steps"),
    ],
)
def test_limits(tmp_path, rule, limit):
    result = run_list(tmp_path, project(f"shaders: [{{source: k.comp, {rule}}}]"), status=1)
    assert_error(result, "in/spvgen.yaml:2", limit)


def test_macros(tmp_path):
    rules = """
        let: {SHARED: {A: 1, B: 1}}
        defaults: {define: {FROM_DEFAULTS: 1, DROPPED: 1}}
        shaders:
          - source: k.comp
            let: {no_macro: 1}
            define:
              B: 2
              <<: ["${SHARED}", {A: 3, C: 3}]
              ON: true
              DROPPED: false
              GONE: null
              EMPTY: ""
              MASK: 0xFFFFFFFF
              F(x, y): |
                x +
                y
              USE_${MODE.upper()}: ${1 / 2}
        """
    listing = run_list(tmp_path, project(rules), "--json", "-DMODE=x", "-DGONE", "-DB=9").stdout
    assert json.loads(listing)["shaders"][0]["macros"] == {
        **{"MODE": "x", "A": "1", "B": "2", "C": "3", "ON": "1", "EMPTY": "", "USE_X": "0.5"},
        **{"MASK": "0xFFFFFFFF", "F(x, y)": "x + y", "FROM_DEFAULTS": "1"},
    }


def test_a_template_sees_the_rule_and_the_file(tmp_path):
    rules = """
        prelude: helpers.py
        let: {SCALE: 10}
        shaders:
          - source: t.glsl
            template: true
            for: {n: [1, 2]}
            let: {m: "${twice(n)}"}
            name: t${n}
            preamble: // ${NAME}
        """
    files = {
        "t.glsl": "// first\n#version 450\n${n + m * SCALE} ${NAME} ${PRECISION}",
        "helpers.py": "def twice(n):\n    return 2 * n\n",
    }
    assert expand(tmp_path, project(rules, files)) == {
        "t1.glsl": "// first\n#version 450\n// t1\n21 t1 highp\n",
        "t2.glsl": "// first\n#version 450\n// t2\n42 t2 highp\n",
    }


@pytest.mark.parametrize(
    "compiler", [pytest.param([], marks=needs_shaderc), ["--use-glslc", "--glslc", GLSLC]]
)
def test_bytes_are_those_of_glslc(tmp_path, compiler):
    rules = """
        include: [../lib]
        defaults: {vulkan: "1.2"}
        shaders:
          - source: k.comp
            for: {tile: [4]}
            define: {N: "${tile}"}
            optimization: size
          - source: bare.glsl
            stage: compute
            vulkan: 1.0
            optimization: none
            preamble: |
              #version 450
              #define N 5
          - {source: future.comp, optional: true}
          - source: k.comp
            for: {name: [GL_EXT_shader_16bit_storage, GL_EXT_ray_tracing, GL_EXT_not_invented]}
            where: ${has_extension(name)}
            name: ${name}
            define: {N: 0}
          - tree: tree
        """
    uses_tile = shader("N + LIB + tile", "#include <lib.h>", "const int tile = 1;")
    files = {
        "k.comp": uses_tile,
        "bare.glsl": shader("N").replace("#version 450\n", ""),
        "future.comp": shader(1, "#extension GL_EXT_not_invented : require"),
        "tree/t.glsl": shader("${N}"),
        "tree/t.yaml": entry("{N: 6}"),
        "unread.yaml": "\t",
        "../lib/lib.h": "#define LIB 100\n",
    }
    write_tree(tmp_path / "src", project(rules, files))
    build(tmp_path, *compiler)
    common = glslc(tmp_path, uses_tile, "-O", "-DN=0", f"-I{tmp_path}/lib", target="1.2")
    outputs = read_tree(tmp_path / "out")
    assert {name: outputs[name] for name in outputs if name.endswith(".spv")} == {
        "k_comp.spv": glslc(tmp_path, uses_tile, "-Os", "-DN=4", f"-I{tmp_path}/lib", target="1.2"),
        "bare.spv": glslc(tmp_path, shader(5), target="1.0"),
        "GL_EXT_shader_16bit_storage.spv": common,
        "GL_EXT_ray_tracing.spv": common,
        "t.spv": glslc(tmp_path, shader(6), "-O"),
    }


@needs_shaderc
def test_headers_are_expanded_for_a_template_and_not_for_plain_glsl(tmp_path):
    rules = """
        include: lib
        let: {BASE: 40}
        shaders: [{source: k.glsl, template: true}, {source: k.comp}]
        """
    text = shader("N + M", '#include "plain.h"', '#include "a/n.h"')
    files = {
        "k.glsl": text,
        "k.comp": shader("N", '#include "a/n.h"'),
        "plain.h": "#include <n.h>\n",
        "lib/n.h": "#define M ${BASE + 2}\n",
        "a/n.h": "// ${'\\n#define N 2 //'}\n#ifndef N\n#define N 1\n#endif\n",
    }
    build(write_tree(tmp_path / "src", project(rules, files)).parent)
    assert (tmp_path / "out/k.spv").read_bytes() == glslc(tmp_path, shader("2 + 42"), "-O")
    assert (tmp_path / "out/k_comp.spv").read_bytes() == glslc(tmp_path, shader(1), "-O")


@needs_shaderc
def test_errors_keep_their_lines_around_a_preamble(tmp_path):
    rules = "shaders:\n- source: k.comp\n  preamble: |\n    // one\n    int a = %s;\n"
    write_tree(tmp_path / "src", project(rules % "1", {"k.comp": shader("oops")}))
    assert_error(build(tmp_path, status=1), "src/k.comp:3", "oops")
    write_tree(tmp_path / "src", project(rules % "oops", {"k.comp": shader("a")}))
    assert_error(build(tmp_path, status=1), "src/spvgen.yaml:6", "oops")


@needs_shaderc
def test_every_input_of_a_rule_ends_being_up_to_date(tmp_path):
    rules = "prelude: [p.py]\nshaders: [{source: '**/*.comp', define: {N: '${N + %d}'}}]"
    write_tree(tmp_path / "src", project(rules % 0, {"a.comp": shader("N"), "p.py": "N = 1"}))
    edits = [
        ({}, {"a": 1}),
        ({"p.py": "N = 2"}, {"a": 2}),
        (project(rules % 1, {}), {"a": 3}),
        ({"new/b.comp": shader("N + 1")}, {"a": 3, "new_b": "3 + 1"}),
        ({"a.comp": shader(7)}, {"a": 7, "new_b": "3 + 1"}),
    ]
    for files, values in edits:
        write_tree(tmp_path / "src", files)
        build(tmp_path, "--depfile", "out/d", out="src/out")
        assert "up to date" in build(tmp_path, "--depfile", "out/d", out="src/out").stdout
        for name, value in values.items():
            built = (tmp_path / f"src/out/{name}_comp.spv").read_bytes()
            assert built == glslc(tmp_path, shader(value), "-O")
    listed = (tmp_path / "out/d").read_text().split()
    for path in ("spvgen.yaml", "p.py", "a.comp", "new", "new/b.comp"):
        assert str(tmp_path / "src" / path) in listed


@needs_shaderc
def test_the_other_commands_take_a_project_file_by_any_name(tmp_path):
    rules = "spvgen: 1\nshaders:\n- source: k.comp\n  for: {n: [%s]}\n  name: k${n}\n"
    rules += "  define: {N: '${n}'}\n"
    write_tree(tmp_path, {"k.comp": shader("N"), "a.yaml": rules % "1", "b.yaml": rules % "1, 2"})
    text = spvgen("inspect", "b.yaml", "--variant", "k2", cwd=tmp_path).stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert {"rule b.yaml:3", "n 2 for b.yaml:4", "N 2"} <= set(lines)
    text = spvgen("inspect", "b.yaml", "--variant", "k2", "--json", cwd=tmp_path).stdout
    found = json.loads(text)
    assert found["rule"] == {"path": "b.yaml", "line": 3} and found["parameters"] == {"n": 2}
    spvgen("check", "a.yaml", "-Werror", cwd=tmp_path)
    assert "k2" in spvgen("diff", "a.yaml", "b.yaml", cwd=tmp_path, status=None).stdout
    assert "one project file" in spvgen("list", "a.yaml", "b.yaml", cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("encoding, line_end", [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_project_file_as_people_save_it(tmp_path, encoding, line_end):
    text = "spvgen: 1\nshaders:\n- source: k.comp\n  preamble: |\n    // é\n    // two"
    files = {"k.comp": SHADER, "spvgen.yaml": text.replace("\n", line_end).encode(encoding)}
    assert expand(tmp_path, files) == {"k_comp.comp": SHADER.replace("\n", "\n// é\n// two\n", 1)}
