"""Each limit on files, YAML and selections: what is within it loads, what is past it is named."""

import pytest
from support import write_tree
from trees import SHADER, assert_error, entry, names, run_list


def laughs(leaf, levels):
    """Defaults in which each list holds the one before it ten times."""
    rows = [f"L{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]" for n in range(1, levels)]
    return "{" + ", ".join([f"L0: &l0 {leaf}", *rows]) + "}"


def nested(levels):
    return "[" * levels + "]" * levels


def ranges(*counts):
    axes = (f"A{n}: [{{RANGE: [1, {count}]}}]" for n, count in enumerate(counts))
    return "{" + ", ".join(axes) + "}"


def chained_aliases(count):
    rows = (f"A{n}: &a{n} [*a{n - 1}]" for n in range(1, count))
    return "{A0: &a0 [], " + ", ".join(rows) + "}"


MANY_DEFAULTS = "{" + ", ".join(f"P{n}: 1" for n in range(1000)) + "}"
WIDEST_RANGE = f"{{A: [{{RANGE: [{-2**63}, {2**63 - 1}]}}]}}"

# name: (variant file, line, what the message holds)
PAST = {
    "nesting": (entry(f"{{A: {nested(62)}}}"), 2, "nesting limit of 64"),
    "unclosed nesting": ("[" * 100000, 1, "nesting limit of 64"),
    "nesting by aliases": (entry(chained_aliases(62)), 2, "nesting limit of 64"),
    "aliased values": (entry(laughs("x", 30)), 2, "limit of 1000000 YAML values after alias"),
    "aliased text": (entry(laughs("x" * 10000, 6)), 2, "limit of 16 MiB of text after alias"),
    "directives": ("".join(f"%TAG !t{n}! x\n" for n in range(65)), 65, "limit of 64 %TAG"),
    "variants": (entry(forall=ranges(100001)), 4, "limit of 100000"),
    "widest range": (entry(forall=WIDEST_RANGE), 4, "limit of 100000"),
    "product past 64 bits": (entry(forall=ranges(*[65536] * 4)), 4, "limit of 100000"),
    "parameters": (entry(MANY_DEFAULTS, ranges(5000)), 4, "limit of 5000000"),
    "values": (entry(laughs("x", 5), ranges(5000)), 4, "size limit of 256 MiB"),
    "suffix": (entry(laughs("x", 5), "{A: [{VALUE: *l4}]}"), 4, "limit of 200 bytes"),
    "name": (entry(items=f"[{{NAME: {'n' * 201}}}]"), 4, "limit of 200 bytes"),
}

# name: (variant file, number of variants)
WITHIN = {
    "nesting": (entry(f"{{A: {nested(61)}}}"), 1),
    "nesting by aliases": (entry(chained_aliases(61)), 1),
    "aliases": (entry(laughs("x", 6)), 1),
    "variants": (entry(forall=ranges(100, 1000)), 100000),
    "items": (entry(items="".join(f"\n  - NAME: v{n}" for n in range(12000))), 12000),
    "name": (entry(items=f"[{{NAME: {'n' * 200}}}]"), 1),
}


@pytest.mark.parametrize("limit", PAST)
def test_past_a_limit(tmp_path, limit):
    text, line, cause = PAST[limit]
    result = run_list(tmp_path, {"t.glsl": SHADER, "t.yaml": text}, status=1)
    assert_error(result, f"in/t.yaml:{line}", cause)


@pytest.mark.parametrize("limit", WITHIN)
def test_within_a_limit(tmp_path, limit):
    text, count = WITHIN[limit]
    assert len(set(names(tmp_path, {"t.glsl": SHADER, "t.yaml": text}))) == count


def test_variants_are_counted_over_all_files(tmp_path):
    files = {"t.glsl": SHADER, "t.yaml": entry(forall=ranges(2)), "u.glsl": SHADER}
    files["u.yaml"] = entry(forall=ranges(99999), items="[{NAME: u}]", stem="u")
    assert_error(run_list(tmp_path, files, status=1), "in/u.yaml:4", "limit of 100000")


def test_file_size(tmp_path):
    largest = SHADER.ljust(16 << 20, "\n")
    assert names(tmp_path, {"t.glsl": largest}) == ["t"]
    result = run_list(tmp_path, {"t.glsl": largest + "\n"}, status=1)
    assert_error(result, "in/t.glsl:1", "file size limit of 16 MiB")


def test_glob_count(tmp_path):
    write_tree(tmp_path, {"keep.txt": "t*\n" * 2001})
    result = run_list(tmp_path, {"t.glsl": SHADER}, "--keep", "keep.txt", status=1)
    assert_error(result, "keep.txt:2001", "limit of 2000 globs")


def test_a_pattern_that_backtracks_for_ever(tmp_path):
    result = run_list(tmp_path, {"a" * 60 + "_.glsl": SHADER}, "--only", "^(a|aa)+$", status=1)
    assert_error(result, "spvgen", "match limit")
