"""Seeded random expressions against Python's own answers."""

import random
import re
import sys

import pytest
from template_grammar import BRANCHES, LEAVES, Grammar
from template_oracle import oracle
from template_probe import SCALE, SEED, assert_agreement, probe_all

PRELUDE = "$import math\n$from itertools import chain\n"

# Where the language refuses rather than follow Python. docs/shaders/templates.md lists them.
REFUSALS = (
    "64 signed bits",
    "only ASCII",
    "nan with nan",
    "cannot order nan",
    "nan cannot be a dict key",
    "a range cannot be a dict key",
    "is not a real number",
    "negative number of digits",
    "only a set of integers or of strings",
)


LEFT_OUT = ("in spvgen's Python", "no fixed order", "cannot be printed")

EDGES_OF_EXCEPTIONS = """
math.log2(0); math.sqrt(-1); math.pow(0, -1); math.pow(-8, 0.5); math.pow(10, 400); 0 ** -1
2.0 ** 1024; pow(2, 3, 0); chr(-1); chr(2 ** 40); ord('ab'); int('1', 1); int(base=2)
format('a', 'd'); format(1, '.2d'); format([], 'd'); format(None, '4'); '%d' % 'a'; '%c' % -1
'%d %d' % (1,); '' % 1; '%y' % 1; '%' % (); '%(a' % {}; '%*d' % ('a', 1); '{} {0}'.format(1)
'{1}'.format(0); '{a}'.format(); '}'.format(); '{'.format(); '{0!x}'.format(1); '{0[}'.format(1)
'a'.split(''); 'a'.partition(''); 'a'.ljust(3, 'ab'); 'a'.startswith(1); 'a'.append; [].upper
range(1, 2, 0); reversed(1); sum([], ''); min(); sorted([], None); [].sort(None); map(len)
[1][::0]; [1][::'a']; (1)[:]; {} < {}; {{1}: 2}; {1} in {2}; {**1}; len(**1); isinstance(1, 2)
list(zip([1], [2], strict=True)); list(zip([1], [], strict=True)); list(zip([], [1], strict=True))
list(iter([0, 1, 2].pop, 1)); iter(1, 1); type(1, 2); print(end='', file=None)
""".strip().replace("\n", "; ").split("; ")


def as_template(expression):
    return f"{PRELUDE}$x = {expression}\n${{[x]}}\n"


def expressions(kind, count):
    generator = random.Random(f"{kind} {SEED}")
    grammar = Grammar(generator, LEAVES, BRANCHES)
    return [grammar.generate(kind, generator.choice([1, 1, 2, 3])) for _ in range(count * SCALE)]


@pytest.mark.parametrize(
    "kind, count",
    [("int", 1500), ("float", 700), ("bool", 700), ("str", 3000), ("list", 500), ("words", 300),
     ("tuple", 300), ("dict", 200), ("range", 100)],
)
def test_expressions_give_pythons_result(kind, count):
    assert_agreement(list(map(as_template, expressions(kind, count))), oracle, REFUSALS)


def test_mixed_types_fail_where_python_fails():
    templates = list(map(as_template, expressions("mixed", 2500)))
    unsupported = ("a range has no method", "a dict has no method")
    assert_agreement(templates, oracle, REFUSALS + unsupported, least_compared=0.1)


def test_except_sees_the_exception_that_python_raises():
    """An error that is this language's own must not be caught at all."""
    types = ["ZeroDivisionError", "OverflowError", "KeyError", "IndexError", "ValueError",
             "TypeError", "NameError", "AttributeError", "ImportError", "Exception"]
    clauses = "".join(f"$except {name}:\n  caught {name}\n" for name in types)
    cases = expressions("mixed", 1500) + expressions("any", 1500)
    cases = [case for case in cases if "({}).pop" not in case]  # Python does not hash its key
    cases += EDGES_OF_EXCEPTIONS
    templates = [f"{PRELUDE}$try:\n  $x = {case}\n  fine\n{clauses}" for case in cases]
    compared = caught = 0
    for template, result in zip(templates, probe_all(templates)):
        if "text" in result:
            assert result["text"] == oracle(template)["text"], template
            compared += 1
            caught += "caught" in result["text"]
        elif "caught" in oracle(template)["text"]:
            assert any(reason in result["error"] for reason in REFUSALS + LEFT_OUT), template
    assert compared > 0.7 * len(templates) and caught > 0.2 * len(templates)


def test_no_handler_runs_for_what_python_accepts():
    cases = [
        "import os", "import os.path", "x = OSError", "x = __debug__", "x = staticmethod",
        "x = 'a'.center(3)", "x = (1).real", "x = reversed(globals())", "x = dict(**globals())",
        "x = type('A', (), {})", "x = format(65, 'c')", "x = '%a' % 1", "x = '{0.real}'.format(1)",
        "x = KeyError | TypeError", "x = ImportError(name='a')", "x = chr(0xD800)",
        "x = list(map(next, [iter([])]))",
    ]
    templates = [f"$try:\n  ${case}\n$except BaseException:\n  caught\n" for case in cases]
    for template, result in zip(templates, probe_all(templates)):
        assert oracle(template)["text"] == "" and "error" in result, template


def test_indent_takes_a_predicate():
    template = "$import textwrap\n${[textwrap.indent('a\\n\\nb', '#', lambda line: line < 'b')]}\n"
    assert_agreement([template], oracle, least_compared=1)


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the grammar is Python 3.11's")
def test_damaged_syntax_is_never_accepted():
    generator = random.Random(SEED)
    templates = []
    for expression in expressions("any", 2000):
        tokens = re.findall(r"\w+|\s+|.", expression)
        damage = generator.choice(["", "", ",", "(", "]", "*", "=", ":", " if ", " not ", "'", "{"])
        at = generator.randrange(len(tokens))
        tokens[at:at + generator.randrange(2)] = [damage]
        templates.append(f"$if False: x = {''.join(tokens)}\nparsed\n")
    unsupported = ("found ','", "found '*", "':='",
                   "can spread only into", "string prefix", "64 signed bits", "can be assigned",
                   "not a valid number", "must be '!r' or '!s'")
    assert_agreement(templates, oracle, unsupported, least_compared=0.1)


def test_what_cannot_be_exact_is_refused():
    cases = {
        "9223372036854775807 + 1": "64 signed bits",
        "-(-9223372036854775807 - 1)": "64 signed bits",
        "(-9223372036854775807 - 1) // -1": "64 signed bits",
        "3037000500 * 3037000500": "64 signed bits",
        "2 ** 63": "64 signed bits",
        "1 << 63": "64 signed bits",
        "int(1e19)": "64 signed bits",
        "int('9223372036854775808')": "64 signed bits",
        "9223372036854775808": "64 signed bits",
        "'é'.upper()": "only ASCII",
        "'²'.isdigit()": "only ASCII",
        "(-8) ** 0.5": "not a real number",
        "list({1, 2})": "no fixed order",
        "{1, 2}": "cannot be printed",
        "len": "cannot be printed",
        "zip()": "cannot be printed",
        "globals()": "cannot be printed",
        "1000 is 1000": "no fixed result",
        "chr(0xD800)": "not the code point",
        "[locals() for i in [1]]": "use globals()",
    }
    results = probe_all(list(map(as_template, cases)))
    for (expression, reason), result in zip(cases.items(), results):
        assert reason in result.get("error", ""), expression


def test_the_edges_of_64_bits_are_exact():
    edges = [
        "(-2) ** 63", "-1 << 63", "3037000499 * 3037000499", "(-9223372036854775807 - 1) % -1",
        "int('-9223372036854775808')", "9223372036854775807 / 3", "1 / 9007199254740993",
        "9007199254740993 > 9007199254740992.0", "9223372036854775807 < 2.0 ** 63",
        "{9007199254740993: 1}.get(9007199254740992.0)", "len(range(-2 ** 62, 2 ** 62 - 1))",
        "2 ** 62 in range(0, 9223372036854775807, 4)", "range(9223372036854775807)[-1]",
        "pow(9223372036854775806, 9223372036854775805, 9223372036854775783)",
    ]
    assert_agreement(list(map(as_template, edges)), oracle, least_compared=1)
