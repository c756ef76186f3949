"""`--emit data`, read here by the description in data_format.h rather than by the library."""

import struct
import subprocess
import time

import pytest
from support import SPVGEN, read_tree, spvgen, write_tree

HEADER = struct.Struct("<8sIQ6I")


def shader(size):
    return f"#version 450\nlayout(local_size_x = {size}) in;\nvoid main() {{}}\n"


def modules_in(data):
    magic, version, checksum, compressed, shaders, slots, *sizes = HEADER.unpack_from(data)
    assert (magic, version, compressed) == (b"spvgenRG", 1, 0)
    expected = 0xCBF29CE484222325
    for (word,) in struct.iter_unpack("<I", data[20:]):
        expected = (expected ^ word) * 0x100000001B3 % 2**64
    assert checksum == expected
    code = HEADER.size + 12 * (shaders + slots)
    rows = list(struct.iter_unpack("<3I", data[HEADER.size:code]))
    assert len(data) == code + sum(sizes)
    strings = data[len(data) - sizes[2]:]
    modules = {}
    for name, _, slot in rows[:shaders]:
        offset, size, _ = rows[shaders + slot]
        modules[strings[name:].split(b"\0")[0].decode()] = data[code + offset:][:size]
    return modules


def test_the_file_holds_each_module_once_under_sorted_names(tmp_path):
    files = {"b.glsl": shader(1), "a.glsl": shader(2), "same_as_b.glsl": shader(1)}
    out = tmp_path / "out"
    spvgen("build", write_tree(tmp_path / "in", files), "-o", out, "--emit", "data,spv")
    outputs = read_tree(out)
    data = outputs.pop("shaders.spvreg")
    modules = modules_in(data)
    assert list(modules) == ["a", "b", "same_as_b"]
    assert {f"{name}.spv": code for name, code in modules.items()} == outputs
    assert data.count(outputs["b.spv"]) == 1


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def watched(tmp_path):
    shaders = write_tree(tmp_path / "in", {"a.glsl": shader(1)})
    with open(tmp_path / "log", "w") as log:
        command = [*SPVGEN, "watch", shaders, "-o", tmp_path / "out", "--emit", "data"]
        process = subprocess.Popen(command, stdout=log, stderr=log)
    yield tmp_path
    process.kill()
    process.wait()


def test_watch_replaces_the_file_unless_a_shader_is_wrong(watched):
    file = watched / "out" / "shaders.spvreg"
    wait_until(file.exists)
    first = file.read_bytes()
    write_tree(watched / "in", {"a.glsl": shader("mistake")})
    wait_until(lambda: "mistake" in (watched / "log").read_text())
    assert file.read_bytes() == first
    write_tree(watched / "in", {"a.glsl": shader(2)})
    wait_until(lambda: modules_in(file.read_bytes()) != modules_in(first))
