"""Runs shaders that the compilers get wrong, and random expressions, to find the next such.

SPVGEN_EXPRESSION_ROUNDS makes the search longer, and SPVGEN_EXPRESSION_SEED starts it elsewhere.
"""

import os
from random import Random

import numpy
import pytest
from expressions import TYPES, as_word, expression, literal
from shaders import needs_shaderc
from support import GLSLC, spvgen

ROUNDS = int(os.environ.get("SPVGEN_EXPRESSION_ROUNDS", 2))
SEED = int(os.environ.get("SPVGEN_EXPRESSION_SEED", 0))
ARITHMETIC = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
STORAGE = "".join(f"#extension GL_EXT_shader_{n}bit_storage : require\n" for n in (8, 16))
WAYS = [["-O"], ["-O0", "-g"], ["-Os", "--use-glslc", "--glslc", GLSLC]]


def run(directory, text, values, *flags):
    """Runs the shader on a buffer y, and gives what it left there."""
    (directory / "k.comp").write_text("#version 450\n" + text)
    numpy.save(directory / "in.npy", values)
    words = ["y=in.npy", "--groups", 1, "--save", "y=out.npy", "--no-cache", *flags]
    spvgen("run", "k.comp", *words, cwd=directory, env={"SPVGEN_DEVICE": "llvmpipe", **os.environ})
    result = numpy.load(directory / "out.npy").tolist()
    (directory / "out.npy").unlink()
    return result


def check(directory, head, cases, flags, type="int", dtype="int32"):
    """Each case is a statement that sets R, and its value. y[0] is 4."""
    body = "".join(
        f"{{ {case.replace('R ', f'y[{i}] ')}; }}\n" for i, (case, _) in enumerate(cases, 1)
    )
    text = head.replace("BUFFER", f"layout(binding = 0) buffer Y {{ {type} y[]; }};")
    start = numpy.array([4] + [99] * len(cases), dtype)
    got = run(directory, f"{text}\nvoid main() {{\n{body}}}\n", start, *flags)
    assert dict(zip((case for case, _ in cases), got[1:])) == dict(cases)


@pytest.mark.parametrize("flags", WAYS, ids=lambda flags: "".join(flags[:2]))
class TestKnownFaults:
    def test_narrow_constructors(self, tmp_path, flags):
        flags = ["Z:int32=0,0", *flags]
        head = STORAGE + (
            "BUFFER\n#define HALF float16_t\n#define MAKE(T, x) T(x)\nconst int THREE = 3;\n"
            "layout(constant_id = 0) const int FIVE = 5;\n"
            "layout(binding = 1) buffer Z { i16vec2 v; uint8_t b; };\n"
        )
        cases = [
            ("R = int(float(float16_t(3)))", 3),
            ("R = int(float(HALF(0)))", 0),
            ("R = int(float(HALF(\n-THREE * 2\n)))", -6),
            ("R = int(float(MAKE(HALF, true)))", 1),
            ("R = int(vec4(f16vec4(2)).w)", 2),
            ("R = int(vec2(f16vec2(ivec2(1, 7))).y)", 7),
            ("R = int(uint(uint16_t(7.0)))", 7),
            ("R = int(int8_t(-2.5))", -2),
            ("R = int(uvec2(u16vec2(7.0)).y)", 7),
            ("R = int(ivec3(i8vec3(vec3(1, 2, 3))).z)", 3),
            ("v = i16vec2(ivec2(-1, -2)); b = uint8_t(200); R = ivec2(v).y + int(b)", 198),
        ]
        check(tmp_path, head, cases, flags)
        invalid = [
            ("R = int(float(float16_t(FIVE)))", 5),
            ("R = int(vec2(f16vec2(y[0])).y)", 4),
            ("R = int(int16_t(float(float16_t(9u))))", 9),
        ]
        check(tmp_path, head, cases + invalid, flags)

    def test_folded_integers(self, tmp_path, flags):
        head = ARITHMETIC + (
            "BUFFER\n#define SIZE abs\nconst int64_t STRIDE = -40l, LENGTH = SIZE(STRIDE);\n"
            "layout(local_size_x = 1) in;\nstruct S { int x; };\nint abs(S s) { return s.x; }\n"
        )
        cases = [
            ("R = int(LENGTH)", 40),
            ("R = int(abs(int8_t(-128) + int8_t(1)))", 127),
            ("R = int(abs(i16vec2(3, -5)).y)", 5),
            ("R = int(sign(int16_t(-5)))", -1),
            ("R = int(sign(1l << 40))", 1),
            ("R = int(sign(abs(sign(-7l)) - 2l) >> 32)", -1),
            ("R = int(sign(5l) == 1l)", 1),
            ("int max = 2, i = -3; R = int(abs(-2l)) * max + abs(i++) + i + abs(S(1))", 6),
            ("int a[int(abs(-2l) + 3l)]; R = a.length()", 5),
            ("R = int(0x500000007ul % (1ul << 32) >> 1)", 3),
            ("if (y[0] > 0) R = 1 - int(3l * -STRIDE * 0x10000000l % 0x100000000l % 7l)", -1),
            ("R = int(1 + abs(-5l << 32) % i64vec2(2l << 32).x / 2 >> 31) + y[0] % 3", 2),
            ("R = int(abs(-2.5) * 2.0) + abs(-1)", 6),
            ("const int64_t t[2] = {1l, STRIDE}, u = t[1]; R = int(abs(u) + abs(t[1]))", 80),
            ("const struct P { int64_t a; int b; } p = P(-3l, 1); R = int(abs(p.a))", 3),
            ("const int64_t n = int64_t(-y[0]); R = int(abs(n))", 4),
            ("int a[3]; R = int(abs(int64_t(-a.length()) * gl_WorkGroupSize.x))", 3),
        ]
        check(tmp_path, head, cases, flags)

    def test_the_order_of_arguments(self, tmp_path, flags):
        head = """BUFFER
            int state; ivec3 v; int table[3]; shared int count;
            struct S { int a, b; } s;
            int step() { return state = state * 3 + 1; }
            int step_all() { v += 1; table[1]++; s.a++; y[0]++; return step(); }
            int bump(inout int x) { return ++x; }
            int first(int a, int b) { return a; }
            int first(int a, int b, int c) { return a * 100 + b; }
            int first(ivec2 a, int b) { return a.x; }
            int first(S a, int b) { return a.a; }
            int keep(inout int a, int b) { return a; }
            int give(int a, out int b) { b = 0; return a; }
            int copy(int a, const mediump uint b) { return a; }
            #define RESET(x) x = 0
        """
        cases = [
            ("state = 2; R = first(state, step())", 2),
            ("state = 2; R = first(state, 1 + first(0, step_all())); y[0]--", 2),
            ("state = 2; R = first(step(), state, step())", 707),
            ("state = 2; R = keep(state, step())", 2),
            ("state = 2; R = first(state, y[0] > 0 ? step() : 0)", 2),
            ("state = 2; R = first(state, int(y[0] > 0 && step() > 0))", 2),
            ("state = 2; R = first(first(state, step()), state, step())", 207),
            ("v = ivec3(1, 2, 3); R = first(v.zy, step_all()); y[0]--", 3),
            ("table[1] = 5; R = first(table[y[0] - 3], step_all()); y[0]--", 5),
            ("s = S(6, 0); R = first(s, step_all()); y[0]--", 6),
            ("R = first(y[0], step_all()); y[0]--", 4),
            ("count = 3; R = first(count, atomicAdd(count, 1))", 3),
            ("int i = 1; R = first(i, i++)", 1),
            ("int i = 1; R = first(i, i += 5)", 1),
            ("int i = 1; R = first(i, bump(i))", 1),
            ("int i = 1; R = give(i, table[i++])", 1),
            ("int i = 1; i = 2; R = first(i, 2)", 2),
            ("int param = 1; int i = param; i = 5; R = first(i, param)", 5),
            ("const int c[] = {5, 6}; int i = 1; R = first(c[i], i++)", 6),
            ("int arg = 1, i = arg; arg = i; i = 5; R = first(i, arg)", 5),
            ("int i = 1; R = copy(i, uint(i++))", 1),
            ("int i = 1; R = first(i = 3, i, i++)", 303),
        ]
        check(tmp_path, head, cases, flags)
        hidden = [
            ("int i = 1; R = first(i, i = 7)", 1),
            ("int i = 1; R = first(i, RESET(i))", 1),
            ("int i = 1; R = first(i, (i = 7) + y[0])", 1),
            ("int i = 1; R = first(i, (i++, i))", 1),
            ("state = 2; R = first(state, (step(), 0))", 2),
        ]
        check(tmp_path, head, hidden, flags)

    def test_negated_divisions(self, tmp_path, flags):
        head = ARITHMETIC + (
            "BUFFER\nconst int LOWEST = -2147483647 - 1;\nint share(int x) { return x / y[0]; }\n"
        )
        cases = [
            ("R = -(LOWEST / y[0])", 1 << 29),
            ("R = -share(LOWEST)", 1 << 29),
            ("R = 1 - -(LOWEST / y[0])", 1 - (1 << 29)),
            ("R = -((y[0] << 29) / LOWEST)", -1),
            ("R = (-(ivec2(8, LOWEST) / ivec2(y[0]))).y", 1 << 29),
            ("R = int(-((1l << 63) / int64_t(y[0])) >> 32)", 1 << 29),
            ("R = int(-(uint(y[0]) / 2u))", -2),
            ("R = -(y[0] << 29) / -y[0]", 1 << 29),
        ]
        for some in [cases[:1], cases[-2:-1], cases[-1:], cases] if flags == ["-O"] else [cases]:
            check(tmp_path, head, some, flags)


def test_a_function_that_is_handed_to_a_macro_is_found(tmp_path):
    head = f"{ARITHMETIC}BUFFER\n#define APPLY(x, f) f(x)\n"
    check(tmp_path, head, [("R = ivec2(APPLY(ivec2(-4).x * 1l, abs), 0).x", 4)], ["-O0"])


@pytest.mark.parametrize(
    "head, divisor, flags",
    [
        ("", "1L << 32", []),
        ("", "u64vec2(1).x << 32", []),
        ("struct S { uint64_t a; };", "S(1).a << 32", []),
        ("struct S { uint64_t a; };\nstruct T { S s; };\nconst T t = {{1}};", "t.s.a << 32", []),
        ("const struct S { uint64_t a; } s = {1};", "s.a << 32", []),
        ("struct S { uint64_t a; };", "T(1).a << 32", ["-DT=S"]),
        ("#define WIDE uint64_t\nconst WIDE one = 1;", "one << 32", []),
        ("#define WIDE(n) uint##n##_t", "WIDE(64)(1) << 32", []),
        ("", "T(1) << 32", ["-DT=uint64_t"]),
    ],
)
def test_a_long_divisor_is_found_however_it_is_spelt(tmp_path, head, divisor, flags):
    case = f"R = int((({divisor}) * 5 + 7) % ({divisor}) >> 32)"
    check(tmp_path, f"{ARITHMETIC}BUFFER\n{head}\n", [(case, 0)], ["-O0", *flags])


def spell(node, spell_leaf):
    parts = (spell(part, spell_leaf) for part in node.parts)
    return node.form.format(*parts) if node.parts else spell_leaf(node)


class Shader:
    """Works out each expression in several ways. The buffer holds the results, then the inputs."""

    def __init__(self, random, nodes):
        self.inputs = [0] * (5 * len(nodes))
        self.constants = []
        self.cases = []
        for node in nodes:
            self.add(node, literal)  # glslang folds it
            self.add(node, self.variable)  # the optimiser folds it
            self.add(node, self.constant)  # the driver folds it
            self.add(node, self.input)  # nothing does
            self.add(node, lambda leaf: random.choice([literal, self.input, self.input])(leaf))

    def variable(self, leaf):
        name = f"v{len(self.declarations)}"
        self.declarations.append(f"{leaf.type.name} {name} = {literal(leaf)};")
        return name

    def constant(self, leaf):
        n = len(self.constants)
        self.constants.append(
            f"layout(constant_id = {n}) const {leaf.type.name} c{n} = {literal(leaf)};\n"
        )
        return f"c{n}"

    def input(self, leaf):
        self.inputs.append(as_word(leaf))
        word = f"y[{len(self.inputs) - 1}] /* {leaf.value} */"
        return f"{leaf.type.name}({f'float(int({word})) / 8.0' if leaf.type.kind == 'f' else word})"

    def add(self, node, spell_leaf):
        self.declarations = []
        text = spell(node, spell_leaf)
        text = f"int(float({text}) * 8.0)" if node.type.kind == "f" else text
        statement = " ".join([*self.declarations, f"y[{len(self.cases)}] = int64_t({text});"])
        self.cases.append((statement, as_word(node)))

    def text(self):
        body = "".join(f"{{ {statement} }}\n" for statement, _ in self.cases)
        buffer = "layout(binding = 0) buffer Y { int64_t y[]; };\n"
        return f"{ARITHMETIC}{buffer}{''.join(self.constants)}void main() {{\n{body}}}\n"


@needs_shaderc
@pytest.mark.parametrize("seed", range(SEED, SEED + ROUNDS))
def test_random_expressions_have_their_values(tmp_path, seed):
    random = Random(seed)
    nodes = [expression(random, random.choice(TYPES), random.randint(1, 3)) for _ in range(30)]
    shader = Shader(random, nodes)
    wrong = []
    for level in "-O0", "-O":
        inputs = numpy.array(shader.inputs, "int64")
        got = run(tmp_path, shader.text(), inputs, level, "--target-env=vulkan1.2")
        wrong += [
            f"{level} gives {value}, not {expected}: {statement}"
            for (statement, expected), value in zip(shader.cases, got)
            if value != expected
        ]
    if wrong:
        pytest.fail("\n".join(sorted(wrong, key=len)), pytrace=False)
