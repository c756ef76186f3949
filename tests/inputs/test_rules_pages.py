"""The project files in the manual fit the schema, compile, and give the names shown below them."""

import json
import re

import jsonschema
import pytest
import yaml
from support import GLSLC, ROOT, spvgen
from trees import SHADER, names

NAMES = ("shaders/rules.md", "start/switching.md")
PAGES = "".join((ROOT / "docs" / name).read_text("utf-8") for name in NAMES)
EXAMPLES = re.findall(r"^```yaml\n(.*?)^```$.*?^```text\n(.*?)^```$", PAGES, re.M | re.S)
SCHEMA = json.loads((ROOT / "schema" / "project.schema.json").read_text("utf-8"))


def test_no_example_lacks_its_names():
    assert len(EXAMPLES) == PAGES.count("```yaml") > 0


@pytest.mark.parametrize("index", range(len(EXAMPLES)))
def test_example(tmp_path, index):
    text, expected = EXAMPLES[index]
    jsonschema.validate(yaml.safe_load(text.replace("<<:", '"<<":')), SCHEMA)
    paths = ["matmul.comp", "post/blur.frag", "post/tone.frag", "sky.vert", "sky.frag"]
    files = {**dict.fromkeys(paths, SHADER), "reduce.comp": "T t;\nvoid main() {}\n"}
    assert names(tmp_path, {**files, "spvgen.yaml": text}, "--glslc", GLSLC) == expected.split()
    spvgen("build", "in", "-o", "out", "--glslc", GLSLC, cwd=tmp_path)
