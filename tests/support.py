"""What the end-to-end tests share: the program under test and small file helpers.

SPVGEN_BUILD_DIR names the build to test. SPVGEN_COMMAND overrides the command, for an emulator,
and SPVGEN_GLSLC the glslc that belongs to the build's shaderc.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"
BUILD_DIR = Path(os.environ.get("SPVGEN_BUILD_DIR", ROOT / "build")).resolve()
SPVGEN = shlex.split(os.environ.get("SPVGEN_COMMAND", "")) or [str(BUILD_DIR / "bin" / "spvgen")]
GLSLC = os.environ.get("SPVGEN_GLSLC") or shutil.which("glslc")


def spvgen(*arguments, status=0, **options):
    """Runs spvgen and checks its status, unless that is None."""
    result = subprocess.run(
        [*SPVGEN, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
        **options,
    )
    assert "Sanitizer" not in result.stderr and "runtime error:" not in result.stderr, result.stderr
    if status is not None:
        said = result.stdout + result.stderr
        assert result.returncode == status, f"status {result.returncode}, not {status}\n{said}"
    return result


def write_tree(directory, files):
    """Writes {relative path: text or bytes} with no newline translation."""
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def read_tree(directory):
    """Returns {relative path: bytes}, without hidden files and directories."""
    paths = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    return {
        path.as_posix(): (directory / path).read_bytes()
        for path in paths
        if not any(part.startswith(".") for part in path.parts)
    }
