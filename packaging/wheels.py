"""Makes a wheel of an installed spvgen, and is the build backend behind `pip install`.

The wheel holds no Python. pip puts the program beside its own scripts and everything else below
the same prefix, so that the layout is the tarball's and CMake finds the package through PATH.

    wheels.py PREFIX PLATFORM_TAG OUTPUT_DIRECTORY
"""

import base64
import csv
import hashlib
import io
import os
import re
import shlex
import stat
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def project_field(pattern: str) -> str:
    return str(re.findall(pattern, (ROOT / "CMakeLists.txt").read_text("utf-8"))[0])


VERSION = project_field(r"\n +VERSION ([0-9.]+)")
NAME = f"spvgen-{VERSION}"


def metadata(notice: str = "") -> str:
    summary = project_field(r'DESCRIPTION "(.*)"')
    return (
        f"Metadata-Version: 2.1\nName: spvgen\nVersion: {VERSION}\nSummary: {summary}\n"
        f"License: MIT\nDescription-Content-Type: text/markdown\n\n{notice}"
    ) + (ROOT / "README.md").read_text("utf-8")


def record(files: dict[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        rows.writerow([name, f"sha256={digest.decode()}", len(content)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()


def write_wheel(prefix: Path, platform: str, directory: Path) -> str:
    files, programs = {}, set()
    for path in sorted(prefix.rglob("*")):
        if path.is_file():
            inside = path.relative_to(prefix)
            is_script = inside.parent.name in ("bin", "Scripts") and len(inside.parts) == 2
            place = f"scripts/{path.name}" if is_script else f"data/{inside.as_posix()}"
            files[f"{NAME}.data/{place}"] = path.read_bytes()
            if is_script or path.stat().st_mode & stat.S_IXUSR:
                programs.add(f"{NAME}.data/{place}")
    info, tag = f"{NAME}.dist-info", f"py3-none-{platform}"
    notice = "".join(path.read_text("utf-8") + "\n" for path in prefix.rglob("NEVER_RUN.txt"))
    files[f"{info}/METADATA"] = metadata(notice).encode()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: spvgen\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    files[f"{info}/RECORD"] = record(files, f"{info}/RECORD")

    wheel = directory / f"{NAME}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in programs else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 9)
    return wheel.name


def build_settings(cmake_args: str, is_windows: bool) -> list[str]:
    words = shlex.shlex(cmake_args, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if is_windows:
        words.escape = ""  # a backslash there is part of a path
    return [
        "-DSPVGEN_BUILD_TESTS=OFF",
        "-DSPVGEN_BUILD_EXAMPLES=OFF",
        "-DCMAKE_INSTALL_LIBDIR=lib",
        f"-DCMAKE_INSTALL_BINDIR={'Scripts' if is_windows else 'bin'}",  # where pip puts programs
        *words,
    ]


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    """pip's entry point. CMAKE_ARGS holds further settings for the build."""
    settings = build_settings(os.environ.get("CMAKE_ARGS", ""), os.name == "nt")
    with tempfile.TemporaryDirectory() as scratch:
        build, prefix = f"{scratch}/build", f"{scratch}/prefix"
        for arguments in (
            ["-S", str(ROOT), "-B", build, *settings],
            ["--build", build, "--config", "Release", "--parallel", str(os.cpu_count() or 1)],
            ["--install", build, "--config", "Release", "--prefix", prefix, "--strip"],
        ):
            if subprocess.run(["cmake", *arguments]).returncode != 0:
                sys.exit("spvgen did not build. docs/start/install.md lists what it needs.")
        platform = re.sub(r"\W", "_", sysconfig.get_platform())
        return write_wheel(Path(prefix), platform, Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """The last commit, with the metadata that marks a source distribution."""
    archive = Path(sdist_directory).resolve() / f"{NAME}.tar.gz"
    command = ["git", "archive", f"--prefix={NAME}/", f"--output={archive}"]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "PKG-INFO").write_text(metadata(), "utf-8")
        subprocess.run([*command, f"--add-file={scratch}/PKG-INFO", "HEAD"], cwd=ROOT, check=True)
    return archive.name


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    print(write_wheel(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
