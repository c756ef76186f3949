import itertools
import subprocess

import pytest
from harness import Harness
from support import BUILD_DIR, GLSLC


@pytest.fixture(scope="session")
def harness(tmp_path_factory):
    running = Harness(BUILD_DIR / "bin" / "run_modules", tmp_path_factory.mktemp("items"))
    yield running
    running.close()


@pytest.fixture(scope="session")
def compile_all(tmp_path_factory):
    """compile_all({name: GLSL}, flags...) gives {name: module}. One glslc does all, as it is slow
    to start."""
    numbers = itertools.count()

    def call(sources, *flags):
        directory = tmp_path_factory.mktemp(f"modules{next(numbers)}-")
        for name, text in sources.items():
            (directory / f"{name}.comp").write_text(text)
        files = [f"{name}.comp" for name in sources]
        result = subprocess.run([GLSLC, "-c", "--target-env=vulkan1.2", *flags, *files],
                                cwd=directory, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        return {name: directory / f"{name}.comp.spv" for name in sources}

    return call
