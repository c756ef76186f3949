"""Shaders that would take all memory or time, and make's tokens on every way out."""

import os
import select
import signal
import subprocess

import pytest
from shaders import build, explain, needs_shaderc, shader, variants, write_script
from support import GLSLC, SPVGEN, read_tree, write_tree


def doubling(first):
    """Macros that expand to 2**40 copies of `first`."""
    macros = [f"#define M{n + 1} M{n} M{n}" for n in range(40)]
    return shader("1; M40", f"#define M0 {first}", *macros)


UNROLLED = shader(
    "1; [[unroll]] for (int i = 0; i < 4000; i++) { data[i] += i; }",
    "#extension GL_EXT_control_flow_attributes : require",
)
MEMORY = "the memory limit of 80 MiB, which --memory-limit raises"
TIME = "the time limit of 1 s, which --time-limit raises"


@needs_shaderc
@pytest.mark.parametrize(
    "text, step",
    [(doubling("data[0]++;"), "glslang"), (UNROLLED, "the optimiser")],
    ids=["macros", "unroll"],
)
def test_a_limit_names_the_variant_and_step_and_keeps_finished_work(tmp_path, text, step):
    write_tree(tmp_path / "src", {"a.glsl": shader(1), "culprit.glsl": text})
    errors = build(tmp_path, "-j", 1, "--memory-limit", "80M", status=1).stderr
    assert f"src/culprit.glsl: error: on variant 'culprit', {step} passed {MEMORY}" in errors
    assert read_tree(tmp_path / "out") == {}
    (tmp_path / "src/culprit.glsl").unlink()
    assert "compiled" not in explain(tmp_path)["a"][0]


@pytest.mark.parametrize(
    "flags, step",
    [
        pytest.param([], "glslang", marks=needs_shaderc),
        (["--use-glslc", "--glslc", GLSLC], "glslc"),
    ],
)
def test_the_time_limit(tmp_path, flags, step):
    write_tree(tmp_path / "src", {"culprit.glsl": doubling("")})
    errors = build(tmp_path, "--time-limit", 1, *flags, status=1).stderr
    assert "src/culprit.glsl" in errors and "'culprit'" in errors
    assert f"{step} passed {TIME}" in errors


def test_the_memory_limit_holds_for_glslc(tmp_path):
    write_tree(tmp_path / "src", {"culprit.glsl": doubling("data[0]++;")})
    flags = ["--memory-limit", "80M", "--use-glslc", "--glslc", GLSLC]
    errors = build(tmp_path, *flags, status=1).stderr
    assert "'culprit'" in errors and f"as it does past {MEMORY}" in errors


def test_the_memory_limit_holds_where_the_system_does_not_enforce_it(tmp_path):
    write_tree(tmp_path / "src", {"culprit.glsl": doubling("data[0]++;")})
    # The greater limit only ends this test if spvgen fails to.
    lifted = write_script(tmp_path / "glslc", f"ulimit -S -d 2000000\nexec '{GLSLC}' \"$@\"")
    flags = ["--memory-limit", "80M", "--use-glslc", "--glslc", lifted]
    errors = build(tmp_path, *flags, status=1).stderr
    assert "'culprit'" in errors and f"glslc passed {MEMORY}" in errors


@needs_shaderc
@pytest.mark.parametrize("way_out", ["limit", signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_tokens_go_back_to_make(tmp_path, way_out):
    text = doubling("data[0] += ${N};" if way_out == "limit" else "")
    write_tree(tmp_path / "src", {"a.glsl": text + "// ${N}\n", "a.yaml": variants("a", range(3))})
    source, sink = os.pipe()
    os.write(sink, b"ab")

    def allow_the_signal():  # a shell's background jobs inherit some as ignored
        if way_out != "limit":
            signal.signal(way_out, signal.SIG_DFL)

    limit = ["--memory-limit", "80M"] if way_out == "limit" else []
    with subprocess.Popen(
        [*SPVGEN, "build", "src", "-o", "out", "-j", "3", *limit],
        cwd=tmp_path,
        env={**os.environ, "MAKEFLAGS": f"--jobserver-auth={source},{sink}"},
        pass_fds=(source, sink),
        preexec_fn=allow_the_signal,
    ) as process:
        if way_out != "limit":
            # Earlier stages take tokens too, but only compiling keeps both for long.
            empty_looks = 0
            while empty_looks < 20 and process.poll() is None:
                select.select([], [], [], 0.01)
                empty_looks = 0 if select.select([source], [], [], 0)[0] else empty_looks + 1
            process.send_signal(way_out)
    os.close(sink)
    assert process.returncode == (1 if way_out == "limit" else -way_out)
    assert sorted(os.read(source, 100)) == sorted(b"ab")
    os.close(source)
