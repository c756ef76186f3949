"""Statements, scopes and variables."""

import random

from support import read_tree, spvgen, write_tree
from template_grammar import COMPOUND, LEAVES, PROGRAM, Grammar, indented
from template_oracle import oracle
from template_probe import SCALE, SEED, assert_agreement, expand, probe

PRELUDE = "$a, b, p, d, g = 1, 2, [4, 5, 6], {2: 3}, []\n$f = lambda x: x + 1\n"


def test_random_programs_give_pythons_result():
    grammar = Grammar(random.Random(SEED), {**LEAVES, **PROGRAM}, COMPOUND)
    templates = [
        PRELUDE + indented("⏎".join(grammar.generate("line", 3) for _ in range(3)))
        + "${a} ${b} ${p} ${d}\n"
        for _ in range(1500 * SCALE)
    ]
    assert_agreement(templates, oracle, ("locals() is not supported",), least_compared=0.4)


def test_less_common_statements():
    templates = [
        "$def fact(n):\n  $return 1 if n < 2 else n * fact(n - 1)\n${fact(20)}\n",
        "$def adder(n):\n  $def add(x): return x + n\n  $return add\n${adder(2)(3)}\n",
        "$def f(seen=[]):\n  $seen.append(1)\n  $return len(seen)\n${f()}${f()}\n",
        "$def f():\n  inner\nouter ${f()} ${f()}\n",
        "$x = 1\n$y = [x for x in range(5)]\n${x}\n",
        "$for i in range(3):\n  $pass\n${i}\n",
        "$x = [\n$  1,  # one\n$# nothing\n$  2]\n${x}\n",
        "$d = {'k':\n$  1}\n${d}\n",
        "$x = 2\n$x **= 3; x <<= 2; x >>= 1; x /= 4;\n${x}\n",
        "$import math as m, itertools\n$from math import (ceil as up, pi,)\n"
        "${up(pi) + m.floor(1.5)}\n",
        "$s = 'ab'\n$t = s + 'c'\n$u = t + 'd'\n$v = t + 'e'\n${[s, t, u, v]}\n",
        "$p = [1, 2]\n$p += p\n$p.extend(p)\n${p}\n",
        "$p = [1]\n$for v in p:\n  $if v < 4: p.append(v + 1)\n${p}\n",
        "$if False:\n  $import os\n  ${undefined + 1} ${1, 2}\nfine ${1,}\n",
        "$len = 3\n${len} ${'len' in locals()} ${'abs' in locals()} ${locals()['N']}\n",
    ]
    assert_agreement(templates, oracle, least_compared=1)


def test_try_around_text_and_around_a_half_built_line():
    templates = [
        "$try:\n  a\n  b ${1 // 0}\n\n$except ArithmeticError:\n  c\n\n$finally:\n  d\n",
        "$def f():\n  $try: return 'x' + f'{N}{1 // 0}'\n  $except: return 'y'\n<${N}${f()}>\n",
    ]
    assert_agreement(templates, oracle, least_compared=1)


def test_variables_named_str_and_print_are_ordinary():
    assert expand("$str = 1\n$print = 2\n${str + print}\n") == "3\n"


def test_print_stays_out_of_the_shader():
    result = probe("$print('a', 1, [N])\n$print(1, 2, sep='-', end='!')\ntext\n")
    assert (result["text"], result["printed"]) == ("text\n", "a 1 [3]\n1-2!")


def test_parameters_count_as_read_only_when_their_value_is_used():
    assert probe("$N = 1\n${N}\n$if False:\n  ${DTYPE}\n")["parameters"] == {
        "N": "mentioned", "DTYPE": "mentioned", "SIZES": "unused"}
    assert probe("$N += 1\n${macro_define('DTYPE')} ${locals().get('SIZES')}\n")["parameters"] == {
        "N": "read", "DTYPE": "read", "SIZES": "read"}


def test_each_variant_starts_afresh(tmp_path):
    write_tree(tmp_path / "in", {
        "t.glsl": "$L.append(1); B[0] += 1; IMAGE_FORMAT['half'] += '!'\n"
                  "${L} ${B} ${IMAGE_FORMAT['half']} ${C} ${'x' in globals()}\n$x = 1\n",
        "t.yaml": "t:\n  parameter_names_with_default_values: {L: [0], C: 7}\n"
                  "  shader_variants: [{NAME: a}, {NAME: b}]\n",
    })
    spvgen("expand", tmp_path / "in", "-o", tmp_path / "out", "-j", "1")
    text = b"[0, 1] [1] rgba16f! 7 False\n"
    assert read_tree(tmp_path / "out") == {"a.glsl": text, "b.glsl": text}
