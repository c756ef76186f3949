"""The cache on disk: damage, sharing and the size cap."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from shaders import build, explain, shader, variants
from support import read_tree, spvgen, write_tree

CACHE = ["--cache", "cache"]


@pytest.fixture
def tree(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": shader("${N}"), "a.yaml": variants("a", range(4))})
    return tmp_path


def entries(tree):
    return sorted((tree / "cache").glob("*/?/*"))


def flip_a_bit(contents, rng):
    for content in contents:
        at = rng.randrange(len(content))
        yield content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1:]


def truncate(contents, rng):
    return [content[: rng.choice([0, 7, len(content) - 8])] for content in contents]


def swap(contents, _):
    return contents[1:] + contents[:1]


@pytest.mark.parametrize("damage", [flip_a_bit, truncate, swap])
def test_damage_is_a_miss(tree, damage):
    build(tree, *CACHE)
    good = read_tree(tree / "out")
    paths = entries(tree)
    for path, content in zip(paths, damage([p.read_bytes() for p in paths], random.Random(1))):
        path.write_bytes(content)
    assert len(explain(tree, *CACHE)) == 4
    assert read_tree(tree / "out") == good
    assert explain(tree, *CACHE, out="another") == {}


def test_builds_can_share_a_cache_while_it_is_cleaned(tree):
    build(tree, "--no-cache", out="expected")

    def work(number):
        if number % 2:
            spvgen("cache", "clean", *CACHE, cwd=tree)
            return None
        build(tree, *CACHE, "--cache-size", "8K", out=f"out{number}")
        return read_tree(tree / f"out{number}")

    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(work, range(8)))
    assert outputs[::2] == [read_tree(tree / "expected")] * 4


def test_the_cap_evicts_what_was_used_longest_ago(tree):
    build(tree, *CACHE)
    for path in entries(tree):
        os.utime(path, (1000, 1000))
    full = sum(path.stat().st_size for path in entries(tree))
    write_tree(tree / "src", {"a.yaml": variants("a", [0, 9])})
    assert set(explain(tree, *CACHE, "--cache-size", full)) == {"a_9"}
    assert sum(path.stat().st_size for path in entries(tree)) <= full
    assert explain(tree, *CACHE, out="another") == {}


def test_stats_count_and_clean_removes_only_entries(tree):
    build(tree, *CACHE)
    write_tree(tree, {"cache/notes.txt": "mine", "cache/spvgen-1/0/notes.txt": "mine"})
    count = len(entries(tree)) - 1
    assert str(count) in spvgen("cache", "stats", *CACHE, cwd=tree).stdout.split()
    spvgen("cache", "clean", *CACHE, cwd=tree)
    assert [path.name for path in entries(tree)] == ["notes.txt"]
    assert (tree / "cache/notes.txt").exists()


def test_a_cache_that_cannot_be_written_costs_only_time(tree):
    write_tree(tree, {"cache": "a file"})
    assert "cannot write to the cache" in build(tree, *CACHE).stderr
    assert (tree / "out/a_3.spv").exists()
