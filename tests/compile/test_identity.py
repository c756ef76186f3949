"""Cache entries are filed under the compiler that made them."""

import os
import subprocess

from shaders import explain, needs_shaderc, shader
from support import SPVGEN, write_tree


def make_library(path, text):
    """Stands in for one of shaderc's: it is loaded, has such a name, and has no build ID."""
    command = ["cc", "-shared", "-Wl,--build-id=none", "-x", "c", "-", "-o", f"{path}.new"]
    subprocess.run(command, input=f'const char release[] = "{text}";', text=True, check=True)
    os.replace(f"{path}.new", path)


@needs_shaderc
def test_an_upgrade_while_watch_runs(tmp_path):
    library = tmp_path / "libglslang_part.so"
    make_library(library, "old")
    settings = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    options = {"env": {**os.environ, **settings}}
    write_tree(tmp_path / "src", {"a.glsl": shader(1)})
    command = [*SPVGEN, "watch", "src", "-o", "out", "--emit", "c,spv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, **options) as watch:
        try:
            assert any(b"1 compiled" in line for line in watch.stdout)
            make_library(library, "new")
            write_tree(tmp_path, {"b.glsl": shader(2)})
            (tmp_path / "b.glsl").rename(tmp_path / "src/b.glsl")
            assert any(b"2 shaders, 1 compiled" in line for line in watch.stdout)
        finally:
            watch.kill()
    upgraded = ("compiled and optimised", "the compiler changed")
    assert explain(tmp_path, **options) == {"a": upgraded, "b": upgraded}
