"""What the kernels should compute, for the .cases files. Matrices are flat lists, row by row."""

import math
from typing import TypeVar

T = TypeVar("T")
Floats = list[float]
Matrix = list[Floats]


def unary_reference(operator: str, x: Floats) -> Floats:
    if operator == "relu":
        return [max(v, 0.0) for v in x]
    if operator == "silu":
        return [v / (1 + math.exp(-v)) for v in x]
    root = math.sqrt(2 / math.pi)
    return [v / 2 * (1 + math.tanh(root * (v + 0.044715 * v**3))) for v in x]


def binary_reference(operator: str, a: Floats, b: Floats) -> Floats:
    return [
        {"add": p + q, "sub": p - q, "mul": p * q, "div": p / q}[operator] for p, q in zip(a, b)
    ]


def rows_of(x: list[T], columns: int) -> list[list[T]]:
    return [x[start:start + columns] for start in range(0, len(x), columns)]


def reduce_reference(operation: str, x: Floats, columns: int) -> Floats:
    divisor = columns if operation == "mean" else 1
    return [max(row) if operation == "max" else sum(row) / divisor for row in rows_of(x, columns)]


def softmax_reference(x: Floats, columns: int) -> Matrix:
    powers = [[math.exp(v) for v in row] for row in rows_of(x, columns)]
    return [[v / total for v in row] for row, total in [(row, sum(row)) for row in powers]]


def rms_norm_reference(x: Floats, weight: Floats, epsilon: float) -> Floats:
    y = []
    for row in rows_of(x, len(weight)):
        rms = math.sqrt(sum(v * v for v in row) / len(row) + epsilon)
        y += [v / rms * w for v, w in zip(row, weight)]
    return y


def dot_products(rows: Matrix, columns: Matrix) -> Matrix:
    return [[sum([p * q for p, q in zip(row, column)]) for column in columns] for row in rows]


def matmul_reference(a: Floats, b: Floats, n: int, k: int) -> Matrix:
    return dot_products(rows_of(a, k), [b[column::n] for column in range(n)])


def signed_level(words: list[int], index: int, bits: int) -> int:
    """Of those that are packed into 32-bit words, lowest bits first."""
    level = words[index * bits // 32] >> (index * bits % 32) & ((1 << bits) - 1)
    return level - (1 << bits) if level >> (bits - 1) else level


def linear_reference(
    x: Floats, weights: list[int], scales: Floats, n: int, k: int, group_size: int, bits: int
) -> Matrix:
    w = [
        [signed_level(words, i, bits) * factors[i // group_size] for i in range(k)]
        for words, factors in zip(
            rows_of(weights, len(weights) // n), rows_of(scales, len(scales) // n)
        )
    ]
    return dot_products(rows_of(x, k), w)


def dequantize(x_levels: list[int], x_scales: Floats, count: int) -> Floats:
    """Each eight values fill two words: the even ones, and then the odd ones."""
    places = [i // 8 * 8 + i % 2 * 4 + i % 8 // 2 for i in range(count)]
    return [signed_level(x_levels, at, 8) * x_scales[i // 32] for i, at in enumerate(places)]


def quantize_scales(x: Floats) -> Floats:
    return [max(abs(v) for v in block) / 127 for block in rows_of(x, 32)]


def quantize_levels(x: Floats) -> list[list[int]]:
    """A byte for each value, in the order that dequantize() reads."""
    scales = quantize_scales(x)
    levels = [round(v / scales[i // 32]) for i, v in enumerate(x)] + [0] * (-len(x) % 8)
    return [eight[0::2] + eight[1::2] for eight in rows_of(levels, 8)]
