"""`spvgen bench`. A busy machine can put medians in any order, so no test expects a ranking."""

import json
from pathlib import Path

import pytest

DATA = "count=1000 x=random:count y=random:count --size count --repeat 5 --time 1"


@pytest.fixture
def bench(command):
    def call(names, words="", status=0):
        variants = " ".join(f"--variant accumulate_{name}" for name in names.split())
        return command(f"bench {variants} {DATA} {words}", status)

    return call


def ranking(result):
    return json.loads(result.stdout)["ranking"]


def by_name(result):
    return {entry["variant"].split("_")[1]: entry for entry in ranking(result)}


def test_tiles_and_types_share_one_problem_that_is_changed_in_place(bench, command):
    result = bench("slow plain tiled half", "--json --winners keep.txt --validate --flops 2*count")
    entries = ranking(result)
    assert sorted(by_name(result)) == ["half", "plain", "slow", "tiled"] and len(entries) == 4
    assert entries == sorted(entries, key=lambda entry: entry["median_ns"])
    for entry in entries:
        times = [entry[f"{key}_ns"] for key in "min lower_quartile median upper_quartile".split()]
        assert 0 < times[0] and times == sorted(times)
        assert (entry["samples"], entry["disagrees"]) == (5, False)
        assert entry["gflop_per_s"] == pytest.approx(2000 / entry["median_ns"], rel=1e-3)

    names = [entry["variant"] for entry in entries]
    winners = {"accumulate_half", next(name for name in names if "half" not in name)}
    assert {entry["variant"] for entry in entries if entry["winner"]} == winners
    assert Path("keep.txt").read_text().startswith("# spvgen keep-list 1\n")
    assert set(command("list --keep keep.txt").stdout.split()) == winners


def test_a_wrong_variant_is_flagged_and_cannot_win(bench):
    result = bench("slow wrong", "--json --winners keep.txt", 1)
    entries = by_name(result)
    assert (entries["wrong"]["disagrees"], entries["wrong"]["winner"]) == (True, False)
    assert (entries["slow"]["disagrees"], entries["slow"]["winner"]) == (False, True)
    assert "accumulate_wrong at 16 differs from accumulate_slow at 16 in 1 of 1000" in result.stderr
    assert "[5] is" in result.stderr
    assert "wrong" not in Path("keep.txt").read_text()
    unchecked = ranking(bench("slow wrong", "--json --no-compare"))
    assert [(each["disagrees"], each["winner"]) for each in unchecked] == [
        (False, True),
        (False, False),
    ]


def test_the_first_named_is_the_reference_unless_an_answer_is_given(bench):
    assert by_name(bench("wrong plain", "--json", 1))["plain"]["disagrees"]
    known = "--json x=ones:count y=ones:count --expect fill:count:2"
    entries = by_name(bench("wrong plain", known, 1))
    assert (entries["wrong"]["disagrees"], entries["plain"]["disagrees"]) == (True, False)

    Path("keep.txt").write_text("earlier")
    assert "nothing won" in bench("wrong", f"{known} --winners keep.txt", 1).stderr
    assert Path("keep.txt").read_text() == "earlier"


def test_what_cannot_run_is_named_with_the_reason(bench):
    words = "--variant exotic --workgroup 32 --workgroup 100000 --json"
    result = bench("greedy plain", words)
    assert [entry["workgroup"] for entry in ranking(result)] == [[32, 1, 1]]
    reasons = {
        (entry["variant"], entry["workgroup"] and entry["workgroup"][0]): entry["reason"]
        for entry in json.loads(result.stdout)["cannot_run"]
    }
    assert "maxComputeSharedMemorySize" in reasons["accumulate_greedy", 32]
    assert "maxComputeWorkGroup" in reasons["accumulate_plain", 100000]
    assert "lacks GL_SPVGEN_not_an_extension" in reasons["exotic", None]

    alone = bench("greedy", status=1)
    assert "cannot run accumulate_greedy" in alone.stdout and "nothing could run" in alone.stderr


def test_sweep(bench):
    entries = ranking(bench("plain tiled", "--sweep --json --top 9"))
    sizes = sorted((entry["variant"], entry["workgroup"][0]) for entry in entries)
    assert sizes == [("accumulate_plain", 2**n) for n in range(4, 11)] + [("accumulate_tiled", 16)]
    assert sum(entry["winner"] for entry in entries) == 2
    assert "no workgroup size could change" in bench("tiled", "--sweep").stderr


def test_sweep_in_two_dimensions_finds_output_that_depends_on_it(command):
    line = "bench --variant where y=zeros:6 --size 64,64 --sweep --repeat 1 --time 1 --json"
    entries = ranking(command(line, 1))
    sizes = [tuple(entry["workgroup"]) for entry in entries]
    assert {(8, 8, 2), (16, 16, 2), (64, 1, 2), (8, 32, 2)} < set(sizes)
    assert len(set(sizes)) == len(sizes)
    assert [entry["workgroup"] for entry in entries if not entry["disagrees"]] == [[4, 1, 2]]


def test_varied_constants(bench):
    entries = ranking(bench("plain", "--vary WORK=5000,0 --json --repeat 100"))
    # Other work only adds time, so the best of many samples shows that the value was used.
    best = {entry["varied"]["WORK"]: entry["min_ns"] for entry in entries}
    assert len(best) == 2 and best["0"] < best["5000"]
    assert "did you mean 'WORK'" in bench("plain", "--vary WROK=1,2", 1).stderr
    assert "--vary needs NAME=" in bench("plain", "--vary WORK", 2).stderr


def test_a_size_may_use_each_variant_s_parameters(bench):
    assert not by_name(bench("plain tiled", "--json --size count/TILE*TILE"))["tiled"]["disagrees"]
    assert by_name(bench("plain tiled", "--json --size count/TILE", 1))["tiled"]["disagrees"]


def test_table(bench):
    heading, first, second, method = bench("slow wrong", "--bytes 12000", 1).stdout.splitlines()
    assert heading.split() == "variant workgroup median spread GB/s time speed".split()
    assert first.split()[-3:-1] == ["1.00x", "#" * 20]
    times_as_long = float(second.split()[-3].removesuffix("x"))
    assert second.count("#") == pytest.approx(20 / times_as_long, abs=1) and "#" in second
    verdicts = {row.split()[0]: row.split()[-1] for row in (first, second)}
    assert verdicts == {"accumulate_wrong": "DISAGREES", "accumulate_slow": "winner"}
    assert method.startswith("5 samples each on ")


def test_the_time_budget_bounds_the_samples(command):
    line = "bench --variant accumulate_slow count=9999 x=ones:count y=ones:count --size count"
    assert 5 <= ranking(command(f"{line} --time 1 --json"))[0]["samples"] <= 1000
    assert ranking(command(f"{line} WORK=0 --repeat 1203 --json"))[0]["samples"] == 1203


def test_entries_that_agree_only_on_nan_are_no_pass(bench):
    assert "is all NaN" in bench("plain wrong", "x=fill:count:nan", 1).stderr
