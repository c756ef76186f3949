"""Each kind of package, installed as a user would. They are made of the build under test."""

import os
import platform
import shutil

import pytest
from consumers import WIDTHS, Consumer, needs, run
from support import BUILD_DIR, ROOT

PYTHON = "/usr/bin/python3"
PIP_INSTALL = ["install", "--no-index", "--no-cache-dir", "--disable-pip-version-check"]
pytestmark = needs("dpkg-deb", "dpkg-shlibdeps", "file", "rattler-build", "micromamba", PYTHON)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The packages of the build, or those of a release if SPVGEN_DIST names their folder."""
    directory = tmp_path_factory.mktemp("dist")
    if "SPVGEN_DIST" in os.environ:
        return shutil.copytree(os.environ["SPVGEN_DIST"], directory, dirs_exist_ok=True)
    run(ROOT / "packaging/packages.sh", BUILD_DIR, directory, platform.libc_ver()[1])
    return directory


def one(directory, pattern):
    [path] = directory.glob(pattern)
    return path


def check_serves_a_project(directory, prefix):
    """CMake is told nothing: it finds the package from the program's place on PATH."""
    assert str(BUILD_DIR) + "/" not in run("ldd", prefix / "bin/spvgen")
    consumer = Consumer(directory, "installed")
    consumer.configure(env=os.environ | {"PATH": f"{prefix}/bin:{os.environ['PATH']}"})
    assert f"spvgen_DIR:PATH={prefix}/" in (consumer.binary / "CMakeCache.txt").read_text()
    consumer.build()
    assert consumer.widths() == WIDTHS


def check_package(directory, prefix):
    checked = run("sha256sum", "--check", "share/spvgen/SHA256SUMS", cwd=prefix).splitlines()
    for name in [
        "bin/spvgen",
        "bin/spvgen-glslc",
        "bin/spvgen-glslang",
        "include/spvgen/registry.h",
        "share/doc/spvgen/LICENSE",
        "share/doc/spvgen/docs/tutorial.md",
        "share/man/man1/spvgen.1",
        "share/bash-completion/completions/spvgen",
        "share/zsh/site-functions/_spvgen",
    ]:
        assert f"{name}: OK" in checked
    check_serves_a_project(directory, prefix)
    if (program := BUILD_DIR / "bin/simulated_program").exists():
        assert "2 dispatches" in run(prefix / "bin/spvgen", "simulate", "--", program)


def pip(environment, *arguments, **options):
    if not environment.exists():
        run(PYTHON, "-m", "venv", "--without-pip", environment)
    run(PYTHON, "-m", "pip", "--python", environment / "bin/python", *arguments, **options)


def test_tarball(tmp_path, dist):
    run("tar", "-xf", one(dist, f"spvgen-*-linux-{platform.machine()}.tar.gz"), "-C", tmp_path)
    check_package(tmp_path, one(tmp_path, "*"))


def test_debian_package(tmp_path, dist):
    package = one(dist, f"spvgen_*_{run('dpkg', '--print-architecture').strip()}.deb")
    assert "libc6" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_package(tmp_path, tmp_path / "root/usr")


def test_wheel_installs_and_uninstalls(tmp_path, dist):
    environment = tmp_path / "venv"
    pip(environment, *PIP_INSTALL, one(dist, f"*_{platform.machine()}.whl"))
    check_package(tmp_path, environment)
    pip(environment, "uninstall", "--yes", "spvgen")
    assert not [path for path in environment.rglob("*spvgen*") if path.is_file()]


def test_conda_package(tmp_path, dist):
    package = one(dist, f"linux-{platform.machine().replace('x86_', '')}/*.conda")
    cache = {"CONDA_PKGS_DIRS": str(tmp_path / "cache"), "MAMBA_ROOT_PREFIX": str(tmp_path / "top")}
    create = ["micromamba", "create", "--yes", "--offline", "--prefix", tmp_path / "env"]
    run(*create, package, env=os.environ | cache)
    check_package(tmp_path, tmp_path / "env")


@needs("git")
def test_pip_builds_a_git_url(tmp_path):
    quick = {"CMAKE_ARGS": "-DCMAKE_C_FLAGS_RELEASE=-O0 -DCMAKE_CXX_FLAGS_RELEASE=-O0"}
    pip(tmp_path / "venv", *PIP_INSTALL, f"git+{ROOT.as_uri()}", env=os.environ | quick)
    check_serves_a_project(tmp_path, tmp_path / "venv")
