"""The JSON Schemas accept good variant and project files, and refuse what spvgen refuses."""

import json

import jsonschema
import pytest
import test_project_keys
import test_rules
import yaml
from support import FIXTURES, ROOT
from test_variant_files import CORNERS, MISTAKES

SCHEMA = json.loads((ROOT / "schema" / "variants.schema.json").read_text("utf-8"))
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
PROJECT_SCHEMA = json.loads((ROOT / "schema" / "project.schema.json").read_text("utf-8"))
PROJECT_VALIDATOR = jsonschema.Draft7Validator(PROJECT_SCHEMA)
FILES = [
    path
    for directory in (FIXTURES / "conformance", FIXTURES / "line_endings", ROOT / "templates")
    for path in sorted(directory.rglob("*.yaml"))
    if path.name != "spvgen.yaml"
]

# The mistakes that show in a file's shape alone.
VISIBLE_MISTAKES = [
    *("entry key", "item key", "combo key", "value and range", "neither", "bare choice"),
    *("range of three", "null suffix", "null combo suffix", "null name", "no defaults"),
    *("no items", "null items", "list at the top", "no space after colon", "optimization"),
    "file name for stem",
]
VISIBLE_PROJECT_MISTAKES = [
    *("file key", "rule key", "no shaders", "tree with macros", "stage", "optimization"),
    *("optional", "bare condition", "loop over text", "list as macro", "loop name"),
]


class Loader(yaml.SafeLoader):
    """Reads as an editor does: keys are strings, and a tuple is a list."""

    def construct_mapping(self, node, deep=False):
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


Loader.add_constructor("tag:yaml.org,2002:python/tuple", Loader.construct_sequence)


def test_the_schema_is_a_schema():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    jsonschema.Draft7Validator.check_schema(PROJECT_SCHEMA)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_accepts_file(path):
    VALIDATOR.validate(yaml.load(path.read_bytes(), Loader))


@pytest.mark.parametrize("corner", CORNERS)
def test_accepts_corner(corner):
    VALIDATOR.validate(yaml.load(CORNERS[corner][0], Loader))


@pytest.mark.parametrize("mistake", VISIBLE_MISTAKES)
def test_refuses(mistake):
    assert not VALIDATOR.is_valid(yaml.load(MISTAKES[mistake][0], Loader))


def load_project(text):
    return yaml.load(test_rules.project(text)["spvgen.yaml"], Loader)


@pytest.mark.parametrize("case", test_rules.NAMES)
def test_accepts_project(case):
    PROJECT_VALIDATOR.validate(load_project(test_rules.NAMES[case][0]))


def test_accepts_every_key_of_a_project():
    text = (FIXTURES / "fuzz" / "project" / "every-key").read_bytes()
    PROJECT_VALIDATOR.validate(yaml.load(text, Loader))


@pytest.mark.parametrize("mistake", VISIBLE_PROJECT_MISTAKES)
def test_refuses_project(mistake):
    assert not PROJECT_VALIDATOR.is_valid(load_project(test_rules.MISTAKES[mistake][0]))


@pytest.mark.parametrize("text", [text for text, _, shows in test_project_keys.MISTAKES if shows])
def test_refuses_project_key(text):
    assert not PROJECT_VALIDATOR.is_valid(load_project(text))
