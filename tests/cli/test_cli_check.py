"""`spvgen check`: each warning beside the nearest case that deserves none, and the -W flags."""

import json

import pytest
from cli_support import EMPTY_SHADER, TREE
from shaders import variants
from support import read_tree, spvgen, write_tree

VERSION = "#version 450\n"
OUT = "layout(set = 0, binding = 0) buffer Out { float result; };\n"


def entry(stem, *parameters):
    defaults = "".join(f"    {parameter}\n" for parameter in parameters)
    return (
        f"{stem}:\n  parameter_names_with_default_values:\n{defaults}"
        f"  shader_variants:\n    - NAME: {stem}\n"
    )


def push_constants(floats):
    block = f"layout(push_constant) uniform P {{ float p[{floats}]; }};\n"
    return VERSION + OUT + block + "void main() { result = p[0]; }\n"


def shared(floats):
    array = f"// shared\nshared float s[{floats}];\n"
    return VERSION + OUT + array + "void main() { result = s[0]; }\n"


def second_buffer(layout):
    block = f"layout({layout}) buffer In {{ float x; }};\n"
    return VERSION + OUT + block + "void main() { result = x; }\n"


def buffers(*declarations, unused=0):
    """Each is "BINDING TYPE", and then perhaps a qualifier. All but the last `unused` are used."""
    lines, uses = [], []
    for name, declaration in zip("ABCDEF", declarations):
        binding, element, qualifier = (declaration + " ").split(" ", 2)
        lines.append(f"layout(binding = {binding}) {qualifier} buffer {name} "
                     f"{{ {element} {name.lower()}[]; }};\n")
        uses.append(f"sum += {name.lower()}.length();")
    body = " ".join(uses[:len(uses) - unused])
    return f"{VERSION}{''.join(lines)}void main() {{ int sum = 0; {body} }}\n"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """The diagnostics of one tree with every case, as {warning: {(path, line): diagnostic}}."""
    tree = write_tree(
        tmp_path_factory.mktemp("check"),
        {
            "push_fits.glsl": push_constants(32),
            "push_over.glsl": push_constants(33),
            "shared_fits.glsl": shared(4096),
            "shared_over.glsl": shared(4097),
            "bindings_apart.glsl": second_buffer("set = 1, binding = 0"),
            "bindings_clash.glsl": second_buffer("set = 0, binding = 0"),
            "view.glsl": buffers("0 float", "0 vec4", "1 float"),
            "same_type.glsl": buffers("0 float", "0 float"),
            "unused.glsl": buffers("0 float", "0 float", unused=1),
            "in_and_out.glsl": buffers("0 float readonly", "0 int writeonly"),
            "gap.glsl": buffers("0 float", "0 int", "2 float"),
            "habit.glsl": buffers(*(f"{i // 2} float" for i in range(6))),
            "shared_sizes.glsl": shared("${N}"),
            "shared_sizes.yaml": variants("shared_sizes", [16, 5000, 6000]),
            "idle.glsl": VERSION + OUT + "layout(binding = 0) uniform sampler2D idle;\n"
            "void main() { result = 1; }\n",
            "image.glslh": "$N = 0\nlayout(set = 0, binding = ${N}) uniform sampler2D picture;\n",
            "header_clash.glsl": VERSION + OUT + '#include "image.glslh"\n'
            "void main() { result = texelFetch(picture, ivec2(0), 0).x; }\n",
            "tile_read.glsl": EMPTY_SHADER + "/*\n * TILE_SIZE = (1, 1, 1)\n */\n",
            "tile_skipped.glsl": EMPTY_SHADER + "$if False:\n  /*\n   * TILE_SIZE = (4, 1, 1)\n",
            "tile_unread.glsl": EMPTY_SHADER + "// TILE_SIZE = (4, 1, 1)\n",
            "tile_other.glsl": "/*\n * WEIGHT_TILE_SIZE = (3, 3)\n */\n" + EMPTY_SHADER,
            "t.glsl": EMPTY_SHADER
            + '$if False:\n  ${DORMANT}\n${macro_define("MACRO")}\n// TEXT\n',
            "t.yaml": entry("t", "DORMANT: 1", "MACRO: 1", "TEXT: 1", "VK_VERSION: '1.2'"),
            "plain.comp": VERSION + '#include "n.glsl"\nvoid main() { int a = IN_BODY + n; }\n',
            "n.glsl": "const int n = IN_HEADER;\n",
            "plain.yaml": entry("plain", "IN_BODY: 1", "IN_HEADER: 1", "IN_BOD: 1"),
        },
    )
    before = read_tree(tree)
    result = spvgen("check", ".", "--json", "-D", "FROM_OUTSIDE=1", cwd=tree)
    assert result.stderr == "" and read_tree(tree) == before
    report = json.loads(result.stdout)
    assert (report["errors"], report["warnings"]) == (0, len(report["diagnostics"]))
    by_name = {}
    for diagnostic in report["diagnostics"]:
        place = diagnostic["path"].removeprefix("./"), diagnostic["line"]
        by_name.setdefault(diagnostic["warning"], {})[place] = diagnostic
    return by_name


@pytest.mark.parametrize(
    "warning, expected",
    [
        ("push-constant-size", {("push_over.glsl", 3): "132 bytes"}),
        ("shared-memory-size", {("shared_over.glsl", 4): "take 16388 bytes",
                                ("shared_sizes.glsl", 4): "up to 24000 bytes"}),
        ("unread-tile-size", {("tile_unread.glsl", 3): "not read"}),
        ("unused-parameter", {("t.yaml", 5): "'TEXT'", ("plain.yaml", 5): "'IN_BOD'"}),
        (
            "binding-clash",
            {
                ("bindings_clash.glsl", 3): "'Out' and 'In' both have set 0, binding 0",
                ("image.glslh", 2): "'picture'",
                ("idle.glsl", 3): "'idle'",
                ("same_type.glsl", 3): "'A' and 'B'",
                ("in_and_out.glsl", 3): "'A' and 'B'",
                ("gap.glsl", 3): "'A' and 'B'",
            },
        ),
    ],
)
def test_each_warning_is_given_where_it_is_due_and_nowhere_else(found, warning, expected):
    assert set(found[warning]) == set(expected)
    for place, text in expected.items():
        assert text in found[warning][place]["message"]


def test_a_clean_tree_passes_under_werror(tmp_path):
    result = spvgen("check", write_tree(tmp_path, TREE), "-Werror")
    assert (result.stdout, result.stderr) == ("spvgen: 4 shaders, 0 errors, 0 warnings\n", "")


def test_an_error_in_one_shader_does_not_hide_warnings_in_another(tmp_path):
    write_tree(tmp_path, {"a.glsl": VERSION + "nonsense\n", "b.glsl": push_constants(33)})
    result = spvgen("check", tmp_path, status=1)
    assert "a.glsl:" in result.stderr and "[-Wpush-constant-size]" in result.stderr
    assert "1 error, 1 warning (cases: 1 push-constant-size)" in result.stdout


@pytest.mark.parametrize(
    "flags, shown_as",
    [
        ("", "warning"),
        ("-Wno-unused-parameter", None),
        ("-Wno-binding-clash -Werror=glsl", "warning"),
        ("-Werror", "error"),
        ("-Werror=unused-parameter", "error"),
        ("-Wno-unused-parameter -Werror", None),
        ("-Wno-error=unused-parameter -Werror", "warning"),
        ("-Wno-unused-parameter -Werror=unused-parameter", "error"),
    ],
)
def test_warning_flags(tmp_path, flags, shown_as):
    write_tree(tmp_path, {"t.glslh": "", "t.yaml": entry("t", "IDLE: 1")})
    result = spvgen("check", tmp_path, *flags.split(), status=int(shown_as == "error"))
    assert "t.yaml:3:" in result.stderr if shown_as else result.stderr == ""
    assert not shown_as or f": {shown_as}: " in result.stderr


def test_a_warning_made_an_error_publishes_nothing(tmp_path):
    shaders, out = write_tree(tmp_path / "in", {"a.glsl": EMPTY_SHADER}), tmp_path / "out"
    spvgen("build", shaders, "-o", out, "-Werror")
    before = read_tree(out)
    write_tree(shaders, {"b.glsl": EMPTY_SHADER, "b.yml": ""})
    result = spvgen("build", shaders, "-o", out, "-Werror", status=1)
    assert "[-Werror=ignored-file]" in result.stderr and result.stdout == ""
    assert read_tree(out) == before
    assert "warning" in spvgen("build", shaders, "-o", out).stderr
    assert read_tree(out) != before
    spvgen("build", shaders, "-o", out, "-Werror", status=1)  # though it is up to date
