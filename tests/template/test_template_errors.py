"""Where errors point and what they say. In each case, ‸ marks the expected line and column."""

import pytest
from template_probe import probe

SYNTAX_ERRORS = [
    ("é ‸${N\n", "no closing '}'"),
    ("${N +‸}\n", "expected an expression"),
    ("${SIZES[0:2 ‸1]}\n", "expected ']'"),
    ("${N ‸N}\n", "found 'N'"),
    ("${‸{1: 2}}\n", "first '}'"),
    ("${‸'}'}\n", "first '}'"),
    ("$if False:\n  $x = (1 +\n  $  ‸* 2)\n", "found '*'"),
    ("$if $N == $N ‸= 2:\n  a\n", "expected ':'"),
    ("$if N‸\n  a\n", "expected ':'"),
    ("$if ‸${N} == 2:\n  a\n", "without the braces"),
    ("$if N‸:\na\n", "indented block"),
    ("$if N‸:\n", "indented block"),
    ("  ‸$if N:\na\n", "indented block"),
    ("a\n$‸else:\n  b\n", "'else' follows no 'if'"),
    ("$x = 1\n$  ‸y = 2\n", "unexpected indent"),
    ("$if N:\n$    x = 1\n$  ‸y = 2\n", "matches no open block"),
    ("$if N:\n‸\xa0a\n", "only spaces and tabs"),
    ("$if N:\n    a\n‸  \n    b\n", "push line 4 out of its block"),
    ("{\n  $if N:\n‸      \n    b\n", "push line 4 out of its block"),
    ("x = 1; // NO‸LINT\n", "'LINT'"),
    ("/* a */ x = 2\n  * G‸LINT;\n", "'LINT'"),
    ('f("/*");\n*p = G‸LINT;\n', "'LINT'"),
    ("/* NO‸LINT */ x = 1;\n", "'LINT'"),
    ("/* NO‸LINT\n */\n", "'LINT'"),
    ("/*\n * NO‸LINT */\n", "'LINT'"),
    ("$x = ‸[1,\ntext\n", "not closed before the text on line 2"),
    ("$x = ‸(1,\n", "never closed"),
    ("$x = (1‸]\n", "does not match"),
    ("$x = ‸'a\n", "not closed"),
    ("$x = ‸012\n", "'012'"),
    ("$x = ‸1u\n", "'1u'"),
    ("$x = 1 + ‸\\\n", "open bracket"),
    ("$x = ‸é\n", "U+00E9"),
    ("$x = 'a‸\\x4'\n", "incomplete"),
    ("a ‸\\ud800\n", "surrogate"),
    ("a ‸\\N{DEGREE SIGN}\n", "not supported"),
    ("$x = f'a{N +‸}'\n", "expected an expression"),
    ("$‸break\n", "outside any loop"),
    ("$for i in []:\n  $def f(): ‸continue\n", "outside any loop"),
    ("$‸return\n", "outside any def"),
    ("$‸f() = 1\n", "can be assigned"),
    ("$def f(a, ‸a): pass\n", "'a' is repeated"),
    ("$f(a=1, ‸a=2)\n", "'a' is repeated"),
    ("$def f():\n  $x = 1\n  $global ‸x\n", "'x' is used before"),
    ("$def f():\n  $global x\n  $x = 1\n  $global ‸x\n", "'x' is used before"),
    ("$‸try:\n  a\n", "needs an 'except' or a 'finally'"),
    ("$‸except:\n  a\n", "follows no 'try'"),
    ("$try: pass\n$‸except: pass\n$except KeyError: pass\n", "must be the last"),
    ("$‸class A: pass\n", "'class' is not supported"),
    ("$def f():\n  $nonlocal ‸x\n", "no enclosing def has a variable 'x'"),
    ("$def f(**a, ‸b): pass\n", "expected ')'"),
    ("$del ‸f()\n", "can be deleted"),
    ("$*a, ‸*b = SIZES\n", "can be assigned"),
]

RUNTIME_ERRORS = [
    ("a\fé ${1 + ‸missing}\n", "'missing' is not defined"),
    ("$x = [$N,\n$     $N ‸// 0]\n", "division by zero"),
    ("${DTYPE ‸+ N}\n", "'half' (str) and 3 (int)"),
    ("${1 < 2 ‸< DTYPE}\n", "'half'"),
    ("${SIZES[‸2]}\n", "index 2 is out of range for a list of length 2"),
    ("${‸N(1)}\n", "3 (int) cannot be called"),
    ("a ${‸len} b\n", "'len' cannot be printed"),
    ("${N‸, N}\n", "one value"),
    ("${‸int(DTYPE)}\n", "'half'"),
    ("${range(‸DTYPE)}\n", "must be an integer, not 'half'"),
    ("$for i in ‸N:\n  a\n", "3 cannot be iterated"),
    ("$‸a, b, c = SIZES\n", "expected 3, got 2"),
    ("$x = f'{N} ‸{DTYPE:d}'\n", "'half'"),
    ("$def f(a): pass\n$‸f()\n", "f() is missing argument 'a'"),
    ("$def f():\n  $‸N += 1\n$f()\n", "'N' is read before it is assigned"),
    ("$if N:\n  $‸raise ValueError(f'bad {DTYPE}')\n", "ValueError: bad half"),
    ("$‸raise RuntimeError\n", "RuntimeError"),
    ("$assert ‸N % 2 == 0\n", "assertion failed: N % 2 == 0"),
    ("$assert ‸N < 0, 'N is %d' % N\n", "assertion failed: N is 3"),
    ("$del ‸N\n", "cannot be deleted"),
    ("$try: 1 ‸// 0\n$except KeyError: pass\n$finally: pass\n", "division by zero"),
    ("$try: SIZES[‸2]\n$except IndexError: raise\n", "index 2 is out of range"),
    ("$import ‸os\n", "'os'"),
    ("${‸open('/etc/passwd')}\n", "'open' is not defined"),
    ("${‸__import__('os')}\n", "'__import__' is not defined"),
    ("${().‸__class__}\n", "'__class__'"),
]

MISSPELLINGS = [
    ("${‸DTPYE}", "DTYPE"),
    ("$width = 1\n${‸widht}", "width"),
    ("${(lambda count: ‸cuont)(1)}", "count"),
    ("${‸layout_declare_tensr(B)}", "layout_declare_tensor"),
    ("${‸IMAGE_FROMAT}", "IMAGE_FORMAT"),
    ("${‸enumrate(SIZES)}", "enumerate"),
    ("${DTYPE.‸uper()}", "upper"),
    ("$import math\n${math.‸cei(1)}", "ceil"),
    ("${layout_declare_buffer(B, 'r', 't', DTYPE, ‸is_scaler_array=0)}", "is_scalar_array"),
    ("$def f(width): pass\n$f(‸with_=1)", "width"),
    ("${texel_type(‸'flaot')}", "float"),
    ("${IMAGE_FORMAT[‸'hlaf']}", "half"),
    ("${macro_define(‸'SIZE')}", "SIZES"),
]


def fail_at_mark(marked):
    before = marked[: marked.index("‸")].encode().split(b"\n")
    result = probe(marked.replace("‸", ""))
    assert "error" in result
    assert (result["line"], result["column"]) == (len(before), len(before[-1]) + 1), result
    return result


@pytest.mark.parametrize("marked, text", SYNTAX_ERRORS)
def test_syntax_error(marked, text):
    result = fail_at_mark(marked)
    assert text in result["error"]
    assert result["variant"] == ""


@pytest.mark.parametrize("marked, text", RUNTIME_ERRORS)
def test_runtime_error(marked, text):
    result = fail_at_mark(marked)
    assert text in result["error"]
    assert result["variant"] == "probed" and "probed" not in result["error"]


@pytest.mark.parametrize("marked, name", MISSPELLINGS)
def test_misspelling_gets_a_suggestion(marked, name):
    assert [0, f"did you mean '{name}'?"] in fail_at_mark(marked)["notes"]


def test_calls_are_traced_and_recursion_is_noted_once():
    result = fail_at_mark(
        "$def inner(n):\n"
        "  $if n: inner(n - 1)\n"
        "  ${1 ‸// n}\n"
        "$def outer(): inner(50)\n"
        "${outer()}\n"
    )
    assert result["notes"] == [
        [2, "in inner(), called from here"],
        [4, "in inner(), called from here"],
        [5, "in outer(), called from here"],
    ]
