"""Each limit stops a runaway template by name, and lets a generous one through."""

import pytest
from template_probe import expand, probe

SELF_CONTAINING = "$a = []; a.append(a); b = []; b.append(b)\n"
DEEP_TUPLE = "$t = ()\n$for i in range(5000): t = (t,)\n"
WIDE = "$w = [0] * 1000; v = [0] * 1000\n$for i in range(9): w = [w] * 1000; v = [v] * 1000\n"
LONG = "$s = 'a' * 1000000\n"

# The name of the limit, and a template that passes it on its last line.
RUNAWAYS = {
    "lines": ("line", "\n" * 1000001),
    "tokens": ("token", "$x = [" + "1," * 500000 + "]"),
    "brackets": ("nesting", "${" + "(" * 5000 + ")" * 5000 + "}"),
    "prefix operators": ("nesting", "${" + "-" * 5000 + "1}"),
    "not": ("nesting", "${" + "not " * 5000 + "1}"),
    "lambdas": ("nesting", "${" + "lambda: " * 5000 + "1}"),
    "powers": ("nesting", "${" + "1 ** " * 5000 + "1}"),
    "conditionals": ("nesting", "${" + "1 if 0 else " * 5000 + "1}"),
    "blocks": ("nesting", "".join(" " * i + "$if N:\n" for i in range(101)) + " " * 101 + "a"),
    "sums": ("chain", "${" + "1 + " * 5000 + "1}"),
    "subscripts": ("chain", "${DTYPE" + "[0]" * 5000 + "}"),
    "endless loop": ("step", "$while True: pass"),
    "sum of a range": ("step", "${sum(range(2 ** 62))}"),
    "search of a range": ("step", "${0.5 in range(2 ** 62)}"),
    "silent generator": ("step", "${any(i for i in range(2 ** 62) if False)}"),
    "quadratic search": ("step", LONG + "${s[:500000] + 'b' in s}"),
    "scanning": ("step", LONG + "$while True: len(s)"),
    "comparing shared lists": ("step", WIDE + "${w == v}"),
    "formatting": ("step", "$while True: '%.1000f' % 1e308"),
    "printing floats": ("step", "$while True: str(0.1 + 0.2)"),
    "recursion": ("recursion", "$f = lambda n: f(n + 1); f(0)"),
    "recursion in a key": ("recursion", "$f = lambda n: sorted([n], key=f); f(0)"),
    "deep calls": ("evaluation depth", "$f = lambda: " + "abs(" * 90 + "f()" + ")" * 90 + "; f()"),
    "deep generators": ("evaluation depth", "$g = [1]\n$for i in range(5000): g = (x for x in g)\n"
                        "${list(g)}"),
    "deep maps": ("evaluation depth", "$g = [1]\n$for i in range(5000): g = map(abs, g)\n"
                  "${list(g)}"),
    "printing a cycle": ("value nesting", SELF_CONTAINING + "${a}"),
    "comparing cycles": ("value nesting", SELF_CONTAINING + "${a == b}"),
    "ordering cycles": ("value nesting", SELF_CONTAINING + "${a < b}"),
    "hashing a deep tuple": ("value nesting", DEEP_TUPLE + "$d = {t: 1}"),
    "list of a range": ("container size", "${list(range(2 ** 62))}"),
    "repeated list": ("container size", "${[0] * 2 ** 62}"),
    "repeated string": ("string size", "${'ab' * 2 ** 62}"),
    "doubled string": ("string size", "$s = 'a'\n$while True: s += s"),
    "wide field": ("string size", "${format(1, '99999999999999999999')}"),
    "padding": ("string size", "${'a'.ljust(2 ** 62)}"),
    "printing shared lists": ("string size", WIDE + "${w}"),
    "precision": ("precision", "${'%.100000f' % 1.0}"),
    "output": ("output size", "$while True:\n  " + "x" * 1000),
    "substituted output": ("output size", LONG + "$while True:\n  ${s}"),
    "print": ("print() output size", LONG + "$while True: print(s)"),
    "memory": ("memory", LONG + "$while True: s + 'b'"),
}


@pytest.mark.parametrize("case", RUNAWAYS)
def test_runaway_is_refused(case):
    limit, template = RUNAWAYS[case]
    result = probe(template)
    assert f"the {limit} limit of" in result.get("error", "")
    assert result["line"] == len(template.splitlines())


def test_generous_templates_pass():
    assert expand("${" + "(" * 90 + "1" + ")" * 90 + " + 1" * 400 + "}") == "401\n"
    assert expand("$if 0: pass\n" + "$elif 0: pass\n" * 5000 + "$else:\n  last") == "last\n"
    assert expand("$def f(n):\n  $if n: return f(n - 1) + 1\n  $return 0\n${f(190)}") == "190\n"
    assert expand("$s = ''\n$for i in range(50000): s += str(i % 10)\n${len(s)}") == "50000\n"
    assert expand("${len(dict(zip(sorted(range(50000), key=str), range(50000))))}") == "50000\n"
    assert expand("$for i in range(100000):\n  x[${i}] = 0;").count("\n") == 100000
