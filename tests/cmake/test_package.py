"""The installed package, through CMake and pkg-config."""

import os
import shlex
import shutil

import pytest
from consumers import (
    HERE,
    RUNTIME_OUTPUT,
    Consumer,
    exported_functions,
    has,
    install,
    needs,
    run,
)
from support import ROOT

needs_runtime = pytest.mark.skipif(
    not (has("BACKEND") and has("ZSTD")), reason="needs the backend and zstd"
)


def test_installed_files(prefix):
    headers = [f"include/spvgen/{path.name}" for path in (ROOT / "include/spvgen").iterdir()]
    for name in [
        "bin/spvgen",
        "bin/spvgen-glslc",
        "bin/spvgen-glslang",
        "share/man/man1/spvgen.1",
        "share/bash-completion/completions/spvgen",
        "share/zsh/site-functions/_spvgen",
        "share/spvgen/variants.schema.json",
        "share/doc/spvgen/LICENSE",
        *headers,
    ]:
        assert (prefix / name).stat().st_size > 0
    for path in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        assert str(ROOT) + "/" not in path.read_text(), path


def test_the_installed_manual_has_the_shaders_that_its_commands_name(prefix):
    sources = ["templates", "examples/triangle/triangle.vert"]
    names = run(prefix / "bin/spvgen", "list", *sources, cwd=prefix / "share/doc/spvgen").split()
    assert {"add_float", "triangle_vert"} <= set(names)


@needs_runtime
def test_runtime_libraries_through_cmake(tmp_path, prefix):
    consumer = Consumer(tmp_path, "runtime")
    consumer.configure(CMAKE_PREFIX_PATH=prefix)
    consumer.build()
    assert run(consumer.binary / "runtime").splitlines()[-2:] == RUNTIME_OUTPUT


@needs_runtime
def test_a_merged_usr(tmp_path, prefix):
    shutil.copytree(prefix, tmp_path / "root/usr", symlinks=True)
    for name in "bin", "lib":
        (tmp_path / "root" / name).symlink_to(f"usr/{name}")
    consumer = Consumer(tmp_path, "runtime")
    consumer.configure(env={**os.environ, "PATH": f"{tmp_path}/root/bin:{os.environ['PATH']}"})
    assert f"_DIR:PATH={tmp_path}/root/lib" in (consumer.binary / "CMakeCache.txt").read_text()
    consumer.build()
    assert run(consumer.binary / "runtime").splitlines()[-2:] == RUNTIME_OUTPUT


@needs_runtime
def test_the_runtime_from_its_installed_sources(tmp_path, prefix):
    consumer = Consumer(tmp_path, "runtime")
    with open(consumer.source / "CMakeLists.txt", "a") as script:
        script.write("find_package(spvgen REQUIRED COMPONENTS compute)\n")  # again
    consumer.configure(CMAKE_PREFIX_PATH=prefix, SPVGEN_RUNTIME_FROM_SOURCE="ON")
    assert "pipeline_cache.c" in consumer.build()
    assert run(consumer.binary / "runtime").splitlines()[-2:] == RUNTIME_OUTPUT


def test_a_multi_configuration_build_installs_what_it_built(tmp_path):
    build = tmp_path / "build"
    off = [f"-DSPVGEN_{name}=OFF" for name in ("BUILD_GENERATOR", "WITH_BACKEND")]
    run("cmake", "-S", ROOT, "-B", build, "-G", "Ninja Multi-Config", *off)
    run("cmake", "--build", build)
    assert list(install(tmp_path / "prefix", build).rglob("spvgenLibraries-release.cmake"))


@needs_runtime
@needs("pkg-config")
def test_runtime_libraries_through_pkg_config(tmp_path):
    prefix = install(tmp_path / "prefix")
    [package] = prefix.rglob("spvgen.pc")
    env = {**os.environ, "PKG_CONFIG_PATH": str(package.parent)}
    program = run("pkg-config", "--variable=spvgen", "spvgen", env=env).strip()
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "spvgen", env=env))

    out = tmp_path / "out"
    run(program, "build", HERE / "app/second", "-o", out, "--name", "packed", "--compress")
    run("cc", HERE / "runtime/main.c", *out.glob("*.c"), "-I", out, *flags, "-o", out / "main")
    output = run(out / "main", env={"LD_LIBRARY_PATH": str(package.parent.parent)})
    assert output.splitlines()[-2:] == RUNTIME_OUTPUT


@pytest.mark.parametrize("name", ["unpack", "compute"])
def test_shared_library_exports_its_header_and_no_more(prefix, name):
    libraries = list(prefix.rglob(f"libspvgen_{name}.so"))
    if not libraries:
        pytest.skip("not built as a shared library")
    symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", *libraries).split()
    assert set(symbols) == exported_functions(name)


@pytest.mark.parametrize(
    "request_text, message",
    [("9.0", "compatible with requested version"), ("COMPONENTS paint", "has no 'paint'")],
)
def test_request_that_cannot_be_met(tmp_path, prefix, request_text, message):
    consumer = Consumer(tmp_path, "installed")
    script = consumer.source / "CMakeLists.txt"
    script.write_text(script.read_text().replace("spvgen 0.1", f"spvgen {request_text}"))
    assert message in consumer.configure(CMAKE_PREFIX_PATH=prefix, fails=True)
