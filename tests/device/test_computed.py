"""Cases with ${...}, loops, structs by field and other kinds of data, against NumPy's answers."""

import os
import shlex
import subprocess
import threading
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from support import SPVGEN, spvgen, write_tree

HEAD = """#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 4, local_size_x_id = 0) in;
layout(push_constant) uniform Sizes { uint count; };
#define I gl_GlobalInvocationID.x
"""
TREE = {
    "spvgen.yaml": """spvgen: 1
prelude: [answers.py]
shaders:
  - {source: scale.comp, for: {F: [2, 3]}, name: "scale_${F}", define: {F: "${F}"}}
  - {source: [blocks.comp, twice.comp], name: "${STEM}"}
""",
    "answers.py": "def times(values, factor):\n    return [v * factor for v in values]\n",
    "scale.comp": HEAD
    + """layout(constant_id = 1) const uint LIMIT = 1000000000;
layout(binding = 0) writeonly buffer Y { float y[]; };
layout(binding = 1) readonly buffer X { float16_t x[]; };
void main() { if (I < min(count, LIMIT)) y[I] = float(x[I]) * F; }
""",
    "blocks.comp": HEAD
    + """struct Pair { int low; vec3 point; };
struct Block { float16_t scale; uint levels[3]; Pair pairs[2]; };
struct Sum { uint total; float scaled; };
layout(binding = 0) readonly buffer A { uint bias; Block blocks[]; };
layout(binding = 1) writeonly buffer B { Sum sums[]; };
#define B blocks[I]
void main() {
  if (I >= count) return;
  sums[I].total = bias + B.levels[0] + B.levels[2];
  sums[I].scaled = float(B.scale) * B.pairs[1].point.z + float(B.pairs[0].low);
}
""",
    "twice.comp": HEAD
    + """layout(binding = 0) readonly buffer A4 { uvec2 words[]; };
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
void main() { if (I < count) y[I] = a[I] + float(words[0].x & 0u); }
""",
}
SCALE = """  scale:
    variants: scale_*
    for: {n: [1, 5]}
    values: {count: n, x: "random:n"}
    size: n
    expect: {y: "${times(x, F)}"}
"""


@pytest.fixture
def tree(tmp_path):
    return write_tree(tmp_path / "my shaders", TREE)


@pytest.fixture
def run_cases(command, tree):
    def call(cases, words="", status=0):
        write_tree(tree, {"my.cases": "spvgen_cases: 1\ncases:\n" + cases})
        return command(f"test {words}", status, tree)

    return call


def test_a_reference_sees_the_values_as_the_shader_gets_them(run_cases):
    lines = run_cases(SCALE + "    rtol: 0\n").stdout.splitlines()
    assert lines[:4] == [f"ok      my/scale scale_{f} n={n}" for f in (2, 3) for n in (1, 5)]
    assert "2 passed, 2 failed" in run_cases(SCALE.replace("x, F", "x, 2"), status=1).stdout


def test_a_failure_prints_the_command_that_repeats_it(run_cases):
    result = run_cases(SCALE.replace("n: [1, 5]", "n: [1, 5], LIMIT: [4, 9]"), "-O0 -DQ=1", 1)
    assert result.stdout.count("FAILED") == 2
    assert "FAILED  my/scale scale_3 n=5 LIMIT=4" in result.stdout
    words = shlex.split(result.stderr.split("to repeat it: spvgen ")[1].splitlines()[0])
    again = spvgen(*words, status=1).stdout
    assert again.startswith("FAILED  my/scale scale_2 n=5 LIMIT=4\n0 passed, 1 failed")


def test_loops_are_those_of_a_rule(run_cases):
    loops = 'n: "${[F * 4 - 1]}", "workgroup, seed": [[2, 7], [8, 9]]'
    listed = run_cases(SCALE.replace("n: [1, 5]", loops), "--list --for seed=9").stdout
    assert listed.splitlines() == [
        f"my/scale scale_{f} n={4 * f - 1} workgroup=8 seed=9" for f in (2, 3)
    ]
    one_group = SCALE.replace("n: [1, 5]", loops).replace("size: n", "groups: 1")
    assert "1 passed, 3 failed" in run_cases(one_group, status=1).stdout


def test_computed_inputs_sizes_and_tolerances(run_cases):
    run_cases(
        """  base: &base
    variants: scale_2
    values: &usual {rows: 3, count: "${len(x)}", x: "${[[r, -r] for r in range(rows)]}"}
    size: (count + 1) // 2 * 2
    expect: {y: [0, 0, 2, -2, 4, "${-4 * math.exp(0)}"]}
  merged:
    <<: *base
    values: {<<: *usual, x: "fill:${rows * 2}:0.5"}
    rtol: ${0.1 if F == 2 else 0}
    expect: {y: "fill:count:1.05"}
"""
    )


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("times(x, F)", "times(xx, F)", "my.cases:8:26: error: 'xx' is not defined"),
        ("times(x, F)", "times(x, 'a')", "answers.py:2:"),
        ("times(x, F)", "{1: 2}", "expected a number or a list of numbers"),
        ("times(x, F)", "[math.nan] * n", "is all NaN"),
        ("times(x, F)", "[0] * 10**8", "limit of 16777216 items"),
        ("count: n", "count: '${count + 1}'", "'count' is defined by itself"),
        ("n: [1, 5]", "n: [1], LIMTI: [1]", "did you mean 'LIMIT'"),
        ("n: [1, 5]", "n: []", "a loop is empty"),
        ("n: [1, 5]", "n: 5", "a loop needs a list"),
        ("n: [1, 5]", "n: '${range(400)}', m: '${range(400)}'", "limit of 100000 tests"),
        ("n: [1, 5]", "n: [1], subgroup_size: [5]", "needs 4, 8, 16"),
    ],
)
def test_mistakes(run_cases, old, new, message):
    said = run_cases(SCALE.replace(old, new), "", 1).stderr
    assert message in said, said


def test_expressions_of_released_cases_keep_their_meaning(command, tree):
    line = "run --variant scale_2 in=010 a.b=true*3 count=a.b x=in/4,a.b*in,inf*2 --size count"
    command(f"{line} --expect 5,60,inf", tree=tree)


def test_a_reference_over_more_than_a_template_may_hold(run_cases):
    large = SCALE.replace("[1, 5]", "[1000001]").replace("random:n", "zeros:n")
    run_cases(large.replace("times(x, F)", "x") + "    workgroup: 256\n", "--variant scale_2")


def test_structs_by_field(run_cases):
    case = """  fields:
    variants: blocks
    values:
      count: 5
      bias: 7
      blocks.scale: random:count
      blocks.levels: "${[i * i for i in range(3 * count)]}"
      blocks.pairs.point: random
      blocks.pairs.low: range
    size: count
    expect:
      sums.total: "${[7 + 9 * i * i + (3 * i + 2) ** 2 for i in range(count)]}"
      sums.scaled: "${[s * blocks.pairs.point[6 * i + 5] + 2 * i
        for i, s in enumerate(blocks.scale)]}"
"""
    run_cases(case)
    wrong = run_cases(case.replace("[6 * i + 5]", "[6 * i + 4]"), status=1).stderr
    assert "'sums.scaled' differs" in wrong and "'sums.total'" not in wrong
    short = run_cases(case.replace("3 * count", "count"), status=1).stderr
    assert "blocks.levels: the field is uint32[5, 3], and the value is uint32[5]" in short
    misspelt = run_cases(case.replace("ks.scale:", "ks.sale:"), status=1).stderr
    assert "did you mean 'blocks.scale'" in misspelt


def test_fields_land_where_std430_puts_them(command, tree):
    command(
        "run --variant blocks count=2 A=random:2 blocks.scale=0.5,2 bias=1 sums=zeros:2 --size 2"
        " --save A=memory.npy --save blocks.pairs.point=points.npy --save sums.scaled=scaled.npy",
        tree=tree,
    )
    pair = np.dtype([("low", "i4"), ("gap", "V12"), ("point", "3f4"), ("end", "V4")])
    block = np.dtype([("scale", "f2"), ("gap", "V2"), ("levels", "3u4"), ("pairs", pair, 2)])
    blocks = np.load("memory.npy")[16:].view(block)
    points = blocks["pairs"]["point"]
    assert blocks["scale"].tolist() == [0.5, 2] and 0 < abs(points).min() < abs(points).max() < 1
    np.testing.assert_array_equal(np.load("points.npy"), points)
    want = blocks["scale"] * points[:, 1, 2] + blocks["pairs"]["low"][:, 0]
    np.testing.assert_allclose(np.load("scaled.npy"), want, rtol=1e-6)


def test_structs_are_compared_by_field_with_an_earlier_dispatch(run_cases):
    case = """  like:
    variants: blocks
    values: {count: 3, A: "random:3", sums: "zeros:3"}
    dispatches:
      - {variant: blocks, size: count}
      - {values: {count: 2}, size: count, expect: {sums: "@sums"}}
"""
    assert "'sums.total' differs from 'expect' in 1 of 3" in run_cases(case, status=1).stderr
    run_cases(case.replace("count: 2", "count: 3"))


def test_a_buffer_goes_by_any_of_its_declarations(command, tree):
    for value in ("a=1,2", "words=0x3f800000,0x40000000"):
        command(f"run --variant twice count=2 {value} --size 2 --expect 1,2", tree=tree)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_archives(command, tree, save):
    save("all.npz", x=np.arange(500.0), y=np.arange(500) * 2, other=np.ones(500))
    save("one.npz", np.ones(500))
    line = "run --variant scale_2 count=500 --size count"
    command(f"{line} x=all.npz --expect all.npz", tree=tree)
    command(f"{line} x=one.npz --expect fill:500:2", tree=tree)
    command(f"{line} x=all.npz:other --expect fill:500:2", tree=tree)
    said = command(f"{line} x=all.npz:z --expect all.npz", 1, tree).stderr
    assert "no array 'z'; choose among 'x', 'y', 'other'" in said


def test_floats_that_numpy_lacks(command, tree):
    def stored(value):
        command(f"run --variant twice count=0 {value} y=0 --size 1 --save a=a.npy", tree=tree)
        return np.load("a.npy").tolist()

    # From the formats' definitions: 1, the largest number, and the least.
    assert stored("a:bfloat16=1,-3.38e38,9.2e-41") == [0x3F80, 0xFF7E, 1]
    assert stored("a:float8_e4m3=1,448,0.002,nan") == [0x38, 0x7E, 1, 0x7F]
    assert stored("a:float8_e5m2=1,57344,0.000015,-inf") == [0x3C, 0x7B, 1, 0xFC]
    np.save("brain.npy", np.uint16([0x3F80, 0xC040]).view("V2"))
    np.save("byte.npy", np.uint8([0x38, 1, 2, 3]).view("V1"))
    assert stored("a=brain.npy") == [1, -3] and stored("a:uint16=brain.npy") == [0x3F80, 0xC040]
    assert stored("a:float8_e4m3=byte.npy") == [0x38, 1, 2, 3]
    for value, phrase in [("a=byte.npy", "a:uint8="), ("a:float8_e4m3=500", "does not fit")]:
        said = command(f"run --variant twice count=0 {value} y=0 --size 1", 1, tree).stderr
        assert phrase in said


def test_another_dispatch_sees_the_parameters_of_the_variant_under_test(run_cases):
    run_cases("""  c:
    variants: scale_*
    values: {count: F, a: "fill:4:F", x: "ones:F"}
    dispatches:
      - {variant: twice, size: F, expect: {y: "fill:F:F"}}
      - {size: F, expect: {y: "@y"}}
""")


def test_a_mistake_in_a_case_is_shown_once(run_cases):
    result = run_cases(SCALE.replace("count: n, ", ""), status=1)
    assert result.stdout.count("FAILED") == 4 and result.stderr.count("no value for 'count'") == 1


@pytest.mark.parametrize("variable, name", [("", "Push"), ("p", "p")])
def test_the_push_constants_left_out_may_be_zeros(run_cases, tree, variable, name):
    members = ", ".join(f"{variable}.{each}".lstrip(".") for each in "abcd")
    write_tree(tree, {"twice.comp": f"""#version 450
        layout(push_constant) uniform Push {{ uint a, b, c, d; }} {variable};
        layout(binding = 0) buffer Y {{ uvec4 y[]; }};
        void main() {{ y[0] = uvec4({members}) + 1; }}"""})
    case = "  c: {variants: twice, values: {b: 5}, size: 1, expect: {y: [1, 6, 1, 1]}}\n"
    assert f"{name}=zeros covers" in run_cases(case, status=1).stderr
    run_cases(case.replace("b: 5", f"b: 5, {name}: zeros"))


def test_junit_and_the_order_of_verdicts(run_cases):
    cases = SCALE.replace("[1, 5]", "'${range(1, 9)}'").replace("x, F", "x, 2")
    cases = cases.replace("scale:", '"a<&b":')
    results = [run_cases(cases, f"-j{jobs} --junit out.xml", 1) for jobs in (1, 4)]
    assert results[0].stdout == results[1].stdout
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["16", "8", "0"]
    last = suite.findall("testcase")[-1]
    assert (last.get("classname"), last.get("name")) == ("my/a<&b", "scale_3 n=8")
    assert "'y' differs" in last.find("failure").get("message")


@pytest.mark.parametrize("name", ["my.cases", "a.npy"])
def test_junit_spares_what_the_tests_read(run_cases, tree, name, monkeypatch):
    monkeypatch.chdir(tree)
    np.save(tree / "a.npy", [3.0, 0.0])
    run_cases(SCALE, "--list")
    before = (tree / name).read_bytes()
    assert "--junit would replace" in run_cases(SCALE, f"--junit {name}", 2).stderr
    assert (tree / name).read_bytes() == before


def test_it_names_the_variants_that_no_case_reaches(run_cases):
    assert "no case reaches 2 variants: blocks, twice\n" in run_cases(SCALE).stdout


@pytest.mark.skipif(os.environ.get("SPVGEN_WITH_SHADERC") == "0", reason="built without shaderc")
def test_watching_reruns_what_a_save_affects(run_cases, tree):
    other = "  other: {variants: twice, values: {count: 1, a: a.npy}, size: 1, expect: {y: 3}}\n"
    np.save(tree / "a.npy", [3.0, 0.0])
    run_cases(SCALE + other, "--list")
    watcher = subprocess.Popen([*SPVGEN, "test", tree, "--watch"], stdout=subprocess.PIPE,
                               text=True)
    timer = threading.Timer(120, watcher.kill)
    timer.start()

    def verdicts(last):
        lines = []
        while not lines or last not in lines[-1]:
            lines.append(watcher.stdout.readline())
            assert lines[-1], lines
        return [line.split()[:2] for line in lines if line.startswith(("ok", "FAILED"))]

    def save(name, content):
        (tree / ".saving").write_bytes(content)
        (tree / ".saving").replace(tree / name)

    try:
        assert len(verdicts("no case reaches")) == 5
        save("scale.comp", TREE["scale.comp"].replace("* F", "+ F").encode())
        assert verdicts("1 not affected, of which 0 failed") == [["FAILED", "my/scale"]] * 4
        np.save("a.npy", [4.0, 0.0])
        os.replace("a.npy", tree / "a.npy")
        assert verdicts("4 not affected, of which 4 failed") == [["FAILED", "my/other"]]
    finally:
        timer.cancel()
        watcher.kill()
        watcher.communicate()
