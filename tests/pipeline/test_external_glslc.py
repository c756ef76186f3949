"""When an external glslc is used, and what it is trusted with."""

import pytest
from shaders import build, explain, glslc, needs_shaderc, shader, write_script
from support import GLSLC, write_tree

# Stands in for a newer compiler by taking the extension out of the source.
KNOWS_THE_EXTENSION = f"""
for argument; do case $argument in *.glsl) sed -i /imaginary/d "$argument";; esac; done
exec '{GLSLC}' "$@"
"""


@pytest.mark.parametrize("level", ["-O0", "-Os"])
def test_it_is_used_when_asked_for(tmp_path, level):
    write_tree(tmp_path / "src", {"a.glsl": shader("${1 + 1}")})
    assert "for 1 shader" in build(tmp_path, level, "--use-glslc", "--glslc", GLSLC).stderr
    assert (tmp_path / "out/a.spv").read_bytes() == glslc(tmp_path, shader(2), level)
    assert '"name": "data"' in (tmp_path / "out/shaders.json").read_text().replace('":"', '": "')


@needs_shaderc
def test_it_takes_only_the_shaders_whose_extension_the_built_in_compiler_lacks(tmp_path):
    files = {"a.glsl": shader(1), "b.glsl": shader(2, "#extension GL_EXT_imaginary : require")}
    write_tree(tmp_path / "src", files)
    newer = write_script(tmp_path / "newer glslc", KNOWS_THE_EXTENSION)
    errors = build(tmp_path, "--glslc", newer).stderr
    assert "for 1 shader, since the built-in compiler lacks GL_EXT_imaginary" in errors
    assert (tmp_path / "out/b.spv").read_bytes() == glslc(tmp_path, shader(2), "-O")


def test_replacing_it_in_place_recompiles(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": shader("VALUE")})
    flags = ["--use-glslc", "--glslc", tmp_path / "glslc"]
    for value, reason in [(1, "it is new"), (2, "the compiler changed")]:
        write_script(tmp_path / "glslc", f"exec '{GLSLC}' -DVALUE={value} \"$@\"")
        assert explain(tmp_path, *flags) == {"a": ("compiled", reason)}
        assert (tmp_path / "out/a.spv").read_bytes() == glslc(tmp_path, shader(value), "-O")
    assert explain(tmp_path, *flags) == {}


@pytest.mark.parametrize("place", ["brew/lib", "cellar/lib", "cellar/bin", "sdk"])
def test_so_does_replacing_a_dylib_of_it(tmp_path, monkeypatch, place):
    write_tree(tmp_path, {"src/a.glsl": shader(1), "cellar/bin/other": "", "brew/bin/other": ""})
    script = write_script(tmp_path / "cellar/bin/glslc", f"exec '{GLSLC}' \"$@\"")
    (tmp_path / "brew/bin/glslc").symlink_to(script)
    monkeypatch.setenv("DYLD_LIBRARY_PATH", f"/absent:{tmp_path}/sdk")
    flags = ["--use-glslc", "--glslc", tmp_path / "brew/bin/glslc"]
    for text, reason in [("old", "it is new"), ("new", "the compiler changed")]:
        write_tree(tmp_path / place, {"libglslang.16.dylib": text})
        assert explain(tmp_path, *flags) == {"a": ("compiled", reason)}
    write_tree(tmp_path / place, {"libpng.dylib": "unrelated"})
    assert explain(tmp_path, *flags) == {}


@pytest.mark.parametrize(
    "script, message",
    [
        ("kill -SEGV $$", "glslc crashed"),
        ("exit 0", "glslc wrote no SPIR-V"),
        ("exit 3", "gave no reason"),
    ],
)
def test_its_failures_name_the_variant(tmp_path, script, message):
    write_tree(tmp_path / "src", {"blur.glsl": shader(1)})
    broken = write_script(tmp_path / "glslc", script)
    errors = build(tmp_path, "--use-glslc", "--glslc", broken, status=1).stderr
    assert "src/blur.glsl" in errors and message in errors and "'blur'" in errors


def test_a_missing_one_is_named(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": shader(1)})
    errors = build(tmp_path, "--use-glslc", "--glslc", "./no-such-glslc", status=1).stderr
    assert "cannot run './no-such-glslc'" in errors
