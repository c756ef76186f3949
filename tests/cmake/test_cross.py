"""Cross-compiling for aarch64, which has none of the generator's dependencies here."""

import os
import shutil

import pytest
from consumers import GENERATORS, WIDTHS, Consumer, install, needs, run
from support import ROOT, SPVGEN

pytestmark = needs("aarch64-linux-gnu-gcc", "qemu-aarch64")

TOOLCHAIN = ["--toolchain", ROOT / "cmake/toolchains/aarch64-linux-gnu.cmake"]
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
no_installed_spvgen = pytest.mark.skipif(
    bool(shutil.which("spvgen")), reason="the spvgen on PATH would be found"
)


def check(consumer):
    consumer.build()
    assert consumer.widths(*QEMU) == WIDTHS
    assert consumer.build_does_nothing()


def package_directory(prefix):
    [config] = prefix.rglob("spvgenConfig.cmake")
    return config.parent


@pytest.mark.parametrize("generator", GENERATORS)
def test_named_program(tmp_path, generator):
    consumer = Consumer(tmp_path, "subdirectory")
    consumer.configure(
        *TOOLCHAIN, generator=generator, SPVGEN_SOURCE=ROOT, SPVGEN_EXECUTABLE=SPVGEN[0]
    )
    check(consumer)
    assert not (consumer.binary / "spvgen-host").exists()


def test_program_on_path(tmp_path, prefix):
    consumer = Consumer(tmp_path, "subdirectory")
    env = {**os.environ, "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}
    consumer.configure(*TOOLCHAIN, env=env, SPVGEN_SOURCE=ROOT)
    check(consumer)
    assert not (consumer.binary / "spvgen-host").exists()


def test_package_of_the_build_machine(tmp_path, prefix):
    consumer = Consumer(tmp_path / "registries", "installed")
    consumer.configure(*TOOLCHAIN, spvgen_DIR=package_directory(prefix))
    check(consumer)

    consumer = Consumer(tmp_path / "libraries", "runtime")
    output = consumer.configure(*TOOLCHAIN, spvgen_DIR=package_directory(prefix), fails=True)
    assert "has no 'compute' for the target" in output


@no_installed_spvgen
def test_package_of_the_runtime_alone(tmp_path):
    build = tmp_path / "runtime build"
    off = [f"-DSPVGEN_{name}=OFF" for name in ("BUILD_GENERATOR", "WITH_ZSTD", "WITH_BACKEND")]
    run("cmake", "-S", ROOT, "-B", build, "-G", "Ninja", *TOOLCHAIN, *off, "-DSPVGEN_WERROR=ON")
    run("cmake", "--build", build)
    package = package_directory(install(tmp_path / "prefix", build))

    consumer = Consumer(tmp_path, "installed")
    assert "SPVGEN_EXECUTABLE" in consumer.configure(*TOOLCHAIN, spvgen_DIR=package, fails=True)
    consumer.configure(SPVGEN_EXECUTABLE=SPVGEN[0])
    check(consumer)


@no_installed_spvgen
def test_program_built_from_the_sources(tmp_path, monkeypatch):
    outdated = tmp_path / "bin/spvgen"
    outdated.parent.mkdir()
    outdated.write_text("#!/bin/sh\necho spvgen 0.0.1\n")
    outdated.chmod(0o755)
    monkeypatch.setenv("PATH", f"{outdated.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("CC", "aarch64-linux-gnu-gcc")  # as an SDK's set-up script leaves it

    consumer = Consumer(tmp_path / "my project (été)", "subdirectory")
    consumer.configure(
        *TOOLCHAIN,
        generator="Unix Makefiles",
        SPVGEN_SOURCE=ROOT,
        SPVGEN_HOST_CMAKE_ARGS="-DCMAKE_C_FLAGS_RELEASE=-O0;-DCMAKE_CXX_FLAGS_RELEASE=-O0",
    )
    check(consumer)
    assert (consumer.binary / "spvgen-host/bin/spvgen").exists()
