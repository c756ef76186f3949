"""Preludes, through the commands that expand."""

import json
import runpy
import shutil
import subprocess

import pytest
from shaders import needs_shaderc, shader, variants
from support import FIXTURES, ROOT, read_tree, spvgen, write_tree

CASES = FIXTURES / "preludes" / "as_people_write.py"
STARTER = ROOT / "examples" / "starters" / "dtypes.py"


def run_expand(root, template, *preludes, files=None, flags=(), status=0):
    """Each prelude is a text, and they are called first.py and second.py."""
    write_tree(root / "in", {"t.glsl": template, **(files or {})})
    names = ["first.py", "second.py"][: len(preludes)]
    write_tree(root, dict(zip(names, preludes)))
    options = [word for name in names for word in ("--prelude", name)]
    return spvgen("expand", "in", "-o", "out", *options, *flags, cwd=root, status=status)


def expand(root, template, *preludes, **options):
    run_expand(root, template, *preludes, **options)
    return (root / "out" / "t.glsl").read_text()


def failure(root, template, *preludes, **options):
    return run_expand(root, template, *preludes, status=1, **options).stderr


SAVED_AS = {
    "lf": lambda text: text.encode(),
    "crlf with a mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16, no last newline": lambda text: text.rstrip().encode("utf-16"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_of_helpers_gives_what_python_gives(tmp_path, form):
    cases = {name: f for name, f in runpy.run_path(str(CASES)).items() if name.startswith("case_")}
    template = "".join(f"${{repr({name}())}}\n" for name in cases)
    lines = expand(tmp_path, template, SAVED_AS[form](CASES.read_text())).split("\n")[:-1]
    assert dict(zip(cases, lines)) == {name: repr(case()) for name, case in cases.items()}


def test_the_f_strings_of_python_3_12(tmp_path):
    prelude = r'''
ROWS = {"a": ["x", "y"]}
TEXT = f"<{"\n".join(f"{row!r:>{len("four")}}" for row in ROWS["a"])}> {{{'}'}}}"
'''
    assert expand(tmp_path, "${TEXT}\n", prelude) == "< 'x'\n 'y'> {}}\n"
    assert "nesting limit" in failure(tmp_path, "", 'f"{' * 100000 + "1" + '}"' * 100000)


def test_who_hides_whom(tmp_path):
    first = (
        "A = B = D = N = 'first'\n"
        "def texel_type(dtype): return 'mine'\n"
        "def seen(): return [A, D, N, buffer_scalar_type('half')]\n"
    )
    second = "A = 'second'\nFROM_FIRST = D\n"
    template = "$D = 'template'\n${[A, B, D, N, FROM_FIRST, texel_type('half')]}\n${seen()}\n"
    assert expand(tmp_path, template, first, second, flags=["-D", "N=flag"]) == (
        "['second', 'first', 'template', 'flag', 'first', 'mine']\n"
        "['first', 'first', 'first', 'float16_t']\n"
    )


def test_a_prelude_imports_and_extends_an_earlier_one(tmp_path):
    first = "SIZES = {'half': 2}\ndef size(name): return SIZES[name]\n"
    second = (
        "import first\nfrom first import SIZES as TABLE\nfrom first import *\n"
        "TABLE['fp8'] = 1\nBYTES = first.size('fp8')\n"
    )
    assert expand(tmp_path, "${BYTES} ${size('fp8')} ${TABLE is SIZES}\n", first, second) == (
        "1 1 True\n"
    )
    assert "cannot import 'second'" in failure(tmp_path, "", "import second\n", "")


def test_the_entries_of_executorchs_tables_become_names(tmp_path):
    prelude = (
        "DEFAULT_ENV = {'B': [5], 'PRECISION': 'lowp'}\n"
        "TYPE_MAPPINGS = {'IMAGE_FORMAT': {'half': 'mine'}}\n"
        "def helper(): return 1\n"
        "UTILITY_FNS = {'helper': lambda: 2, 'other': helper}\n"
    )
    template = "${B} ${IMAGE_FORMAT} ${helper()} ${other()} ${PRECISION}\n"
    assert expand(tmp_path, template, prelude) == "[5] {'half': 'mine'} 2 1 lowp\n"
    assert expand(tmp_path, "${PRECISION}\n", prelude, flags=["-D", "PRECISION=highp"]) == "highp\n"


@pytest.mark.parametrize("given, lowered", [("highp", "mediump"), ("lowp", "lowp")])
def test_auto_mediump_starts_from_the_preludes_precision(tmp_path, given, lowered):
    flags = ["--auto-use-mediump", "-D", "DTYPE=half"]
    prelude = f"DEFAULT_ENV = {{'PRECISION': '{given}'}}\n"
    assert expand(tmp_path, "${PRECISION}\n", prelude, flags=flags) == lowered + "\n"


@needs_shaderc
@pytest.mark.parametrize(
    "prelude, version, size",
    [
        ("DEFAULT_ENV = {'VK_VERSION': '1.2', 'SUBGROUP_SIZE': 32}\n", "1.2", 32),
        ("VK_VERSION, SUBGROUP_SIZE = '1.2', 32\n", "1.1", 0),
    ],
)
def test_only_default_env_steers_the_compiler(tmp_path, prelude, version, size):
    write_tree(tmp_path, {"in/a.glsl": shader("${SUBGROUP_SIZE // 2}"), "p.py": prelude})
    spvgen("build", "in", "-o", "out", "--prelude", "p.py", cwd=tmp_path)
    entry = json.loads((tmp_path / "out/shaders.json").read_text())["shaders"][0]
    assert (entry["vulkan_version"], entry["subgroup_size"]) == (version, size)


def test_each_variant_starts_with_its_own_copy(tmp_path):
    prelude = (
        "ITEMS = []\nALIAS = {'items': (ITEMS,)}\nITEMS.append(ALIAS)\ncalls = 0\n"
        "add = ITEMS.append\n"
        "def count(seen=[]):\n"
        "    global calls\n    calls += 1\n    seen.append(1)\n    return calls, len(seen)\n"
        "def make():\n"
        "    n = 0\n"
        "    def advance():\n        nonlocal n\n        n += 1\n        return n\n"
        "    return advance\n"
        "advance = make()\nadvance()\n"
    )
    template = "$add(N); count()\n${ALIAS['items'][0][1:]} ${count()} ${advance()}\n"
    files = {"t.yaml": variants("t", range(20))}
    run_expand(tmp_path, template, prelude, files=files, flags=["-j", "4"])
    expected = {f"t_{n}.glsl": f"[{n}] (2, 2) 2\n".encode() for n in range(20)}
    assert read_tree(tmp_path / "out") == expected


def test_a_preludes_function_shares_the_templates_counters(tmp_path):
    prelude = "B[0] = 7\ndef sizes(): return layout_declare_ubo(B, 'int', 'n')\n"
    text = expand(tmp_path, "${sizes()}\n${sizes()}\nnext ${B[0]}\n", prelude)
    assert "binding = 0" in text and "binding = 1" in text and "next 2" in text


def test_it_runs_once(tmp_path):
    files = {"t.yaml": variants("t", range(3))}
    assert run_expand(tmp_path, "x\n", "print('loaded')\n", files=files).stdout.count("loaded") == 1


def test_an_error_shows_its_line_and_the_templates(tmp_path):
    prelude = (
        "def inner(dtype):\n    raise ValueError(f'no {dtype}')\n\n"
        "def outer(dtype):\n    try:\n        return inner(dtype)\n    finally:\n        pass\n"
    )
    said = failure(tmp_path, "a\n  ${outer('fp4')}\n", prelude)
    assert "first.py:2:5: error: the prelude raised ValueError: no fp4" in said
    assert "raise ValueError(f'no {dtype}')" in said
    assert "first.py:6:16: note: in inner(), called from here" in said
    assert "t.glsl:2:5: note: in outer(), called from here" in said


@pytest.mark.parametrize(
    "prelude, place, cause",
    [
        ("x = 1\ny = (2,\n", "2:5", "never closed"),
        ("x = 'a\ny = 'b'\n", "1:5", "not closed"),
        ('x = """a\n', "1:5", "not closed"),
        ("def f():\n    a = 1\n  b = 2\n", "3:3", "matches no open block"),
        ("def f():\n\ta = 1\n        b = 2\n", "3:9", "matches no open block"),
        ("def f():\nx = 1\n", "1:8", "indented block"),
        ("class A:\n    pass\n", "1:1", "'class' is not supported"),
        ("\nimport os\n", "2:8", "cannot import 'os'"),
        ("import os.path\n", "1:8", "cannot import 'os.path'"),
        ("from subprocess import run\n", "1:6", "cannot import 'subprocess'"),
        ("text = open('first.py').read()\n", "1:8", "'open' is not defined"),
        ("try:\n    open('x')\nexcept Exception:\n    pass\n", "2:5", "not supported"),
        ("try:\n    2 ** 64\nexcept Exception:\n    pass\n", "2:7", "64 signed bits"),
        ("while True:\n    try: pass\n    except: pass\n", "", "step limit"),
        ("while True:\n    try: missing\n    except: pass\n", "", "step limit"),
        ("def f():\n    try: f()\n    except: f()\nf()\n", "2:10", "recursion limit"),
        ("s = 'a' * 1000000\nx = [s.upper() + s for i in range(1000)]\n", "2:", "memory limit"),
        ("UTILITY_FNS = [len]\n", "", "UTILITY_FNS must be a dict"),
    ],
)
def test_a_bad_prelude_is_reported_once(tmp_path, prelude, place, cause):
    said = failure(tmp_path, "x\n", prelude, files={"t.yaml": variants("t", range(3))})
    assert f"first.py:{place}" in said and cause in said and said.count("error:") == 1
    assert not read_tree(tmp_path / "out")


def test_mistakes_near_a_prelude(tmp_path):
    assert "did you mean 'helper'?" in failure(tmp_path, "${helpr()}\n", "def helper(): pass\n")
    said = failure(tmp_path, "${f()}\n", "def f(): return N\n", flags=["-D", "N=1"])
    assert "first.py:1:17: error: 'N' is not defined" in said
    assert "put list() around it" in failure(tmp_path, "${list(Z)}\n", "Z = zip([1], [2])\n")
    assert "step limit" in failure(tmp_path, "${f()}\n", "def f():\n    while True: pass\n")
    assert "absent.py" in failure(tmp_path, "x\n", flags=["--prelude", "absent.py"])


def test_the_starter_adds_bfloat16_to_every_built_in(tmp_path):
    calls = {
        "buffer_scalar_type('bfloat16')": "bfloat16_t",
        "buffer_gvec_type('bfloat16', 4)": "bf16vec4",
        "texel_type('bfloat16')": "vec4",
        "IMAGE_FORMAT['bfloat16']": "rgba32f",
        "SAMPLER_T[2]['bfloat16']": "sampler2D",
        "get_higher_precision_dtype('half', 'bfloat16')": "bfloat16",
        "get_higher_precision_dtype('bfloat16', 'float')": "float",
        "layout_declare_tensor(B, 'r', 't', 'bfloat16', 'buffer').split()[-3]": "bfloat16_t",
        "define_required_extensions('buffer', 'bfloat16').split()[1::4]":
            "['GL_EXT_shader_16bit_storage', 'GL_EXT_bfloat16']",
        "define_macros(A=True, B=4).splitlines()": "['#define A 1', '#define B 4']",
        "buffer_scalar_type('half')": "float16_t",
    }
    text = expand(tmp_path, "".join(f"${{{call}}}\n" for call in calls), STARTER.read_text())
    assert dict(zip(calls, text.splitlines())) == calls
    assert runpy.run_path(str(STARTER))["define_macros"](A=True) == "#define A 1"


def test_extra_dtypes_add_up_and_replace_built_in_ones(tmp_path):
    first = "EXTRA_DTYPES = {'q4': {'like': 'float', 'image_format': 'rgba8ui'}}\n"
    second = "EXTRA_DTYPES = {'double': {'like': 'double', 'vector': 'dvec'}}\n"
    template = "${texel_type('q4')} ${buffer_gvec_type('double', 2)}\n"
    assert expand(tmp_path, template, first, second) == "uvec4 dvec2\n"


@pytest.mark.parametrize(
    "table, cause",
    [
        ("{'q4': {'scalar': 'x'}}", "'like' names a built-in dtype"),
        ("{'q4': {'like': 'int', 'scaler': 'x'}}", "did you mean 'scalar'?"),
        ("{'q4': {'like': 'int', 'vector': None}}", "'vector' must be a string, not None"),
        ("{'q44': {'like': 'int'}}", "did you mean 'q44'?"),
        ("['q4']", "EXTRA_DTYPES must be a dict"),
    ],
)
def test_a_bad_dtype(tmp_path, table, cause):
    assert cause in failure(tmp_path, "${texel_type('q4')}\n", f"EXTRA_DTYPES = {table}\n")


@needs_shaderc
def test_every_command_that_expands_takes_one(tmp_path):
    write_tree(tmp_path, {"in/a.glsl": shader("${answer()}"), "p.py": "def answer(): return 417\n"})

    def output(*arguments):
        return spvgen(*arguments, "--prelude", "p.py", cwd=tmp_path).stdout

    assert "417" in output("expand", "in", "--variant", "a")
    assert json.loads(output("inspect", "in", "--variant", "a", "--json"))
    assert "a" in output("list", "in")
    output("check", "in")
    output("--glsl-paths", "in", "-o", "out", "-t", "cache", "--expand-only")
    assert "417" in (tmp_path / "out/a.glsl").read_text()


@needs_shaderc
@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_an_edit_to_a_prelude_rebuilds(tmp_path):
    write_tree(tmp_path, {"in/a.glsl": shader("${VALUE}"), "lib/p.py": "VALUE = 1\n"})

    def build():
        flags = ["--emit", "spv", "--prelude", "lib/p.py", "--stamp", "stamp", "--depfile", "deps"]
        spvgen("build", "in", "-o", "out", *flags, cwd=tmp_path)
        return (tmp_path / "out/a.spv").read_bytes()

    first = build()
    assert build() == first
    (tmp_path / "Makefile").write_text("stamp:\n\tfalse\ninclude deps\n")
    ask_make = ["make", "-q", "-W", tmp_path.resolve() / "lib/p.py"]
    assert subprocess.run(ask_make, cwd=tmp_path).returncode == 1
    (tmp_path / "lib/p.py").write_text("VALUE = 2\n")
    assert build() != first
    (tmp_path / "lib/p.py").write_text("VALUE = 1\n")
    assert build() == first
