"""Copies, configures, builds and runs the small projects in this directory."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BUILD_DIR, ROOT

HERE = Path(__file__).resolve().parent
GENERATORS = ["Ninja", "Unix Makefiles"]
# What the app prints for its shaders as they are checked in.
WIDTHS = {"first.narrow": 2, "first.wide": 16, "second.narrow": 3}
RUNTIME_OUTPUT = ["magic 07230203", "no such device"]


def has(part):
    return os.environ.get(f"SPVGEN_WITH_{part}", "1") == "1"


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {' '.join(missing)}")


def run(*command, fails=False, **options):
    """Returns both streams of a command that succeeded, or that was expected to fail."""
    result = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        **options,
    )
    assert (result.returncode != 0) == fails, result.stdout
    return result.stdout


def install(prefix, build=BUILD_DIR):
    """Installs elsewhere and moves the result, so that every use shows it to be relocatable."""
    staged = prefix.with_name("staged")
    run("cmake", "--install", build, "--prefix", staged)
    return staged.rename(prefix)


def exported_functions(library):
    """Those of its headers."""
    names = {"unpack": ["unpack", "load"], "compute": ["compute", "compute_sizes"]}[library]
    headers = [ROOT / f"include/spvgen/{name}.h" for name in names]
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(r"^SPVGEN_API [^(;]*?(\w+)\(", text, re.MULTILINE))


class Consumer:
    def __init__(self, directory, project):
        for name in ("app", project):
            shutil.copytree(HERE / name, directory / name)
        self.app = directory / "app"
        self.source = directory / project
        self.binary = directory / "build"

    def configure(self, *arguments, generator="Ninja", fails=False, env=None, **settings):
        defines = [f"-D{name}={value}" for name, value in settings.items()]
        command = ["cmake", "-S", self.source, "-B", self.binary, "-G", generator]
        output = run(*command, *arguments, *defines, fails=fails, env=env)
        return " ".join(output.split())  # CMake wraps its messages

    def build(self, fails=False):
        return run("cmake", "--build", self.binary, "--parallel", 2, fails=fails)

    def widths(self, *emulator):
        lines = run(*emulator, self.binary / "app" / "app").splitlines()
        return {name: int(width) for name, width in map(str.split, lines)}

    def build_does_nothing(self):
        output = self.build()
        return not re.search("Building|Linking|Configuring", output)
