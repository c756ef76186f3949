"""Checkouts that share a remote cache."""

import itertools
import re

import pytest
from servers import SmallServer, environment
from shaders import build, shader, variants
from support import read_tree, write_tree

FILES = {
    "src/a.glsl": shader("${N} + M", '#include "m.h"'),
    "src/a.yaml": variants("a", range(3)),
    "src/m.h": "const int M = 4;\n",
}


class Checkouts:
    """Each build is of a fresh copy of the tree, in a new place with an empty local cache."""

    def __init__(self, directory):
        self.places = (directory / f"checkout {number}" for number in itertools.count())

    def build(self, url, *flags, files=None, status=0, **settings):
        self.place = write_tree(next(self.places), {**FILES, **(files or {})})
        return self.rebuild(url, *flags, status=status, **settings)

    def rebuild(self, url, *flags, status=0, **settings):
        flags = ["--remote-cache", url, *flags] if url else flags
        settings["XDG_CACHE_HOME"] = str(self.place / "home")
        result = build(self.place, *flags, status=status, env=environment(**settings))
        counts = re.search(r"(\d+) compiled, (\d+) local hits?, (\d+) remote hit", result.stdout)
        result.counts = counts and tuple(map(int, counts.groups()))
        result.files = read_tree(self.place / "out")
        return result


@pytest.fixture
def checkouts(tmp_path):
    return Checkouts(tmp_path)


@pytest.fixture
def server():
    with SmallServer() as running:
        yield running
