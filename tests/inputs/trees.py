"""Small source trees for the tests of this directory."""

import re

from support import read_tree, spvgen, write_tree

SHADER = "#version 450\nvoid main() {}\n"


def entry(defaults="{}", forall="null", items="[{NAME: t}]", stem="t"):
    """A variant file with its defaults on line 2, its axes on line 3 and its items on line 4."""
    return (
        f"{stem}:\n"
        f"  parameter_names_with_default_values: {defaults}\n"
        f"  generate_variant_forall: {forall}\n"
        f"  shader_variants: {items}\n"
    )


def run_list(directory, files, *arguments, status=0):
    """Writes the files under in/ and lists their shaders."""
    write_tree(directory / "in", files)
    return spvgen("list", "in", *arguments, cwd=directory, status=status)


def names(directory, files, *arguments):
    return run_list(directory, files, *arguments).stdout.splitlines()


def expand(directory, files, *arguments):
    """Returns {file name: text}."""
    write_tree(directory / "in", files)
    spvgen("expand", "in", "-o", "out", *arguments, cwd=directory)
    return {name: text.decode() for name, text in read_tree(directory / "out").items()}


def assert_error(result, place, *fragments):
    """Checks the place of an error, such as "t.yaml:3", and what spvgen itself says about it."""
    assert re.search(rf"{re.escape(place)}(:\d+)?: error: ", result.stderr), result.stderr
    said = "\n".join(re.findall(r"^.*\b(?:error|note): .*", result.stderr, re.MULTILINE))
    for fragment in fragments:
        assert fragment in said, result.stderr
