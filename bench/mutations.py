"""Makes random one-line changes to a project's shaders, and counts those that its cases catch.

It works on a copy. A change that does not compile is drawn again. One that survives shows a gap in
the cases, or changes nothing that matters, and only reading it tells which.
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

CHANGES = {
    " < ": " <= ", " <= ": " < ", " >= ": " > ", " > ": " >= ", " == ": " != ", " != ": " == ",
    " + ": " - ", " - ": " + ", " * ": " + ", " / ": " * ", " % ": " / ", " += ": " = ",
    " && ": " || ", " || ": " && ", " << ": " >> ", " >> ": " << ", " = 0;": " = 1;",
    "min(": "max(", "max(": "min(", "barrier();": ";",
}


def mutations(tree: Path) -> Iterator[tuple[Path, int, str]]:
    """Each is a file, the index of an indented line of code, and its new text."""
    for path in sorted(tree.rglob("*")):
        if path.suffix not in (".glsl", ".glslh", ".comp"):
            continue
        for index, line in enumerate(path.read_text().splitlines()):
            code = line.partition("//")[0] if re.match(r"\s+[^\s$#*]", line) else ""
            for match in re.finditer("|".join(map(re.escape, CHANGES)), code):
                yield path, index, line[:match.start()] + CHANGES[match[0]] + line[match.end():]


def first_failure(spvgen: str, tree: Path, *flags: str | Path) -> str | None:
    """It is empty if all tests pass, and None if none could run."""
    with subprocess.Popen([spvgen, "test", tree, "--device", "simulator", "--quiet", *flags],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        for line in process.stdout or []:
            if line.startswith("FAILED"):
                process.kill()
                return line.strip()
    return "" if process.returncode == 0 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--spvgen", default="spvgen")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tree = shutil.copytree(options.tree, Path(scratch, "tree"))
        if first_failure(options.spvgen, tree) != "":
            sys.exit("the cases do not pass unchanged")
        candidates = list(mutations(tree))
        random.Random(options.seed).shuffle(candidates)
        caught: list[bool] = []
        while candidates and len(caught) < options.count:
            path, index, changed = candidates.pop()
            text = path.read_text()
            lines = text.splitlines()
            path.write_text("\n".join([*lines[:index], changed, *lines[index + 1:], ""]))
            failure = first_failure(options.spvgen, tree, "--source", path)
            path.write_text(text)
            if failure is not None:
                caught.append(bool(failure))
                finding = re.search(r": ([a-z-]+) at ", failure)
                verdict = finding[1] if finding else "wrong result" if failure else "SURVIVED"
                print(f"{verdict:17} {path.name}:{index + 1}: {changed.strip()}", flush=True)
        print(f"the cases catch {sum(caught)} of {len(caught)}")


if __name__ == "__main__":
    main()
