"""Each kind of package, installed as a user would. They are made of the build under test."""

import os
import platform
import re
import runpy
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


def check_simulator(directory, prefix):
    """Inside the program, and as the driver that `simulate` finds beside it."""
    overrun = directory / "overrun.comp"
    overrun.write_text(
        "#version 450\nlayout(binding = 0) buffer B { int y[]; };\nvoid main() { y[9] = 1; }\n"
    )
    command = [prefix / "bin/spvgen", "run", overrun, "y=zeros:4", "--size", 1]
    assert "out-of-bounds" in run(*command, "--device", "simulator", fails=True)
    assert "out-of-bounds" in run(prefix / "bin/spvgen", "simulate", "--", *command, fails=True)


USUAL_FILES = ["share/man/man1/spvgen.1", "share/zsh/site-functions/_spvgen"]
DEBIAN_FILES = [
    "share/man/man1/spvgen.1.gz",
    "share/zsh/vendor-completions/_spvgen",
    "share/doc/spvgen/copyright",
    "share/doc/spvgen/changelog.gz",
]


def check_package(directory, prefix, own_files=USUAL_FILES):
    checked = run("sha256sum", "--check", "share/spvgen/SHA256SUMS", cwd=prefix).splitlines()
    for name in [
        "bin/spvgen",
        "bin/spvgen-glslc",
        "bin/spvgen-glslang",
        "include/spvgen/registry.h",
        "share/doc/spvgen/LICENSE",
        "share/doc/spvgen/docs/start/tutorial.md",
        "share/bash-completion/completions/spvgen",
        *own_files,
    ]:
        assert f"{name}: OK" in checked
    check_serves_a_project(directory, prefix)
    check_simulator(directory, prefix)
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
    assert re.fullmatch(r".+ <.+@.+>\n", run("dpkg-deb", "--field", package, "Maintainer"))
    check_package(tmp_path, tmp_path / "root/usr", DEBIAN_FILES)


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
    if run("git", "-C", ROOT, "rev-parse", "--is-shallow-repository").strip() == "true":
        pytest.skip("pip's partial clone of a shallow checkout makes git 2.39 fork without end")
    pip(tmp_path / "venv", *PIP_INSTALL, f"git+{ROOT.as_uri()}", env=os.environ | quick)
    check_serves_a_project(tmp_path, tmp_path / "venv")
    check_simulator(tmp_path, tmp_path / "venv")


def test_pip_on_windows_keeps_backslashes_and_names_its_folder():
    build_settings = runpy.run_path(str(ROOT / "packaging/wheels.py"))["build_settings"]
    assert build_settings(r'''-DA=C:\new\#1 -DB="C:\My Files\" -G Ninja''', True)[-5:] == [
        "-DCMAKE_INSTALL_BINDIR=Scripts",
        r"-DA=C:\new\#1",
        "-DB=C:\\My Files\\",
        "-G",
        "Ninja",
    ]
    assert build_settings(r"-DA=my\ files", False)[-1] == "-DA=my files"
