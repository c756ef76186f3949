"""What `spvgen run` says of wrong names, values, files and devices."""

import io
from pathlib import Path

import numpy as np
import pytest

COPY = "--variant copy_float --size 4 y=zeros:4"
MEMBERS = "--variant members --groups 1 y=zeros:35 camera=zeros window=zeros gain=1 corner=1,2,3"
IMAGES = (
    "--variant images --size 1 volume=zeros:1,1,1,4 plane=zeros:1,1 source=ones:1,1,1,4"
    " numbers=ones:1,1,4"
)
LAYOUTS = "--variant layouts --size 1 points=ones:3 quads=ones:4 words=1"

FAILURES = [
    (COPY, ["no value for 'x'", "'copy_float' takes:", "float32[]", "buffer, written"]),
    (f"{MEMBERS} gian=2", ["takes no 'gian'", "did you mean 'gain'?", "camera.ranges[1].steps"]),
    (f"{MEMBERS} shift=2", ["did you mean 'SHIFT'?"]),
    (f"{MEMBERS} push.gain=2", ["did you mean 'gain'?"]),
    (f"{MEMBERS} camera=1", ["it is a block", "'camera.turn'"]),
    (f"{COPY} x=1 TYPE=int", ["copy.yaml:", "a parameter of the template"]),
    (f"{MEMBERS} corner=1,2", ["corner: uvec3 takes 3 numbers, not 2"]),
    (f"{MEMBERS} corner=1,-2,3", ["corner[1]: -2 does not fit in uint32"]),
    (f"{MEMBERS} gain:int8=1", ["gain: it takes 4 bytes, not 1"]),
    (f"{MEMBERS} SHIFT=1.5", ["SHIFT: 1.5 does not fit in int32"]),
    (f"{MEMBERS} SHIFT=1,2", ["SHIFT: it takes 1 number, not 2"]),
    (f"{MEMBERS} FAST=2", ["2 does not fit in bool"]),
    (f"{MEMBERS} --workgroup 8", ["fixes its workgroup size at 1"]),
    (f"{MEMBERS} --save camera=a.npy", ["no buffer or image 'camera'"]),
    (f"{COPY} x=randon:4", ["did you mean 'random'?"]),
    (f"{COPY} x=random", ["'random' needs a shape"]),
    (f"{COPY} x=random:2x2", ["separated by commas"]),
    (f"{COPY} x=random:4:1", ["expected random:SHAPE or random:SHAPE:LOW:HIGH"]),
    (f"{COPY} x=random:4:1:1", ["LOW must be below HIGH"]),
    (f"{COPY} x=fill:4", ["expected fill:SHAPE:NUMBER"]),
    (f"{COPY} x=zeros:0", ["a size is from 1 to"]),
    (f"{COPY} x=zeros:100000,100000", ["larger than the limit of 4 GiB"]),
    (f"{COPY} x=zeros:{'1,' * 16}1", ["more than 16 sizes"]),
    (f"{COPY} x=zeros:y", ["'y' is an array, not one number"]),
    (f"{COPY} x=zeros:a a=b b=a", ["is defined by itself"]),
    (f"{COPY} x=1/0", ["'1/0' is not a number", "by zero"]),
    (f"{COPY} x=1,,2", ["'' is not a number"]),
    (f"{COPY} x=1e999", ["'1e999' is not a number"]),
    (f"{COPY} x=1 local_size_x=0", ["cannot be 0"]),
    (f"{COPY} x=absent.npy", ["absent.npy: error: cannot read"]),
    (f"{COPY} x=1 --size 1,1,1,1", ["at most 3 sizes"]),
    (f"{COPY} x=1 --expect 1,2", ["its shape is [4], but that of --expect is [2]"]),
    (f"{COPY} x=1 y=zeros:2,3 --expect zeros:3,2", ["that of --expect is [3, 2]"]),
    (f"{COPY} x=1 --save absent/y.npy", ["absent/y.npy: error: cannot write"]),
    (f"{COPY} x=1 --workgroup 100000", ["maxComputeWorkGroup"]),
    (f"{COPY} x=1 --device no-such-thing", ["cannot open a Vulkan device", "no-such-thing"]),
    ("--variant copy_float x=1 y=1", ["say how much to dispatch"]),
    ("--variant copy_half --size 1 y=1 x=70000", ["70000 does not fit in float16"]),
    ("--variant copy_int8 --size 1 y=1 x=range:200", ["x[128]: 128 does not fit in int8"]),
    ("--variant copy_flaot", ["did you mean 'copy_float'"]),
    ("--variant exotic", ["the compiler lacks GL_SPVGEN_not_an_extension"]),
    (f"{LAYOUTS} pairs=1,2 total:int=0", ["as in pairs:float32=1,2"]),
    (f"{LAYOUTS} pairs:int=1,2 total:int8=0", ["the block takes 4 bytes"]),
    (f"{LAYOUTS} --expect 1", ["--expect needs NAME= here: the shader has 3 outputs"]),
    (f"{LAYOUTS} --expect pionts=1", ["did you mean 'points'?"]),
    (f"{IMAGES} plane=zeros:4", ["a 2D image needs the shape [height, width, channels]"]),
    (f"{IMAGES} volume=zeros:1,1,1,3", ["3 channels of float16", "rgba16f"]),
    (f"{IMAGES} numbers:float=ones:1,1,4", ["an image of int32 cannot hold"]),
    (f"{IMAGES} wrap=cubic", ["a sampler takes nearest or linear"]),
    (
        "--variant unbindable --size 1 many=1 line=1 pairs=1 texels=1",
        ["array of descriptors", "not plain 2D or 3D", "rgb10_a2", "uniform_texel_buffer"],
    ),
]

MISUSES = [
    ("x=1", "needs one --variant"),
    (f"{COPY} x.npy", "NAME=x.npy"),
    (f"{COPY} x=", "the value is empty"),
    (f"{COPY} x:float33=1", "'float33' is no type"),
    (f"{COPY} --groups 1", "not both"),
    (f"{COPY} --workgroup 8x8", "such as 64 or 16,16"),
    (f"{COPY} --workgroup 1,1,1,1", "up to three sizes"),
    (f"{COPY} --rtol=-1", "--rtol needs a number"),
]


@pytest.mark.parametrize("words, phrases", FAILURES)
def test_failure(command, words, phrases):
    errors = command(f"run {words}", 1).stderr
    assert [phrase for phrase in phrases if phrase not in errors] == [], errors


@pytest.mark.parametrize("words, phrase", MISUSES)
def test_misuse(command, words, phrase):
    assert phrase in command(f"run {words}", 2).stderr


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


GOOD = saved(np.zeros(4, np.float32))
BAD_FILES = {
    "'<c16' (complex) is not supported": saved(np.zeros(2, complex)),
    "(strings) is not supported": saved(np.array(["text"])),
    "(objects) is not supported": saved(np.array([None])),
    "a structured array": saved(np.zeros(2, [("a", "f4")])),
    "its name must end in .npz": saved(np.zeros(2), np.savez),
    "not a .npy file": b"1, 2, 3\n",
    "version 4.0 is not supported": GOOD[:6] + b"\4" + GOOD[7:],
    "header is cut short": GOOD[:40],
    "header is damaged": GOOD.replace(b"shape", b"shake"),
    "float32[4] takes 16 bytes, but the file holds 15": GOOD[:-1],
    "more than 16 dimensions": saved(np.zeros([1] * 17)),
    "the array is empty": saved(np.zeros((0, 3))),
}


@pytest.mark.parametrize("phrase", BAD_FILES)
def test_bad_file(command, phrase):
    Path("x.npy").write_bytes(BAD_FILES[phrase])
    assert phrase in command(f"run {COPY} x=x.npy", 1).stderr


def test_without_a_driver_only_running_fails(command, monkeypatch, tmp_path):
    for name in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"]:
        monkeypatch.setenv(name, str(tmp_path / "absent.json"))
    command("build -o out --only copy_float")
    assert Path("out/shaders.h").exists()
    assert "no value for 'x'" in command(f"run {COPY}", 1).stderr
    for name in ["run", "bench"]:
        assert "cannot open a Vulkan device" in command(f"{name} {COPY} x=1", 1).stderr
