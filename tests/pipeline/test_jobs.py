"""How many workers a run uses: -j, CPU affinity and make's jobserver."""

import json
import os

import pytest
from shaders import build, shader, variants
from support import write_tree


@pytest.fixture
def workers(tmp_path):
    """Builds, and returns how many workers compiled something."""
    write_tree(tmp_path / "src", {"a.glsl": shader("${N}"), "a.yaml": variants("a", range(12))})

    def count(*flags, makeflags="", **options):
        environment = {**os.environ, "MAKEFLAGS": makeflags}
        build(tmp_path, "-O0", "--trace", "trace.json", *flags, env=environment, **options)
        events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
        return len({event["tid"] for event in events if event["name"] in ("front end", "glslc")})

    return count


def test_affinity_limits_the_default(workers):
    cpu = min(os.sched_getaffinity(0))
    assert workers(preexec_fn=lambda: os.sched_setaffinity(0, {cpu})) == 1


@pytest.mark.parametrize("tokens", [b"", b"ab"])
@pytest.mark.parametrize("flag", ["--jobserver-auth", "--jobserver-fds"], ids=["4.2", "3.81"])
def test_a_jobserver_pipe_limits_the_workers_and_gets_its_tokens_back(workers, tokens, flag):
    source, sink = os.pipe()
    os.write(sink, tokens)
    makeflags = f"-j {flag}=98,99 {flag}={source},{sink}"
    used = workers("-j", 8, makeflags=makeflags, pass_fds=(source, sink))
    os.close(sink)
    assert used == 1 + len(tokens)
    assert sorted(os.read(source, 100)) == sorted(tokens)
    os.close(source)


def test_a_jobserver_fifo(workers, tmp_path):
    os.mkfifo(tmp_path / "tokens")
    fifo = os.open(tmp_path / "tokens", os.O_RDWR | os.O_NONBLOCK)
    os.write(fifo, b"+")
    assert workers("-j", 8, makeflags=f"--jobserver-auth=fifo:{tmp_path}/tokens -k") == 2
    assert os.read(fifo, 100) == b"+"
    os.close(fifo)


def test_descriptors_that_make_closed_are_ignored(workers):
    assert workers("-j", 3, makeflags="--jobserver-auth=3,4") == 3
