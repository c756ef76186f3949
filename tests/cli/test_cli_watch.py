"""`spvgen watch`: whatever way a file is saved, the output comes to match it."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from cli_support import PATIENCE, Terminal
from shaders import needs_shaderc
from support import SPVGEN, read_tree, write_tree


def shader(size):
    return f"#version 450\nlayout(local_size_x = {size}) in;\nvoid main() {{}}\n"


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Watch:
    """Keeps its output and its log inside the watched directory, to tempt it into a loop."""

    def __init__(self, root):
        self.shaders = write_tree(root / "in", {"a.glsl": shader(1)})
        self.out = self.shaders / "out"
        self.headers = write_tree(root / "headers", {"deep/size.h": "#define SIZE 20\n"})
        with open(self.shaders / "log", "w") as log:
            command = [*SPVGEN, "watch", self.shaders, "-o", self.out, "-I", self.headers]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def log(self):
        return (self.shaders / "log").read_text()

    def sizes(self):
        assert self.process.poll() is None, self.log()
        manifest = self.out / "shaders.json"
        shaders = json.loads(manifest.read_text())["shaders"] if manifest.exists() else []
        return {shader["name"]: shader["workgroup_size"][0] for shader in shaders}

    def expect(self, **sizes):
        wait_until(lambda: self.sizes() == sizes)


@pytest.fixture
def watch(tmp_path):
    running = Watch(tmp_path)
    try:
        running.expect(a=1)
        yield running
        assert "Sanitizer" not in running.log()
    finally:
        running.process.kill()
        running.process.wait()


def test_every_way_of_saving(watch):
    path = watch.shaders / "a.glsl"
    path.write_text(shader(2))
    watch.expect(a=2)

    write_tree(watch.shaders, {".a.tmp": shader(3)})
    (watch.shaders / ".a.tmp").replace(path)
    watch.expect(a=3)

    path.rename(watch.shaders / "a.glsl~")
    path.write_text(shader(4))
    watch.expect(a=4)

    write_tree(watch.shaders, {"new/deeper/b.glsl": shader(5)})
    watch.expect(a=4, b=5)
    write_tree(watch.shaders, {"new/deeper/b.glsl": shader(6)})
    watch.expect(a=4, b=6)
    shutil.rmtree(watch.shaders / "new")
    watch.expect(a=4)

    path.write_text(shader("SIZE").replace("layout", '#include "deep/size.h"\nlayout'))
    watch.expect(a=20)
    write_tree(watch.headers, {"deep/size.h": "#define SIZE 21\n"})
    watch.expect(a=21)


def test_preludes_and_render_templates_are_watched(tmp_path):
    files = {"in/a.glsl": shader("${SIZE}"), "lib/p.py": "SIZE = 2\n", "glue/r.in": "${SIZE}\n"}
    write_tree(tmp_path, files)
    flags = ["-o", "out", "--prelude", "lib/p.py", "--render", "glue/r.in"]
    rendered = tmp_path / "out/r"
    with Terminal([*SPVGEN, "watch", "in", *flags], cwd=tmp_path) as terminal:
        terminal.read(until="Ctrl-C stops")
        write_tree(tmp_path, {"lib/p.py": "SIZE = (\n"})
        terminal.read(until="never closed")
        write_tree(tmp_path, {"lib/p.py": "SIZE = 3\n"})
        wait_until(lambda: rendered.read_text() == "3\n")
        write_tree(tmp_path, {"glue/r.in": "${shaders[0]['workgroup_size']}\n"})
        wait_until(lambda: rendered.read_text() == "[3, 1, 1]\n")


def test_the_target_of_a_link_is_watched(watch, tmp_path):
    write_tree(tmp_path, {"far/b.glsl": shader(2)})
    (watch.shaders / "b.glsl").symlink_to(tmp_path / "far" / "b.glsl")
    watch.expect(a=1, b=2)
    write_tree(tmp_path, {"far/b.glsl": shader(3)})
    watch.expect(a=1, b=3)


def test_a_removed_output_directory_is_made_again(watch, tmp_path):
    wait_until(lambda: "watching" in watch.log())
    watch.out.rename(tmp_path / "gone")
    watch.expect(a=1)


def test_an_error_is_reported_once_and_survived(watch):
    wait_until(lambda: "watching" in watch.log())
    good = read_tree(watch.out)
    write_tree(watch.shaders, {".next": shader("${NOPE}")})
    (watch.shaders / ".next").replace(watch.shaders / "a.glsl")
    wait_until(lambda: "failed" in watch.log())
    time.sleep(0.3)  # room for a loop to show itself
    assert read_tree(watch.out) == good
    assert watch.log().count("a.glsl:2:") == 1 and watch.log().count("spvgen: 1 shader") == 1

    write_tree(watch.shaders, {"a.glsl": shader(1)})
    wait_until(lambda: watch.log().endswith("s)\n"))  # a summary, though no output has changed


def test_saves_during_builds_are_not_lost(watch):
    for burst in range(1, 6):
        for size in range(burst * 10, burst * 10 + 5):
            write_tree(watch.shaders, {"a.glsl": shader(size)})
            time.sleep(0.006 * burst)
        watch.expect(a=size)


def test_ctrl_c_stops_it(tmp_path):
    write_tree(tmp_path / "in", {"t.glslh": "${NOPE}\n"})
    with Terminal([*SPVGEN, "watch", "in", "-o", "out"], cwd=tmp_path) as terminal:
        assert "NOPE" in terminal.read(until="Ctrl-C stops")
        terminal.type("\x03")
        assert terminal.process.wait(PATIENCE) == -signal.SIGINT


def test_a_save_is_answered_while_another_shader_is_broken(watch):
    write_tree(watch.shaders, {"b.glsl": shader("NOPE")})
    wait_until(lambda: "failed" in watch.log())
    failures = watch.log().count("failed")
    write_tree(watch.shaders, {"a.glsl": shader(2)})
    wait_until(lambda: watch.log().count("failed") > failures)


def test_a_response_file_is_followed(tmp_path):
    write_tree(tmp_path, {"a.comp": shader("N"), "args": "a.comp -DN=2"})
    manifest = tmp_path / "out/shaders.json"
    with Terminal([*SPVGEN, "watch", "@args", "-o", "out"], cwd=tmp_path) as terminal:
        terminal.read(until="Ctrl-C stops")
        write_tree(tmp_path, {"args": "a.comp -DN=3"})
        wait_until(lambda: json.loads(manifest.read_text())["shaders"][0]["workgroup_size"][0] == 3)


def runaway():
    doublings = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(30))
    return shader(1).replace("void main() {}", f"#define M0 ;\n{doublings}void main() {{ M30 }}")


@needs_shaderc
def test_a_runaway_is_one_error(tmp_path):
    write_tree(tmp_path / "in", {"a.glsl": runaway(), "b.glsl": shader("NOPE")})
    command = [*SPVGEN, "watch", "in", "-o", "out", "--time-limit", "1"]
    with Terminal(command, cwd=tmp_path) as terminal:
        said = terminal.read(until="Ctrl-C stops")
        assert "on variant 'a', glslang passed the time limit" in said and "NOPE" in said
        write_tree(tmp_path / "in", {"a.glsl": shader(2), "b.glsl": shader(3)})
        terminal.read(until="written")


@needs_shaderc
def test_a_save_ends_a_runaway_at_once(watch):
    write_tree(watch.shaders, {"a.glsl": runaway()})
    time.sleep(0.3)
    write_tree(watch.shaders, {"a.glsl": shader(2)})
    watch.expect(a=2)
    assert "limit" not in watch.log()


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="the system counts no reads")
def test_only_inputs_are_read_while_idle(watch):
    def bytes_read():
        return int(Path(f"/proc/{watch.process.pid}/io").read_text().split()[1])

    before = bytes_read()
    write_tree(watch.shaders, {"texture.bin": bytes(8 << 20), "a.glsl": shader(2)})
    watch.expect(a=2)
    time.sleep(1.2)  # it looks once a second
    assert bytes_read() - before < 8 << 20
