"""The unified diff of two variants: it turns one into the other, by the fewest edits."""

import os
import random
import re

from support import spvgen, write_tree

CASES = int(os.environ.get("SPVGEN_TEST_CASES", 60))


def longest_common_length(a, b):
    row = [0] * (len(b) + 1)
    for x in a:
        above, row = row, [0]
        for j, y in enumerate(b):
            row.append(above[j] + 1 if x == y else max(above[j + 1], row[j]))
    return row[-1]


def apply_diff(lines, diff):
    result, position = [], 0
    for hunk in re.split(r"(?m)^(?=@@)", diff)[1:]:
        heading, *rows = hunk.splitlines()
        old_start, old_count, new_start, new_count = map(int, re.findall(r"\d+", heading))
        old = [row[1:] for row in rows if row[0] != "+"]
        new = [row[1:] for row in rows if row[0] != "-"]
        start = old_start - (old_count > 0)
        assert start >= position and lines[start:start + old_count] == old
        result += lines[position:start]
        assert (len(result), len(new)) == (new_start - (new_count > 0), new_count)
        result += new
        position = start + old_count
    return result + lines[position:]


def random_pair(rng):
    alphabet = [f"line {n}" for n in range(rng.choice([2, 3, 8, 50]))]
    a = rng.choices(alphabet, k=rng.choice([0, 1, 2, 5, 20, 60]))
    if rng.random() < 0.5:
        return a, rng.choices(alphabet, k=rng.choice([0, 1, 3, 20, 61]))
    b = list(a)
    for _ in range(rng.randint(0, 4)):
        at = rng.randint(0, len(b))
        b[at:at + rng.randint(0, 2)] = rng.choices(alphabet, k=rng.randint(0, 2))
    return a, b


def test_random_texts(tmp_path):
    rng = random.Random(6)
    for _ in range(CASES):
        a, b = random_pair(rng)
        texts = ["".join(line + "\n" for line in lines) for lines in (a, b)]
        write_tree(tmp_path, dict(zip(["a.glslh", "b.glslh"], texts)))
        diff = spvgen("diff", tmp_path, "--variant", "a", "--variant", "b").stdout
        assert diff.startswith("--- a\n+++ b\n@@") if a != b else diff == ""
        assert apply_diff(a, diff) == b
        edits = len(re.findall(r"(?m)^[-+]line", diff))
        assert edits == len(a) + len(b) - 2 * longest_common_length(a, b)
