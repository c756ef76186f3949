"""Lines, blocks, escapes and the map from output lines to source lines."""

import random

import pytest
from template_oracle import oracle
from template_probe import SCALE, SEED, assert_agreement, expand, probe

PIECES = [
    "x", "f(a);", " ", "\t", "{", "}", "$ ", "a$", '"', "'", "é", "\xa0", ":", "#", "${N}",
    "${ N + 1 }", "${}", '${"$"}{', "${'a\\nb'}", "${SIZES}", "\\", "\\\\", "\\n", "\\t", "\\'",
    '\\"', "\\101", "\\18", "\\777", "\\xe9", "\\x4", "\\u20ac", "\\users", "\\U0001F600", "\\q",
    "\\N",
]
STATEMENTS = [
    ["$y = 1"], ["$y = $N  # note:"], ["$# note"], ["$# note:"], ["$"], ["$if N: y = 2"],
    ["$y = [", "$  1,", "$]"], ["// NOLINT"], ["$y = '#:'  "],
]
HEADERS = ["$if N:", "$if not N:", "$if N:  # why", "$for i in range(2):", "$for i in []: "]
STEPS = ["  ", "  ", "    ", " ", "\t"]


def random_lines(generator, indent, depth):
    for _ in range(generator.randint(1, 4)):
        roll = generator.random()
        own = indent + generator.choice(["", "", "", "  "])
        if roll < 0.15:
            yield ""
        elif roll < 0.22:
            yield generator.choice([indent, own, indent[:-1], " ", indent + "   "])
        if roll < 0.55 or depth == 0:
            yield own + "t" + "".join(generator.choices(PIECES, k=generator.randrange(5)))
        elif roll < 0.7:
            yield from (own + line for line in generator.choice(STATEMENTS))
        elif roll < 0.75:
            yield from (own + "$if N:", own + "$  y = 3")
        else:
            for header in [generator.choice(HEADERS), "$else:"][: generator.randint(1, 2)]:
                yield own + header
                yield from random_lines(generator, own + generator.choice(STEPS), depth - 1)


def random_template(generator):
    lines = list(random_lines(generator, "", 3))
    for _ in range(generator.randrange(3)):
        at = generator.randrange(len(lines))
        stray = generator.choice(["", "", " " * generator.randint(1, 6)])
        shifted = generator.choice([" " + lines[at], lines[at].removeprefix(" ")])
        lines[at:at + 1] = generator.choice([[stray, lines[at]], [lines[at], stray], [shifted]])
    separators = generator.choices(["\n", "\f", "\u2028"], [60, 1, 1], k=len(lines))
    text = "".join(line + separator for line, separator in zip(lines, separators))
    return text[:-1] + generator.choice(["", "\n", "\n", "\n\n"])


def test_random_templates_match_the_oracle():
    generator = random.Random(SEED)
    assert_agreement([random_template(generator) for _ in range(3000 * SCALE)], oracle)


@pytest.mark.parametrize("template, expected", [
    pytest.param("", "", id="empty file"),
    pytest.param("  a\n  $if N:\n    b\n", "  a\n  b\n", id="indented first line"),
    pytest.param("\n// LINT\n\n", "\n\n", id="only empty lines"),
    pytest.param("$if N:\n  a\n  \n  b\n", "a\n\nb\n", id="whitespace equal to the cut"),
    pytest.param("{\n  $if N:\n \n    a\n", "{\n\n  a\n", id="shallow whitespace after a header"),
    pytest.param("$if N:\n  a\n \n$else:\n  b\n", "a\n", id="whitespace before else"),
    pytest.param("$if N:\n  a\n\n$elif 1:\n  b\n\n$# c\n$else:\n  c", "a\n", id="gap in a chain"),
    pytest.param("$x = [\n\n$1]\n${x}\n", "[1]\n", id="empty line in brackets"),
    pytest.param("$if N:\n\n$  x = 1\n${x}\n", "1\n", id="empty line before an indented statement"),
    pytest.param("$if N: # why\n  a\n", "a\n", id="comment after a colon"),
    pytest.param("$if N:\n  $# so:\na\n", None, id="a comment is no body"),
    pytest.param("$if N:\n  a\n  $# so:\nb\n", "a\nb\n", id="comment ending in a colon"),
    pytest.param("/* NOLINT */\n/*\n * LINT\n * LINT\n */\n$# LINT\n", "/*\n */\n", id="markers"),
    pytest.param('\\" C:\\users \\x4 \\N \\${N} \\\\\n', '\\" C:\\users \\x4 \\N \\3 \\\\\n',
                 id="backslashes that escape nothing"),
    pytest.param("$x = '${N}'  # ${N}\n${x}\n", "{N}\n", id="braces in a string or comment"),
    pytest.param("$if not N:\n  a\n\n", "", id="final empty lines join the last block"),
])
def test_rules(template, expected):
    assert probe(template).get("text") == expected


def test_every_output_line_maps_to_the_line_that_printed_it():
    result = probe(
        "one\n"
        "$def f():\n"
        "  three\n"
        "$for i in range(2):\n"
        "  five\\nfive\n"
        "\n"
        "// LINT\n"
        "${layout_declare_ubo(B, 'int', 'x')} ${f()}\n"
        "nine\fnine\n"
    )
    assert result["lines"] == [1, 5, 5, 5, 5, 6, 3, 8, 8, 8, 8, 9, 9]
    assert result["text"].count("\n") == 13


def test_the_subgroup_size_comes_first():
    result = probe("\n#version 450\n", "--subgroup")
    assert result["text"] == "// REQUIRED_SUBGROUP_SIZE = 32\n\n#version 450\n"
    assert result["lines"] == [1, 1, 2]


def test_replace_u16vecn():
    template = (
        "$if N:\n"
        "  #extension GL_EXT_shader_explicit_arithmetic_types_int16 : require\n"
        "  my_u16vec3 uint16_t ${'u16vec2'} ${buffer_gvec_type('uint16', 4)}\n"
    )
    assert expand(template, "--replace-u16vecn") == "\nmy_ivec3 int ivec2 u16vec4\n"
    assert expand("u16vec2 // codegen-nosub\n", "--replace-u16vecn") == "u16vec2 // codegen-nosub\n"


def test_columns_refer_to_the_text_before_replacement():
    line = "u16vec2 a; uint16_t b = ${oops}; u16vec2 c;"
    result = probe(f"uint16_t first;\n{line}\n", "--replace-u16vecn")
    assert (result["line"], result["column"]) == (2, line.index("oops") + 1)
