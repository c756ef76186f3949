"""The cache on disk: damage, sharing and the size cap."""

import json
import os
import random
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from shaders import build, explain, needs_shaderc, shader, variants
from support import read_tree, spvgen, write_tree

CACHE = ["--cache", "cache"]


@pytest.fixture
def tree(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": shader("${N}"), "a.yaml": variants("a", range(4))})
    return tmp_path


SLOT = struct.Struct("=16sII")  # key, offset, size
TABLE_SIZE = 512 * SLOT.size


def files(tree, pattern="*"):
    return sorted(path for path in (tree / "cache/spvgen-2").rglob(pattern) if path.is_file())


def slots(segment):
    return [slot for slot in SLOT.iter_unpack(segment[:TABLE_SIZE]) if slot[2]]


def disk_use(tree):
    return sum(-(-path.stat().st_size // 4096) * 4096 for path in files(tree))


def flip_a_bit_of_each_entry(segment, rng):
    for _, offset, size in slots(segment):
        segment[offset + rng.randrange(size)] ^= 1 << rng.randrange(8)


def cut_short(segment, rng):
    del segment[rng.choice([0, 7, TABLE_SIZE + 7]):]


def exchange_keys(segment, _):
    old = slots(segment)
    for index, (slot, following) in enumerate(zip(old, old[1:] + old[:1])):
        SLOT.pack_into(segment, index * SLOT.size, following[0], *slot[1:])


def point_past_the_end(segment, _):
    for index, (key, offset, _) in enumerate(slots(segment)):
        SLOT.pack_into(segment, index * SLOT.size, key, offset, 0xFFFFFFFF)


@pytest.mark.parametrize(
    "damage", [flip_a_bit_of_each_entry, cut_short, exchange_keys, point_past_the_end]
)
def test_damage_is_a_miss(tree, damage):
    build(tree, *CACHE)
    good = read_tree(tree / "out")
    (path,) = files(tree, "*.entries")
    segment = bytearray(path.read_bytes())
    damage(segment, random.Random(1))
    path.write_bytes(segment)
    for record in files(tree, "*.record"):
        record.write_bytes(record.read_bytes()[:-8])
    assert len(explain(tree, *CACHE)) == 4
    assert read_tree(tree / "out") == good
    assert explain(tree, *CACHE, out="another") == {}


def test_many_runs_fill_one_file(tree):
    for value in range(3):
        write_tree(tree / "src", {"a.yaml": variants("a", [value])})
        build(tree, *CACHE)
    assert len(files(tree, "*.entries")) == 1
    write_tree(tree / "src", {"a.yaml": variants("a", range(3))})
    assert explain(tree, *CACHE) == {}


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
    def build_only(value, *flags):
        write_tree(tree / "src", {"a.yaml": variants("a", [value])})
        return set(explain(tree, *CACHE, *flags))

    for value in range(8):
        build_only(value, "--force")  # which starts a file of its own
    for path in files(tree):
        os.utime(path, (1000, 1000))
    cap = disk_use(tree) - 1
    assert build_only(0, "--cache-size", cap) == set()
    assert cap // 2 < disk_use(tree) <= cap
    assert [build_only(value) for value in [0, 7, 1]] == [set(), set(), {"a_1"}]


@needs_shaderc
def test_the_cap_bounds_the_disk_that_small_entries_use(tree):
    write_tree(tree / "src", {"a.yaml": variants("a", range(300))})
    build(tree, *CACHE, "-O0", "--cache-size", "200K")
    assert 0 < sum(path.stat().st_blocks * 512 for path in files(tree)) <= 200 << 10


def test_stats_count_and_clean_removes_only_its_own_files(tree):
    build(tree, *CACHE)
    mine = ["cache/notes.txt", "cache/spvgen-2/notes.txt", "cache/spvgen-2/records/notes.txt"]
    count = len(slots(files(tree, "*.entries")[0].read_bytes())) + len(files(tree, "*.record"))
    used = disk_use(tree)
    write_tree(tree, dict.fromkeys(mine, "text"))
    stats = json.loads(spvgen("cache", "stats", *CACHE, "--json", cwd=tree).stdout)
    assert (stats["entries"], stats["bytes"]) == (count, used)
    spvgen("cache", "clean", *CACHE, cwd=tree)
    assert set(read_tree(tree / "cache")) == {name.removeprefix("cache/") for name in mine}


def test_a_cache_that_cannot_be_written_costs_only_time(tree):
    write_tree(tree, {"cache": "a file"})
    assert "cannot write to the cache" in build(tree, *CACHE).stderr
    assert (tree / "out/a_3.spv").exists()


def test_entries_are_found_through_the_index_and_despite_damage_to_it(tree):
    build(tree, *CACHE)
    good = read_tree(tree / "out")
    # Fill the segment's table with other keys, and add nine more full segments of those.
    (path,) = files(tree, "*.entries")
    segment = bytearray(path.read_bytes())
    rng = random.Random(1)
    for number, first in enumerate([len(slots(segment))] + [0] * 9):
        for index in range(first, 512):
            SLOT.pack_into(segment, index * SLOT.size, rng.randbytes(16), TABLE_SIZE, 24)
        (path.with_name(f"{number:032x}.entries") if number else path).write_bytes(segment)
    assert explain(tree, *CACHE, out="indexing") == {}
    # That run also began a segment, which the next index counts.
    files(tree, "*.index")[0].unlink()
    assert explain(tree, *CACHE, out="again") == {}

    (index,) = files(tree, "*.index")
    whole = index.read_bytes()
    for number, damaged in enumerate([b"", whole[:-9], whole[:40] + b"!" + whole[41:]]):
        index.write_bytes(damaged)
        assert explain(tree, *CACHE, out=f"damaged{number}") == {}
        (index,) = files(tree, "*.index")
        assert index.read_bytes() == whole

    # Only the index now says where the entries are.
    path.write_bytes(bytes(TABLE_SIZE) + path.read_bytes()[TABLE_SIZE:])
    assert explain(tree, *CACHE, out="indexed") == {}
    path.unlink()
    assert len(explain(tree, *CACHE, out="evicted")) == 4
    assert read_tree(tree / "indexed") == read_tree(tree / "evicted") == good


def test_commands_and_checkouts_share_the_users_private_cache(tree, user_cache):
    user_cache.mkdir(mode=0o755)
    spvgen("list", "src", "--sizes", cwd=tree)
    assert user_cache.stat().st_mode & 0o777 == 0o700
    shutil.copytree(tree / "src", tree / "other/src")
    assert explain(tree) == explain(tree / "other") == {}
    assert not (tree / "out/.cache").exists()
    # What each directory's last run was stays apart.
    write_tree(tree, {"other/src/a.yaml": variants("a", [7])})
    assert set(explain(tree / "other")) == {"a_7"}
    assert "up to date" in build(tree).stdout and "up to date" in build(tree / "other").stdout


@pytest.mark.parametrize("home", ["writable", "unset", "missing", "a file", "another's"])
def test_without_a_home_of_its_own_a_build_keeps_its_cache_in_the_output(tree, monkeypatch, home):
    monkeypatch.setenv("XDG_CACHE_HOME", "relative/so/ignored")
    monkeypatch.setenv("HOME", str(tree / "home"))
    if home == "unset":
        monkeypatch.delenv("HOME")
    elif home == "a file":
        write_tree(tree, {"home/.cache": ""})
    elif home == "another's" and os.geteuid() != 0:
        (tree / "home").mkdir(mode=0o555)  # the nearest that a user can make
    elif home != "missing":
        (tree / "home").mkdir()
        os.chown(tree / "home", 12345 if home == "another's" else -1, -1)
    assert "warning" not in build(tree, "-Werror").stderr + spvgen("check", tree / "src").stderr
    assert "up to date" in build(tree).stdout
    assert (tree / "home/.cache/spvgen").exists() == (home == "writable")
    assert (tree / "out/.cache").exists() == (home != "writable")
    assert (tree / "home").exists() == (home not in ("unset", "missing"))
