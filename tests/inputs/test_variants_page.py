"""The examples of docs/shaders/variants.md give the names that the page shows."""

import re

import pytest
from support import ROOT, write_tree
from trees import SHADER, names

PAGE = (ROOT / "docs/shaders/variants.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)


def tree_of(example):
    return {f"{example.split(':')[0]}.glsl": SHADER, "example.yaml": example}


@pytest.mark.parametrize("index", range(3))
def test_variant_file(tmp_path, index):
    assert names(tmp_path, tree_of(blocks("yaml")[index])) == blocks("text")[index].split()


def test_keep_list(tmp_path):
    write_tree(tmp_path, {"keep.txt": blocks("sh")[0]})
    kept = names(tmp_path, tree_of(blocks("yaml")[0]), "--keep", "keep.txt")
    assert kept == ["scale_half_w_1", "scale_half_w_2", "offset"]
