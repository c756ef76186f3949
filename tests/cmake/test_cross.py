"""Cross-compiling for aarch64, which has none of the generator's dependencies here."""

import os
import re
import shutil

import pytest
from consumers import GENERATORS, RUNTIME_OUTPUT, WIDTHS, Consumer, has, install, needs, run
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
    assert "leaving out spvgen::compute for lack of Vulkan's headers" in output


@pytest.mark.skipif(not has("BACKEND"), reason="SPVGEN_WITH_BACKEND is off")
@pytest.mark.parametrize("way", ["package", "subdirectory"])
def test_the_backend_builds_under_the_rules_of_the_ndk(tmp_path, prefix, way):
    """The NDK has Vulkan's headers but no volk or zstd, and searches nowhere but in its sysroot."""
    for folder in "vulkan", "vk_video":
        shutil.copytree(f"/usr/include/{folder}", tmp_path / "sysroot/usr/include" / folder)
    consumer = Consumer(tmp_path, "runtime")
    script = consumer.source / "CMakeLists.txt"
    text = script.read_text().replace(" COMPRESS", "")
    text += "target_link_libraries(runtime PRIVATE spvgen::unpack)\n"
    settings = {"spvgen_DIR": package_directory(prefix)}
    if way == "subdirectory":
        text = re.sub("find_package.*", f'add_subdirectory("{ROOT}" spvgen)', text)
        settings = {"SPVGEN_EXECUTABLE": SPVGEN[0]}
    script.write_text(text)
    consumer.configure(*TOOLCHAIN, CMAKE_FIND_ROOT_PATH=tmp_path / "sysroot", **settings)
    consumer.build()
    included = run("ninja", "-C", consumer.binary, "-t", "deps")
    assert "/volk/volk.c" in included and " /usr/include/volk" not in included
    assert run(*QEMU, consumer.binary / "runtime").splitlines()[-2:] == RUNTIME_OUTPUT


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
