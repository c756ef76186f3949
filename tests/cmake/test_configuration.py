"""What must hold whichever optional parts were built: each works, or names its option."""

import pytest
from consumers import HERE, RUNTIME_OUTPUT, WIDTHS, has, run
from support import BUILD_DIR, GLSLC, read_tree, spvgen

SHADERS = HERE / "app" / "second"


def test_registries_of_this_build():
    lines = run(BUILD_DIR / "bin" / "app").splitlines()
    assert lines == [f"{name} {width}" for name, width in WIDTHS.items()]


@pytest.mark.skipif(not (has("BACKEND") and has("ZSTD")), reason="needs the backend and zstd")
def test_runtime_libraries_of_this_build():
    assert run(BUILD_DIR / "bin" / "runtime").splitlines()[-2:] == RUNTIME_OUTPUT


def test_external_glslc(tmp_path):
    spvgen("build", SHADERS, "-o", tmp_path, "--emit", "spv", "--glslc", GLSLC, "--use-glslc")
    expected = tmp_path / ".expected"
    flags = ["-fshader-stage=compute", "--target-env=vulkan1.1", "-O"]
    run(GLSLC, *flags, SHADERS / "narrow.glsl", "-o", expected)
    assert read_tree(tmp_path) == {"narrow.spv": expected.read_bytes()}


@pytest.mark.parametrize(
    "part, arguments",
    [
        ("SHADERC", ["build", SHADERS, "-o", "out"]),
        ("ZSTD", ["build", SHADERS, "-o", "out", "--compress", "--glslc", GLSLC]),
        ("BACKEND", ["run", "--help"]),
    ],
)
def test_part_works_or_names_its_option(tmp_path, part, arguments):
    if part == "BACKEND" and not has(part):
        arguments = ["run", SHADERS, "--variant", "narrow"]
    result = spvgen(*arguments, status=None, cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert (result.returncode == 0) == has(part), result.stderr
    assert (f"SPVGEN_WITH_{part}" in result.stderr) != has(part), result.stderr


def test_simulator_works_or_names_its_option():
    arguments = ["--variant", "narrow", "--groups", 1, "--device", "simulator", "--glslc", GLSLC]
    result = spvgen("run", SHADERS, *arguments, status=None)
    assert (result.returncode == 0) == has("SIMULATOR"), result.stderr
    if not has("SIMULATOR"):
        assert f"SPVGEN_WITH_{'SIMULATOR' if has('BACKEND') else 'BACKEND'}" in result.stderr
        assert "SPVGEN_WITH_SIMULATOR" in spvgen("simulate", "--", "true", status=1).stderr
