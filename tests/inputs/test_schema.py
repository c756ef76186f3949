"""The JSON Schema accepts the project's variant files, and refuses what spvgen refuses."""

import json

import jsonschema
import pytest
import yaml
from support import FIXTURES, ROOT
from test_variant_files import CORNERS, MISTAKES

SCHEMA = json.loads((ROOT / "schema" / "variants.schema.json").read_text("utf-8"))
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
FILES = [
    path
    for directory in (FIXTURES / "conformance", FIXTURES / "line_endings", ROOT / "templates")
    for path in sorted(directory.rglob("*.yaml"))
]

# The mistakes that show in a file's shape alone.
VISIBLE_MISTAKES = [
    *("entry key", "item key", "combo key", "value and range", "neither", "bare choice"),
    *("range of three", "null suffix", "null combo suffix", "null name", "no defaults"),
    *("no items", "null items", "list at the top", "no space after colon", "optimization"),
    "file name for stem",
]


class Loader(yaml.SafeLoader):
    """Reads as an editor does: keys are strings, and a tuple is a list."""

    def construct_mapping(self, node, deep=False):
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


Loader.add_constructor("tag:yaml.org,2002:python/tuple", Loader.construct_sequence)


def test_the_schema_is_a_schema():
    jsonschema.Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_accepts_file(path):
    VALIDATOR.validate(yaml.load(path.read_bytes(), Loader))


@pytest.mark.parametrize("corner", CORNERS)
def test_accepts_corner(corner):
    VALIDATOR.validate(yaml.load(CORNERS[corner][0], Loader))


@pytest.mark.parametrize("mistake", VISIBLE_MISTAKES)
def test_refuses(mistake):
    assert not VALIDATOR.is_valid(yaml.load(MISTAKES[mistake][0], Loader))
