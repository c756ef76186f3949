"""`spvgen simulate --record`, and what `test` and `build` make of its files."""

import shutil
from pathlib import Path

import pytest
from support import BUILD_DIR, SPVGEN, spvgen, write_tree

PROGRAM = BUILD_DIR / "bin" / "simulated_program"
SHADERS = Path(__file__).parent / "shaders"

# It takes one of everything that a case can give.
MIXED = """#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const float GAIN = 1;
layout(constant_id = 2) const bool FLIP = false;
layout(constant_id = 3) const int BIAS = 0;
struct Pair { float a; int b; };
layout(binding = 0) buffer Y { float y[]; };
layout(binding = 1) readonly buffer Pairs { Pair pairs[]; };
layout(binding = 2) uniform Camera { mat2 turn; vec3 tint; } camera;
layout(binding = 3) uniform sampler2D source;
layout(binding = 4, rgba32f) writeonly uniform image2D target;
layout(push_constant) uniform Push { vec2 at; };
void main() {
  const int i = int(gl_GlobalInvocationID.x);
  const vec4 texel = textureLod(source, at * i, 0);
  y[i] += (camera.turn * texel.xy).y * GAIN + pairs[i].a * pairs[i].b + (FLIP ? BIAS : 0);
  imageStore(target, ivec2(i, 0), vec4(camera.tint, 1) * texel);
}
"""
MIXED_VALUES = """y=1,2,3,4 pairs=random:4 turn=1,2,3,4 tint=0.1,0.2,0.3 source=random:2,3,4
    source.sampler=linear,mirror target=zeros:1,4,4 at=0.4,0.7 GAIN=0.1 FLIP=true BIAS=-3
    --workgroup 2 --size 4""".split()


def record(directory, *arguments, shaders=SHADERS, status=1):
    flags = ["--shaders", shaders, "--record", directory]
    return spvgen("simulate", *flags, *arguments, status=status).stderr


def record_run(tmp_path, shader, values, *flags, status):
    """`spvgen run` is a Vulkan program too."""
    write_tree(tmp_path / "src", {"it.comp": shader})
    run = [*SPVGEN, "run", tmp_path / "src", "--variant", "it", "--device", "0", *values]
    return record(tmp_path / "out", *flags, "--", *run, shaders=tmp_path / "src", status=status)


def replay(shaders, directory, status):
    result = spvgen("test", shaders, directory, "--device", "simulator", status=status)
    return result.stdout + result.stderr


def names(directory):
    return sorted(path.name for path in directory.iterdir())


def entries(path):
    return [line for line in path.read_text().splitlines() if not line.startswith("#")]


@pytest.mark.parametrize(
    "fault, name",
    [("overrun", "out-of-bounds"), ("unwritten", "uninitialised"), ("aliased", "race")],
)
def test_a_fault_is_replayed_until_it_is_mended(tmp_path, fault, name):
    said = record(tmp_path / "out", "--", PROGRAM, fault)
    (case,) = (tmp_path / "out").glob("*.cases")
    assert name in said and f"recorded as {case}" in said
    shaders = shutil.copytree(SHADERS, tmp_path / "src")
    assert f"[-W{name}]" in replay(shaders, case, 1).replace("-Werror=", "-W")
    write_tree(shaders, {"fetch.glslh": "uint fetch(uint at) { return x[at - shift]; }\n"})
    assert "1 passed" in replay(shaders, tmp_path / "out", 0)


def test_every_kind_of_input_comes_back_with_its_results(tmp_path):
    record_run(tmp_path, MIXED, MIXED_VALUES, "--record-each", "i*", status=0)
    version, _, variant, constants = entries(tmp_path / "out/constants.yaml")
    assert (version, variant) == ("spvgen_constants: 1", '  "it":')
    assert constants.startswith("    - {0: 2, 1: 0.1") and constants.endswith("2: true, 3: -3}")
    assert "1 passed" in replay(tmp_path / "src", tmp_path / "out", 0)
    for old, new, output in [("BIAS : 0", "0 : BIAS", "y"), ("tint, 1", "tint, 2", "target")]:
        write_tree(tmp_path / "src", {"it.comp": MIXED.replace(old, new)})
        assert f"'{output}' differs" in replay(tmp_path / "src", tmp_path / "out", 1)


def test_equal_writes_race_only_on_request(tmp_path):
    shader = """#version 450
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Y { uint y[]; };
        void main() { y[0] = 1; }"""
    values = ["y=0", "--groups", "1"]
    assert "0 cases" in record_run(tmp_path, shader, values, status=0)
    assert "=race]" in record_run(tmp_path, shader, values, "--strict-races", status=1)
    assert "=race]" in replay(tmp_path / "src", tmp_path / "out", 1)
    run = spvgen("run", tmp_path / "src", "--variant", "it", *values, "--strict-races", status=1)
    assert "=race]" in run.stderr


def test_the_keep_list_names_every_variant_with_the_code_that_ran(tmp_path):
    shaders = shutil.copytree(SHADERS, tmp_path / "src")
    shutil.copy(shaders / "gather.glsl", shaders / "twin.glsl")
    record(tmp_path / "out", "--", PROGRAM, shaders=shaders, status=0)
    keep = tmp_path / "out/used.keep"
    assert names(keep.parent) == ["constants.yaml", "used.keep"]
    spvgen("build", shaders, "--keep", keep, "--emit", "spv", "-o", tmp_path / "spv")
    assert sorted(path.stem for path in (tmp_path / "spv").glob("*.spv")) == ["gather", "twin"]


@pytest.mark.parametrize("place", ["out", "src/out"])
@pytest.mark.parametrize("has_project", [False, True])
def test_a_recording_is_no_source(tmp_path, has_project, place):
    shaders = shutil.copytree(SHADERS, tmp_path / "src")
    if has_project:
        project = "spvgen: 1\nshaders: [{source: gather.glsl, template: true}]\n"
        write_tree(shaders, {"spvgen.yaml": project})
    record(tmp_path / place, "--", PROGRAM, "overrun", shaders=shaders)
    assert "0 passed, 1 failed" in replay(shaders, tmp_path / place, 1)
    assert "constants.yaml" not in spvgen("check", shaders).stderr


def test_recorded_constants_are_checked_against_a_profile(tmp_path):
    shader = "#version 450\nlayout(local_size_x_id = 0) in;\nvoid main() {}\n"
    record_run(tmp_path, shader, ["--workgroup", "512", "--groups", "1"], status=0)
    check = ["check", tmp_path / "src", "--profile", "vulkan-1.0"]
    assert "512" not in spvgen(*check).stderr
    assert "512" in spvgen(*check, "--constants", tmp_path / "out/constants.yaml").stderr


def test_a_crash_keeps_what_was_recorded(tmp_path):
    assert "signal 9" in record(tmp_path, "--", "sh", "-c", f'"{PROGRAM}" overrun; kill -9 $$')
    assert entries(tmp_path / "used.keep") == ["gather"]
    assert "out-of-bounds" in replay(SHADERS, tmp_path, 1)


@pytest.mark.parametrize("limit, cases", [(16, 0), (20 << 10, 1), (1 << 20, 2)])
def test_the_limit_holds(tmp_path, limit, cases):
    flags = ["--record-each", "gather", "--record-limit", limit]
    said = record(tmp_path, *flags, "--", PROGRAM, status=0)
    assert len(list(tmp_path.glob("*.cases"))) == cases
    assert ("no room" in said) == (cases < 2)
    assert sum(path.stat().st_size for path in tmp_path.glob("0*")) <= limit


def test_nothing_in_the_directory_is_lost(tmp_path):
    for _ in range(2):
        record(tmp_path, "--", PROGRAM, "overrun")
    cases = sorted(path.name for path in tmp_path.glob("*.cases"))
    assert cases == ["0001-gather.cases", "0002-gather.cases"]
    (tmp_path / "used.keep").write_text("mine\n")
    assert "no recording wrote" in record(tmp_path, "--", PROGRAM)
    assert entries(tmp_path / "used.keep") == ["mine"]


def test_what_is_left_out_is_said(tmp_path):
    assert "cannot have buffer addresses" in record(tmp_path / "a", "--", PROGRAM, "dangling")
    said = record(tmp_path / "b", "--", PROGRAM, shaders=SHADERS / "digits.comp")
    assert "lacks 1 module that no source matches" in said


def test_mistakes_are_named(tmp_path):
    alone = spvgen("simulate", "--record", "out", "--", "true", cwd=tmp_path, status=2)
    assert "--shaders" in alone.stderr
    assert "need --record" in spvgen("simulate", "--record-each=a", "true", status=2).stderr
    assert "'gather'" in record(tmp_path / "out", "--record-each", "gathr", "--", PROGRAM)
    assert names(tmp_path) == []


@pytest.mark.parametrize(
    "keys, status, said",
    [
        ("", 0, "1 passed"),
        ("places: {x: [0, 15]}", 1, "out-of-bounds"),
        ("places: {x: [0, 15]}, robustness: robustBufferAccess", 1, "out-of-bounds"),
        ("places: {x: [0, 15]}, robustness: robustBufferAccess2", 0, "1 passed"),
        ("places: {x: [0, 16], y: [4, 20]}", 1, "race"),
        ("places: {x: [0, 16], y: [16, 32]}, expect: {y: [33, 34, 35, 36]}", 0, "1 passed"),
        ("unwritten: {y: [0, 16]}", 0, "1 passed"),
        ("unwritten: {x: [12, 16]}", 1, "uninitialised"),
        ("unwritten: {x: [12, 17]}", 1, "within its 16 bytes"),
        ("unwritten: {z: [0, 1]}", 1, "no buffer or image is given as 'z'"),
        ("places: {x: [0, 17]}", 1, "at most its 16 bytes apart"),
        ("robustness: robust", 1, "not 'robust'"),
    ],
)
def test_a_case_arranges_its_memory(tmp_path, keys, status, said):
    case = "variants: gather, groups: 1, values: {x: [1, 2, 3, 4], y: 'zeros:4', shift: 0}"
    write_tree(tmp_path, {"a.cases": f"spvgen_cases: 1\ncases:\n  a: {{{case}, {keys}}}\n"})
    assert said in replay(SHADERS, tmp_path / "a.cases", status)
