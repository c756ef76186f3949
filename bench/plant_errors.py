#!/usr/bin/env python3
"""Plants errors at random live lines of a copy of a tree, one at a time, and checks that each
report names the file and line.

A line is live when a variant that contains it fails with the error in place, which is found
without spvgen's line map. Status 1 means that some report missed.
"""

import argparse
import collections
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

NAME = "planted_error"
SUFFIXES = {".glsl", ".glslh", ".h", ".comp"}
COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
NOT_GLSL = re.compile(r'\$\{[^}]*\}|"[^"]*"')
TOKEN = re.compile(r"[\w.]+|[-+*/%<>=!&|^#]+|[^\s\\]")


@dataclass(frozen=True)
class Plant:
    path: Path
    number: int  # of the line, from 1
    kind: str
    text: str  # the line, with its error


def blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def spoil(line: str, code: str, templated: bool, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Each way to put an error into a line. `code` is the line with its comments blanked."""
    if templated and re.match(r"\s*\$(?!\{)", line):
        statement = re.match(r"\s*\$(if |elif |for .+? in |\w+ \+?= )", line)
        if statement:
            yield "statement name", f"{statement[0]}{NAME} and {line[statement.end():]}"
        if "#" not in line:
            yield "statement syntax", f"{line} ?"
        return
    if templated and "${" in line:
        yield "substitution", line.replace("${", f"${{{NAME} + ", 1)
    if re.match(r'\s*#\s*include\s*"', code):
        yield "include", line.replace('"', f'"{NAME}', 1)
        return
    code = NOT_GLSL.sub(blank, code)
    # A macro's name and parameters stay: spoiling those makes errors on other lines.
    directive = re.match(r"\s*#\s*(define\s+\w+(\([^)]*\)?)?\s?|if\b|elif\b|.*)", code)
    tokens = list(TOKEN.finditer(code, directive.end() if directive else 0))
    numbers = [token for token in tokens if token[0].isdigit()]
    if numbers and not (directive and "define" not in directive[1]):
        number = rng.choice(numbers)
        yield "undeclared name", line[: number.start()] + NAME + line[number.end():]
    spaced = [token for token in tokens if token.start() == 0 or line[token.start() - 1] == " "]
    if spaced:
        at = rng.choice(spaced).start()
        yield "stray token", f"{line[:at]}@ {line[at:]}"


class Tree:
    def __init__(self, root: Path, spvgen: list[str], flags: list[str]) -> None:
        self.root, self.spvgen, self.flags = root, spvgen, flags
        self.texts = {
            path: path.read_text("utf-8-sig")
            for path in sorted(root.rglob("*"))
            if path.suffix in SUFFIXES and path.is_file()
        }
        self.variants: dict[Path, list[str]] = collections.defaultdict(list)
        for shader in self.ask("list", "--json")["shaders"]:
            self.variants[Path(shader["path"])].append(shader["name"])
        self.includers: dict[str, set[Path]] = collections.defaultdict(set)
        for path, text in self.texts.items():
            for name in re.findall(r'#\s*include\s*"([^"]+)"', text):
                self.includers[Path(name).name].add(path)

    def ask(self, command: str, *arguments: str) -> Any:
        result = subprocess.run(
            [*self.spvgen, command, str(self.root), *arguments, *self.flags],
            stdout=subprocess.PIPE,
            check=False,
        )
        return json.loads(result.stdout)

    def users_of(self, path: Path) -> list[str]:
        """The variants of the file, and of every file that may include it."""
        reached = [path]
        for header in reached:
            reached += sorted(self.includers[header.name] - set(reached))
        return [name for user in reached for name in self.variants.get(user, [])]

    def errors(self, variant: str) -> list[Any]:
        diagnostics = self.ask("check", "--json", "--variant", variant)["diagnostics"]
        return [diagnostic for diagnostic in diagnostics if diagnostic["severity"] == "error"]

    def errors_with(self, plant: Plant, variant: str) -> list[Any]:
        lines = self.texts[plant.path].split("\n")
        lines[plant.number - 1] = plant.text
        plant.path.write_text("\n".join(lines), "utf-8")
        errors = self.errors(variant)
        plant.path.write_text(self.texts[plant.path], "utf-8")
        return errors

    def plants(self, rng: random.Random) -> list[Plant]:
        """One for each line that can take an error, shuffled."""
        plants = []
        for path, text in self.texts.items():
            lines = zip(text.split("\n"), COMMENT.sub(blank, text).split("\n"))
            for number, (line, code) in enumerate(lines, 1):
                ways = list(spoil(line, code, path.suffix != ".comp", rng))
                if ways:
                    plants.append(Plant(path, number, *rng.choice(ways)))
        rng.shuffle(plants)
        return plants


def judge(plant: Plant, errors: list[Any]) -> str:
    def names_it(item: Any) -> bool:
        return (item["path"], item["line"]) == (str(plant.path), plant.number)

    if names_it(errors[0]):
        return "by the first error"
    return "by its notes" if any(map(names_it, errors[0]["notes"])) else "missed"


def plant_errors(tree: Tree, count: int, rng: random.Random) -> bool:
    verdicts: collections.Counter[str] = collections.Counter()
    kinds: collections.Counter[str] = collections.Counter()
    dead = 0
    for plant in tree.plants(rng):
        if sum(verdicts.values()) == count:
            break
        users = tree.users_of(plant.path)
        variant = rng.choice(users) if users else ""
        errors = tree.errors_with(plant, variant) if users else []
        verdict = judge(plant, errors) if errors else "missed"
        # A variant may fail anyway, as for an extension that the compiler lacks.
        if not errors or (verdict == "missed" and tree.errors(variant)):
            dead += 1
            continue
        verdicts[verdict] += 1
        kinds[plant.kind] += 1
        if verdict == "missed":
            print(f"missed {plant.path.relative_to(tree.root)}:{plant.number} in {variant}")
            print(f"  planted  {plant.text.strip()}")
            print("  reported {path}:{line}: {message}".format(**errors[0]))
    planted = sum(verdicts.values())
    print(f"{planted - verdicts['missed']} of {planted} reports name the file and line")
    for title, counter in [("named", verdicts), ("kinds", kinds)]:
        print(f"  {title}: " + ", ".join(f"{n} {name}" for name, n in counter.most_common()))
    print(f"  {dead} more lines were not live in the variant drawn for them")
    return planted == count and not verdicts["missed"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--flag", action="append", default=[], help="for spvgen: --flag=-DK=V")
    parser.add_argument("--spvgen", nargs=argparse.REMAINDER, default=["spvgen"], help="goes last")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPVGEN_CACHE_DIR"] = str(Path(scratch) / "cache")
        copy = Path(shutil.copytree(options.tree, Path(scratch) / "tree"))
        tree = Tree(copy, options.spvgen, options.flag)
        return 0 if plant_errors(tree, options.count, random.Random(options.seed)) else 1


if __name__ == "__main__":
    sys.exit(main())
