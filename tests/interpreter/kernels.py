"""Random inputs for each kernel of templates/."""

import re
from types import SimpleNamespace

import numpy as np
from harness import SAMPLED, TEXELS, image


def groups_for(*pairs):
    return (*(-(-items // each) for items, each in pairs), 1, 1)[:3]


def problem(name, rng, m, n, k):
    """Kernels that have no use for three sizes take m * n elements, or m rows of k."""
    dtype = "f2" if "half" in name else "f4"
    large = "large" in name

    def values(*shape, low=-1.0):
        return rng.uniform(low, 1, shape).astype(dtype)

    def made(outputs, inputs, push, groups):
        return SimpleNamespace(items=[*outputs, *inputs], push=push, groups=groups)

    if "texture" in name:
        shape = (109 if dtype == "f4" else 97, (n, m // 4 + 1, 1))
        view = 1 if "2d" in name else 2
        x = values(m // 4 + 1, n, 4)
        return made([image(np.zeros_like(x), *shape, view=view)],
                    [image(x, *shape, view=view, kind=SAMPLED)], [],
                    groups_for((n, 16), (m // 4 + 1, 8)))
    y = np.zeros((m, n), dtype)
    if name.startswith("matmul"):
        rows, columns = (128, 128 << large) if "coop" in name else (32 << large, 64 << large)
        return made([y], [values(m, k), values(k, n)], [m, n, k],
                    groups_for((n, columns), (m, rows)))
    if name.startswith("linear"):
        k = -(-k // 32) * 32 if "a8" in name else k
        bits = int(re.search(r"int(\d)", name)[1])
        weights = rng.integers(0, 1 << 32, (n, -(-k * bits // 32)), "u4")
        x = [rng.integers(-127, 128, (m, k), "i1"), rng.uniform(0, 0.01, (m, k // 32)).astype("f4")
             ] if "a8" in name else [values(m, k)]
        if "a8" in name and "mobile" in name and "dot" not in name:
            x[1] = image(x[1], 100, (x[1].size, 1, 1), kind=TEXELS)
        rows, columns = (64 << large,) * 2 if "coop" in name else (4 if "rows" in name else 1, 4)
        return made([y], [*x, weights, values(n, -(-k // 32)) * 0.5 ** bits], [m, n, k, 32],
                    groups_for((n, columns), (m, rows)))
    if name.startswith("quantize"):
        blocks = -(-m * n // 32)
        return made([np.zeros(blocks * 32, "i1"), np.zeros(blocks, "f4")], [values(m * n)], [m * n],
                    groups_for((blocks, 64)))
    if name.startswith("row_"):
        return made([np.zeros(m, dtype)], [values(m, k)], [m, k], (m, 1, 1))
    if name.startswith(("softmax", "rms_norm")):
        weight = [values(k)] if name.startswith("rms") else []
        return made([np.zeros((m, k), dtype)], [values(m, k), *weight],
                    [m, k, np.float32(1e-5).view("u4")], (m, 1, 1))
    second = [values(m, n, low=0.25)] if name.startswith(("add", "sub", "mul", "div")) else []
    return made([y], [values(m, n), *second], [m * n], groups_for((m * n, 1024)))


def assert_close(name, ours, theirs):
    for mine, other in zip(ours, theirs):
        # A level may round either way, and a sum is in error by a part of its largest terms.
        tolerance = {"i1": 1 / 127, "f2": 1e-2, "f4": 1e-4}.get(mine.dtype.str[1:], 0)
        error = np.abs(mine.astype("f8") - other).max()
        assert error <= tolerance * np.abs(other.astype("f8")).max(), name
    assert ours[0].any(), name
