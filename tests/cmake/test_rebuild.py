"""Every kind of edit reaches the program with no reconfigure, and the build then settles."""

import shutil
import time
from pathlib import Path

import pytest
from consumers import GENERATORS, WIDTHS, Consumer
from support import write_tree

EXTRA = "#version 450\nlayout(local_size_x = 5) in;\nvoid main() {}\n"


@pytest.fixture(params=GENERATORS)
def generator(request):
    return request.param


@pytest.fixture
def consumer(tmp_path, prefix, generator):
    consumer = Consumer(tmp_path / "my shaders (été)", "installed")
    consumer.configure(generator=generator, CMAKE_PREFIX_PATH=prefix)
    consumer.build()
    wait_for_the_clock()
    return consumer


def wait_for_the_clock():
    """File times advance in ticks, and an edit within the build's last one would look old."""
    time.sleep(0.02)


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def expect(consumer, **first):
    assert "Configuring" not in consumer.build()
    expected = {f"first.{name}": width for name, width in first.items()}
    assert consumer.widths() == {**expected, "second.narrow": 3}
    assert consumer.build_does_nothing()
    wait_for_the_clock()


def test_edits(consumer):
    first, headers = consumer.app / "first", consumer.app / "headers"
    assert consumer.widths() == WIDTHS
    assert consumer.build_does_nothing()

    replace(first / "fill.yaml", "WIDTH: 8", "WIDTH: 4")
    expect(consumer, narrow=2, wide=8)
    replace(first / "fill.glsl", "* SCALE", "+ SCALE")
    expect(consumer, narrow=3, wide=6)
    replace(headers / "scale.glslh", "2", "10")
    expect(consumer, narrow=11, wide=14)

    (first / "extra.glsl").write_text(EXTRA)
    expect(consumer, narrow=11, wide=14, extra=5)
    (first / "extra.glsl").rename(first / "renamed.glsl")
    expect(consumer, narrow=11, wide=14, renamed=5)
    (first / "renamed.glsl").unlink()
    expect(consumer, narrow=11, wide=14)

    (first / "deeper (à)").mkdir()
    expect(consumer, narrow=11, wide=14)
    (first / "deeper (à)" / "nested.glsl").write_text(EXTRA)
    expect(consumer, narrow=11, wide=14, nested=5)
    shutil.rmtree(first / "deeper (à)")
    expect(consumer, narrow=11, wide=14)

    (first / "scale.glslh").write_text("#define SCALE 20\n")  # shadows the one in headers/
    expect(consumer, narrow=21, wide=24)
    (first / "scale.glslh").unlink()
    expect(consumer, narrow=11, wide=14)

    (headers / "inner.glslh").write_text("#define SCALE 30\n")
    (headers / "scale.glslh").write_text('#include "inner.glslh"\n')
    expect(consumer, narrow=31, wide=34)
    (headers / "inner.glslh").rename(headers / "moved.glslh")
    assert "inner.glslh" in consumer.build(fails=True)
    replace(headers / "scale.glslh", "inner", "moved")
    expect(consumer, narrow=31, wide=34)

    replace(first / "fill.glsl", "void main", "// Only a comment.\nvoid main")
    assert consumer.build_does_nothing()


def test_characters_that_build_tools_treat_specially(consumer):
    names = ["Bob's & Eve's", "#1", "100%", "a=b", "[x]", "$5", "a;b", "c:d", "e|f"]
    files = {f"{name}/extra{number}.glsl": EXTRA for number, name in enumerate(names)}
    first = write_tree(consumer.app / "first", files)
    expect(consumer, narrow=2, wide=16, **{Path(name).stem: 5 for name in files})
    write_tree(first, dict.fromkeys(files, EXTRA.replace("= 5", "= 6")))
    expect(consumer, narrow=2, wide=16, **{Path(name).stem: 6 for name in files})
    for name in names:
        shutil.rmtree(first / name)
    expect(consumer, narrow=2, wide=16)


def test_failure_repeats_until_fixed_and_lost_outputs_come_back(consumer):
    shader = consumer.app / "first/fill.glsl"
    replace(shader, "1.0", "undeclared")
    for _ in range(2):
        assert "fill.glsl:8" in consumer.build(fails=True)
    replace(shader, "undeclared", "2.0")
    expect(consumer, narrow=2, wide=16)

    shutil.rmtree(consumer.binary / "app/first.spvgen")
    expect(consumer, narrow=2, wide=16)


def test_new_keywords_regenerate(consumer, generator):
    consumer.configure(generator=generator, FIRST_KEYWORDS="ONLY;wide")
    expect(consumer, wide=16)
