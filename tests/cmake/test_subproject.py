"""spvgen built from its sources inside another project."""

import shutil

from consumers import WIDTHS, Consumer, needs, run
from support import ROOT, SPVGEN


def test_add_subdirectory(tmp_path):
    consumer = Consumer(tmp_path / "my project (été)", "subdirectory")
    consumer.configure(generator="Unix Makefiles", SPVGEN_SOURCE=ROOT)
    consumer.build()
    assert consumer.widths() == WIDTHS
    assert consumer.build_does_nothing()

    # A guest leaves the host's build type, tests and installation alone.
    cache = (consumer.binary / "CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache
    assert not (consumer.binary / "spvgen/tests").exists()
    run("cmake", "--install", consumer.binary, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


@needs("git")
def test_fetch_content(tmp_path):
    repository = tmp_path / "repository"
    for name in ("cmake", "gen", "include", "vulkan_kernels"):
        shutil.copytree(ROOT / name, repository / name)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Add spvgen")

    consumer = Consumer(tmp_path, "fetched")
    consumer.configure(SPVGEN_URL=repository.as_uri(), SPVGEN_WITH_BACKEND="OFF")
    consumer.build()
    assert consumer.widths() == WIDTHS
    assert consumer.build_does_nothing()


def test_prebuilt_program_replaces_the_generator(tmp_path):
    consumer = Consumer(tmp_path, "subdirectory")
    output = consumer.configure(
        SPVGEN_SOURCE=ROOT, SPVGEN_EXECUTABLE=tmp_path / "absent", fails=True
    )
    assert "SPVGEN_EXECUTABLE must be the full path of spvgen" in output

    consumer.configure(SPVGEN_EXECUTABLE=SPVGEN[0], SPVGEN_WITH_BACKEND="OFF")
    consumer.build()
    assert consumer.widths() == WIDTHS
    assert not (consumer.binary / "spvgen/gen").exists()
