"""`spvgen run` against NumPy's answers."""

import os

import numpy as np
import pytest
from support import ROOT, write_tree

TYPES = "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split()


def extremes(name):
    """A [2, 3, 4] array that holds the type's limits."""
    if name.startswith("float"):
        limits = np.finfo(name)
        edge = [limits.min, limits.max, limits.tiny / 4, -0.0, np.inf, np.nan]
    else:
        edge = [np.iinfo(name).min, np.iinfo(name).max]
    return np.array(edge + list(range(24 - len(edge))), name).reshape(2, 3, 4)


def pass_through(command, values):
    """Gives each type's buffer a value, and returns what is saved of it."""
    words = " ".join(f"{name}={values[name]} --save {name}=out_{name}.npy" for name in TYPES)
    command(f"run --variant every_type --groups 1 {words}")
    return {name: np.load(f"out_{name}.npy") for name in TYPES}


@pytest.mark.parametrize(
    "order, layout, version", [("<", "C", 1), (">", "C", 2), ("<", "F", 3), (">", "F", 1)]
)
def test_every_kind_of_file_comes_back_the_same(command, order, layout, version):
    for name in TYPES:
        array = extremes(name).astype(np.dtype(name).newbyteorder(order), order=layout)
        with open(f"{name}.npy", "wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
    for name, got in pass_through(command, {name: f"{name}.npy" for name in TYPES}).items():
        assert (got.dtype, got.shape) == (np.dtype(name), (2, 3, 4))
        assert got.tobytes() == extremes(name).tobytes()


def test_files_are_converted_as_numpy_does(command):
    random = np.random.default_rng(1)
    reals = random.standard_normal(5000) * 10.0 ** random.integers(-9, 4, 5000)
    sources = {name: reals if "float" in name else np.arange(100.0) for name in TYPES}
    sources.update(uint8=np.array([True, False]), int32=np.array(-5), float64=np.float16([0.1]))
    for name, source in sources.items():
        np.save(f"{name}.npy", source)
    for name, got in pass_through(command, {name: f"{name}.npy" for name in TYPES}).items():
        assert got.shape == sources[name].shape
        assert got.tobytes() == sources[name].astype(name).tobytes()


def test_literals_and_generators(command):
    cases = {
        "int8": ("[-128,+127,true,false]", [-128, 127, 1, 0]),
        "uint8": ("0xff,010", [255, 10]),
        "int16": ("range:2,n n=3", [[0, 1, 2], [3, 4, 5]]),
        "uint16": ("ones:n*n/2", [1] * 5),
        "int32": ("fill:5:-1,n", [-1, 3, -1, 3, -1]),
        "uint32": ("zeros:1,2", [[0, 0]]),
        "int64": ("-9223372036854775807", [-(2**63) + 1]),
        "uint64": ("18446744073709551615", [2**64 - 1]),
        "float16": ("0.1,-inf,nan", [0.1, -np.inf, np.nan]),
        "float32": ("1/n,1e-3", [1 / 3, 1e-3]),
        "float64": ("0.1,.5", [0.1, 0.5]),
    }
    for name, got in pass_through(command, {name: cases[name][0] for name in TYPES}).items():
        np.testing.assert_array_equal(got, np.array(cases[name][1], name), strict=True)


def test_random_data(command):
    values = {name: "random:4000" for name in TYPES}
    values.update(uint8="random:4000:0:256", float64="random:4000:10:20")
    first = pass_through(command, values)
    assert (first["uint8"].min(), first["uint8"].max()) == (0, 255)
    assert (first["int8"].min(), first["int8"].max()) == (-100, 99)
    assert -1 <= first["float32"].min() < -0.99 and 0.99 < first["float32"].max() < 1
    assert np.histogram(first["float64"], 4, (10, 20))[0] == pytest.approx([1000] * 4, rel=0.1)
    assert not np.array_equal(first["int16"], first["int32"])

    def draw(variant, seed):
        command(f"run --variant {variant} x=random:99 y=zeros:99 --size 99 --save y.npy {seed}")
        return np.load("y.npy")

    floats = draw("copy_float", "")
    np.testing.assert_array_equal(draw("copy_half", "--seed 0"), floats.astype(np.float16))
    assert not np.array_equal(draw("copy_float", "--seed 1"), floats)


def test_uniforms_and_constants_land_where_the_shader_reads_them(command):
    np.save("turn.npy", np.arange(1, 10).reshape(3, 3))
    start = "run --variant members --groups 1 y=zeros:35 --save y.npy --validate"
    command(
        f"{start} camera.turn=turn.npy skew=10,11,12,13,14,15 flipped=true"
        " ranges[0].ends=17,18 ranges[0].steps=19,20 camera.ranges[1].ends=21,22"
        " ranges[1].steps=23,24 window.ends=-25,26 window.steps=27,28"
        " gain=0 gain=29 corner=30,31,32 SHIFT=-33 BIAS=34.5 FAST=true"
    )
    expected = [*range(1, 16), 1, *range(17, 25), -25, *range(26, 33), -33, 34.5, 1]
    assert np.load("y.npy").tolist() == expected

    command(f"{start} flipped=1 camera=zeros window=zeros gain:uint32=0x40000000 corner=ones")
    assert np.load("y.npy").tolist() == [0] * 15 + [1] + [0] * 12 + [2, 1, 1, 1, 7, 0.5, 0]

    command(f"{start} camera=zeros window.ends=3,4 ends=1,2 steps=zeros gain=0 corner=zeros")
    assert np.load("y.npy")[16:28].tolist() == [1, 2, 0, 0] * 2 + [3, 4, 0, 0]


def test_buffers_of_vectors_structs_and_packed_bytes(command):
    command(
        "run --variant layouts --size 2 points=range:2,3 quads=range:7 pairs:int=2,3,4,5"
        " total:int32=zeros words:int8=0,0,0,-1,0,0,0,100 --validate"
        " --save points=points.npy --save quads=quads.npy --save total=total.npy"
    )
    assert np.load("points.npy").tolist() == [[2, 0, 1], [5, 3, 4]]
    assert np.load("quads.npy").tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert np.load("total.npy").tolist() == [2 * 3 + 4 * 5 - 1 + 100]


def test_images_and_samplers(command):
    source = np.arange(2 * 3 * 4 * 4.0).reshape(2, 3, 4, 4)
    numbers = np.arange(-24, 24).reshape(3, 4, 4)
    np.save("source.npy", source)
    np.save("numbers.npy", numbers)
    start = (
        "run --variant images --size 4,3,2 volume=zeros:2,3,4,4 plane=zeros:3,4 --validate"
        " --save volume=volume.npy --save plane=plane.npy"
    )
    command(f"{start} source=source.npy source.sampler=linear,repeat numbers=numbers.npy")
    np.testing.assert_array_equal(np.load("volume.npy"), (source + np.roll(source, -1, 2)) / 2)
    np.testing.assert_array_equal(np.load("plane.npy"), numbers[[1, 2, 2], :, 3])

    command(
        f"{start} source:uint8=fill:2,3,4,4:255,0 numbers:int8=numbers.npy wrap=repeat"
        " source.sampler=nearest"
    )
    np.testing.assert_array_equal(np.load("volume.npy"), np.resize([1, 0], (2, 3, 4, 4)))
    np.testing.assert_array_equal(np.load("plane.npy"), numbers[[1, 2, 0], :, 3])


@pytest.mark.parametrize(
    "words, groups, workgroup",
    [
        ("--size 17,7,5", [3, 3, 3], [4, 1, 2]),
        ("--size n,n/2 n=33 --workgroup 8,2", [3, 3, 1], [8, 2, 2]),
        ("--groups 5,2 local_size_y=3", [5, 2, 1], [4, 3, 2]),
    ],
)
def test_dispatch_size(command, words, groups, workgroup):
    command(f"run --variant where y=zeros:2,3 --save y.npy {words}")
    assert np.load("y.npy").tolist() == [groups, workgroup]


@pytest.mark.parametrize("variant", ["matmul_float", "matmul_half"])
def test_a_kernel_of_ours_against_numpy(command, variant):
    random = np.random.default_rng(2)
    a, b = random.standard_normal((37, 90)), random.standard_normal((90, 21))
    np.save("a.npy", a)
    np.save("b.npy", b)
    np.save("y.npy", a @ b)
    line = f"run --variant {variant} a=a.npy b=b.npy m=37 n=21 --size n,m --expect y.npy"
    assert "[37, 21] matches" in command(f"{line} k=90", tree=ROOT / "templates").stdout
    assert "differs from --expect" in command(f"{line} k=89", 1, ROOT / "templates").stderr


@pytest.mark.parametrize("victim", ["in.npy", "./want.npy"])
def test_saving_spares_the_files_that_were_read(command, victim):
    np.save("in.npy", np.float32([1, 2]))
    np.save("want.npy", np.float64([1, 2]))
    before = os.stat(victim)
    line = f"run --variant copy_float x=in.npy --size 2 --expect y=want.npy --save y={victim}"
    assert "--save would replace this file, which is an input" in command(line, 1).stderr
    assert os.stat(victim).st_ino == before.st_ino


def test_a_mismatch_is_shown_and_the_output_still_saved(command):
    np.save("want.npy", np.array([[np.nan, 2.5, 3, np.inf], [np.nan, 6, 7, 8]]))
    result = command(
        "run --variant copy_float x=nan,2,3,inf,5,nan,7,8.0001 --size 8 --expect y=want.npy"
        " --save y=y.npy",
        1,
    )
    assert "'y' differs from --expect in 3 of 8 elements" in result.stderr
    for line in ["[0, 1] is 2, expected 2.5", "[1, 0] is 5, expected nan", "[1, 1] is nan, exp"]:
        assert line in result.stderr
    assert np.load("y.npy").shape == (2, 4)


@pytest.mark.parametrize(
    "words, status",
    [
        ("copy_float x=1,100.005 --expect 1,100", 0),
        ("copy_float x=1,100.005 --expect 1,100 --rtol 0", 1),
        ("copy_float x=1,101 --expect 1,100 --rtol 0.02", 0),
        ("copy_float x=0,0 --expect 1e-9,2e-9", 1),
        ("copy_uint x=1,1000001 --expect 1,1000000", 1),
        ("copy_uint x=1,1000001 --expect 1,1000000 --atol 1", 0),
    ],
)
def test_tolerances(command, words, status):
    result = command(f"run --size 2 --variant {words}", status)
    assert ("matches" in result.stdout, "differs" in result.stderr) == (not status, bool(status))


def test_printing(command):
    def printed(words):
        output = command(f"run --variant {words} --size 1000 --quiet").stdout
        return [" ".join(line.split()) for line in output.splitlines()]

    assert printed("copy_half x=0.1,-2,nan y=zeros:3") == ["y: float16[3]", "0.1 -2 nan"]
    large = printed("copy_float x=range:600 y=zeros:20,30")
    assert large[0] == "y: float32[20, 30], from 0 to 599, mean 299.5"
    assert large[4:7] == [
        "[3] 90 91 92 93 ... 116 117 118 119",
        "...",
        "[16] 480 481 482 483 ... 506 507 508 509",
    ]
    whole = printed("copy_uint x=range:99 y=zeros:99 --all")
    assert [int(word) for line in whole[1:] for word in line.split()[1:]] == list(range(99))


def test_a_shader_that_changes_nothing_is_remarked_on(command):
    line = "run --variant accumulate_plain x=ones:4 y=ones:4 --size 4"
    assert "changed none of its outputs" in command(f"{line} count=0").stderr
    assert command(f"{line} count=4").stderr == ""


def test_a_tile_size_in_another_kind_of_comment_is_remarked_on(command, tmp_path):
    tree = write_tree(
        tmp_path / "tree", {"a.comp": "#version 450\n// TILE_SIZE = (4, 1, 1)\nvoid main() {}\n"}
    )
    errors = command("run --variant a --size 4", tree=tree).stderr
    assert "a.comp:2: warning: this is not read" in errors


@pytest.mark.parametrize(
    "want",
    [
        [1, 2, -1e9, -1e9, -1e9],
        [1, -1e9, -1e9],
        [1, 2, 3, 4, *(-1e4 - np.arange(50))],
        [1, 2, *[-3e38] * 5000],
    ],
)
def test_masked_values_do_not_widen_the_tolerance(command, want):
    np.save("want.npy", np.float32(want))
    np.save("x.npy", np.float32([1.01, *want[1:]]))
    line = f"run --variant copy_float --size {len(want)} --expect want.npy"
    command(f"{line} x=want.npy")
    assert "[0] is 1.01, expected 1" in command(f"{line} x=x.npy", 1).stderr


def test_what_is_left_of_a_zero_does_not_narrow_it(command):
    command("run --variant copy_float --size 5 x=1e-8,0,1,2,3 --expect 1e-17,3e-17,1,2,3")


def test_a_reference_of_nans_proves_nothing(command):
    np.save("nan.npy", np.float32([np.nan, np.nan, 0]))
    line = "run --variant copy_float --size 3 x=nan.npy --expect"
    assert "is all NaN" in command(f"{line} nan.npy", 1).stderr
    assert "matches, 2 NaN" in command(f"{line} nan,nan,0").stdout


def shader(tmp_path, body):
    head = "#version 450\n#extension GL_EXT_shader_16bit_storage : require\n"
    return write_tree(tmp_path / "tree", {"a.comp": head + body}) / "a.comp"


def test_an_input_of_halves_does_not_widen_the_tolerance(command, tmp_path):
    body = """layout(binding = 0) readonly buffer H { float16_t h[]; };
layout(binding = 1) buffer Y { float y[]; };
void main() { y[0] = float(h[0]) * 1.005; }"""
    said = command("run h=2 --size 1 --expect 2", 1, shader(tmp_path, body)).stderr
    assert "differs" in said and "'h' holds float16" in said


def test_a_constant_with_the_id_of_the_workgroup_size(command, tmp_path):
    body = """layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 0) const uint LANES = 32;
layout(constant_id = 1) const uint ROWS = 2;
layout(binding = 0) buffer Y { uint y[]; };
void main() {
  if (gl_LocalInvocationIndex == 0) { y[0] = LANES; y[1] = gl_WorkGroupSize.x; y[2] = ROWS; }
}"""
    tree = shader(tmp_path, body)
    for words, want in [
        ("", "32,32,2"),
        ("--workgroup 8", "8,8,2"),
        ("ROWS=4 --workgroup 8", "8,8,4"),
        ("LANES=16 --workgroup 16,1", "16,16,1"),
    ]:
        command(f"run --groups 1 {words} --expect {want}", tree=tree)
    for line in ("run LANES=16", "bench --vary LANES=4,16"):
        if "bench" not in line or os.environ.get("SPVGEN_WITH_PROFILING") != "0":
            said = command(f"{line} y=zeros:3 --groups 1 --workgroup 4", 1, tree).stderr
            assert "LANES=16 is the workgroup's size along x" in said


def test_a_file_for_a_buffer_of_structs_keeps_its_bytes(command, tmp_path):
    body = """struct B { float d; uint q; };
layout(binding = 0) readonly buffer A { B a[]; };
layout(binding = 1) buffer Y { float y[]; };
void main() { y[0] = a[0].d * float(a[0].q); }"""
    tree = shader(tmp_path, body)
    block = np.array([(0.5, 6)], "f4,u4")
    np.save("bytes.npy", block.view(np.uint8))
    np.save("words.npy", block.view(np.uint32))
    command("run a=bytes.npy --size 1 --expect 3", tree=tree)
    assert "a:uint32=words.npy" in command("run a=words.npy --size 1 --expect 3", 1, tree).stderr
    command("run a:uint32=words.npy --size 1 --expect 3", tree=tree)
