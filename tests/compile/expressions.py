"""Random GLSL expressions over every scalar type, each with its value by the specification.

Nothing undefined is made, and every float is a small multiple of 1/8, so no step rounds.
"""

import math
import operator
from fractions import Fraction
from typing import NamedTuple


class Type(NamedTuple):
    name: str
    vector: str
    kind: str  # "i", "u", "f" or "b"
    bits: int
    suffix: str = ""


BOOL = Type("bool", "bvec2", "b", 1)
INT = Type("int", "ivec2", "i", 32)
UINT = Type("uint", "uvec2", "u", 32, "u")
INTEGERS = [
    INT,
    UINT,
    Type("int8_t", "i8vec2", "i", 8),
    Type("uint8_t", "u8vec2", "u", 8),
    Type("int16_t", "i16vec2", "i", 16),
    Type("uint16_t", "u16vec2", "u", 16),
    Type("int64_t", "i64vec2", "i", 64, "l"),
    Type("uint64_t", "u64vec2", "u", 64, "ul"),
]
FLOATS = [
    Type("float", "vec2", "f", 32),
    Type("float16_t", "f16vec2", "f", 16, "hf"),
    Type("double", "dvec2", "f", 64, "lf"),
]
TYPES = [BOOL, *INTEGERS, *FLOATS]


class Node(NamedTuple):
    """`form` has {0}, {1} and so on for the parts. A leaf has none."""

    type: Type
    value: object
    form: str = ""
    parts: tuple = ()


class Undefined(Exception):
    pass


def need(condition):
    if not condition:
        raise Undefined


def wrap(type, value):
    value %= 1 << type.bits
    return value - (1 << type.bits) if type.kind == "i" and value >> (type.bits - 1) else value


def lowest(type):
    return -(1 << (type.bits - 1)) if type.kind == "i" else 0


def divide(type, a, b):
    need(b != 0)
    if type.kind == "f":
        need(math.log2(abs(b)).is_integer())
        return a / b
    need(not (a == lowest(type) and b == -1))
    return math.trunc(Fraction(a, b))


def modulo(type, a, b):
    need(a >= 0 and b > 0)
    return a % b


def clamp(type, x, low, high):
    need(low <= high)
    return min(max(x, low), high)


def plain(function):
    return lambda type, *values: function(*values)


# The kinds that an operation suits, its form, and its value. The operands have the result's type.
OPERATIONS = [
    ("iuf", "({0} + {1})", plain(operator.add)),
    ("iuf", "({0} - {1})", plain(operator.sub)),
    ("iuf", "({0} * {1})", plain(operator.mul)),
    ("iuf", "({0} / {1})", divide),
    ("iu", "({0} / {1})", divide),
    ("iuf", "(-{0})", plain(operator.neg)),
    ("iu", "(-{0})", plain(operator.neg)),
    ("iu", "({0} % {1})", modulo),
    ("iu", "({0} & {1})", plain(operator.and_)),
    ("iu", "({0} | {1})", plain(operator.or_)),
    ("iu", "({0} ^ {1})", plain(operator.xor)),
    ("iu", "(~{0})", plain(operator.invert)),
    ("if", "abs({0})", lambda type, x: need(x != lowest(type) or x == 0) or abs(x)),
    ("if", "sign({0})", plain(lambda x: (x > 0) - (x < 0))),
    ("iuf", "min({0}, {1})", plain(min)),
    ("iuf", "max({0}, {1})", plain(max)),
    ("iuf", "clamp({0}, {1}, {2})", clamp),
    ("f", "floor({0})", plain(math.floor)),
    ("f", "ceil({0})", plain(math.ceil)),
    ("f", "trunc({0})", plain(math.trunc)),
    ("f", "roundEven({0})", plain(round)),
    ("f", "fract({0})", plain(lambda x: x - math.floor(x))),
    ("f", "step({0}, {1})", plain(lambda edge, x: int(x >= edge))),
    ("f", "fma({0}, {1}, {2})", plain(lambda a, b, c: need(abs(a * b) < 32) or a * b + c)),
    ("f", "mod({0}, {1})", lambda type, a, b: a - b * math.floor(divide(type, a, b))),
    ("b", "({0} && {1})", plain(operator.and_)),
    ("b", "({0} || {1})", plain(operator.or_)),
    ("b", "({0} ^^ {1})", plain(operator.xor)),
    ("b", "({0} == {1})", plain(operator.eq)),
    ("b", "(!{0})", plain(operator.not_)),
]
COMPARISONS = [
    ("<", "lessThan", operator.lt),
    ("<=", "lessThanEqual", operator.le),
    (">", "greaterThan", operator.gt),
    (">=", "greaterThanEqual", operator.ge),
    ("==", "equal", operator.eq),
    ("!=", "notEqual", operator.ne),
]


def make(type, value, form="", *parts):
    if type.kind == "f":
        value = Fraction(value)
        need(abs(value) < 128 and (value * 8).denominator == 1)
    else:
        value = bool(value) if type is BOOL else wrap(type, value)
    return Node(type, value, form, parts)


def leaf(random, type):
    if type.kind == "f":
        return make(type, Fraction(random.randint(-16, 16), random.choice([1, 1, 2, 8])))
    power = 1 << random.randrange(type.bits)
    top = 1 << (type.bits - 1)
    values = [0, 1, -1, 2, top, top, top - 1, power, -power, power - 1, random.randint(-9, 40)]
    return make(type, random.choice([*values, random.getrandbits(type.bits)]))


def operation(random, type, part):
    _, form, function = random.choice([row for row in OPERATIONS if type.kind in row[0]])
    parts = [part(type) for _ in range(form.count("{"))]
    if type is not BOOL and random.random() < 0.2:
        form = form.format(*(f"{type.vector}({{{i}}})" for i in range(len(parts)))) + ".y"
    return make(type, function(type, *(p.value for p in parts)), form, *parts)


def conversion(random, type, part):
    source = part(random.choice(TYPES))
    value = source.value
    if source.type.kind == "f" and type.kind in "iu":
        need(value >= 0 or type.kind == "i")
        value = math.trunc(value)
    form = random.choice([type.name + "({0})", f"{type.vector}({source.type.vector}({{0}})).y"])
    return make(type, value, form, source)


def promotion(random, type, part):
    """An operand that is converted without a word."""
    other = random.choice(INTEGERS)
    need(type.kind in "iu" and other.bits < type.bits and type.bits >= 32)
    a, b = part(type), part(other)
    sign, function = random.choice([("+", operator.add), ("*", operator.mul), ("^", operator.xor)])
    return make(type, function(a.value, b.value), f"({{0}} {sign} {{1}})", a, b)


def selection(random, type, part):
    test, yes, no = part(BOOL), part(type), part(type)
    form = random.choice(["({0} ? {1} : {2})", "mix({2}, {1}, {0})"])
    return make(type, (yes if test.value else no).value, form, test, yes, no)


def comparison(random, type, part):
    need(type is BOOL)
    compared = random.choice(TYPES[1:])
    a, b = part(compared), part(compared)
    sign, name, function = random.choice(COMPARISONS)
    vector = compared.vector
    form = random.choice([f"({{0}} {sign} {{1}})", f"{name}({vector}({{0}}), {vector}({{1}})).y"])
    return make(BOOL, function(a.value, b.value), form, a, b)


def shift(random, type, part):
    need(type.kind in "iu")
    value, count = part(type), make(random.choice(INTEGERS), random.randrange(type.bits))
    sign, function = random.choice([("<<", operator.lshift), (">>", operator.rshift)])
    return make(type, function(value.value, count.value), f"({{0}} {sign} {{1}})", value, count)


def bit_function(random, type, part):
    need(type is INT)
    x = part(random.choice([INT, UINT]))
    bits = wrap(UINT, x.value)
    name, value = random.choice(
        [
            ("bitCount", bin(bits).count("1")),
            ("findLSB", (bits & -bits).bit_length() - 1),
            ("findMSB", max(x.value, ~x.value).bit_length() - 1),
            ("bitfieldReverse", int(f"{bits:032b}"[::-1], 2)),
        ]
    )
    return make(INT, value, f"int({name}({{0}}))", x)


def packing(random, type, part):
    need(type.kind in "iu" and type.bits > 8)
    half = next(t for t in INTEGERS if t.kind == type.kind and t.bits == type.bits // 2)
    low, high = part(half), part(half)
    value = low.value % (1 << half.bits) | high.value << half.bits
    return make(type, value, f"pack{type.bits}({half.vector}({{0}}, {{1}}))", low, high)


MAKERS = [*[operation] * 8, conversion, conversion, comparison, comparison, shift, shift]
MAKERS += [promotion, selection, bit_function, packing]


def expression(random, type, depth):
    def part(type):
        return expression(random, type, random.choice([0, depth - 1, depth - 1]))

    while depth > 0:
        try:
            return random.choice(MAKERS)(random, type, part)
        except Undefined:
            pass
    return leaf(random, type)


def literal(node):
    type, value = node.type, node.value
    if type is BOOL:
        return str(value).lower()
    if type.kind == "f":
        return f"({float(value)}{type.suffix})"
    if type.bits < 32:
        return f"{type.name}({value})"
    return f"{value % (1 << type.bits):#x}{type.suffix}"


def as_word(node):
    """What a shader stores for the node, and reads for a leaf: an int64."""
    return wrap(INTEGERS[6], int(node.value * 8 if node.type.kind == "f" else node.value))
