"""Measures `spvgen lsp` on any tree or project, as an editor would drive it.

    bench/editor.py SPVGEN DIRECTORY [--parts keys,header,memory,errors,names] [-- LSP_FLAG...]
"""

import argparse
import collections
import json
import random
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote, urlparse

from editor_client import Editor, Json

SOURCE_NAME = re.compile(r"\.(glsl\w*|h|comp|vert|frag)$")
TYPING_SECONDS = 0.12
PAUSE_SECONDS = 0.25  # by when the check of all variants has begun
NO_CODE = re.compile(r'//.*|/\*(?s:.*?)\*/|".*?"')
# Words after the | that no file declares: directives, swizzles, attributes and the templates' own.
NO_DECLARATION = re.compile(
    r"^\s*#\s*(\||(extension|version|pragma)\b)|\.\|[xyzwrgba]{1,4}$|\[\[\||"
    r"\|(gl_\w+|defined|elif|True|False|is_scalar_array|layout_declare_\w+|[BC]|range|length)$"
)


def milliseconds(times: list[float]) -> str:
    last = sorted(times)[int(0.95 * len(times))]
    return f"median {1000 * statistics.median(times):.1f} ms, 95th percentile {1000 * last:.1f} ms"


def read(path: Path) -> str:
    return path.read_text(errors="replace")


def resident_kilobytes(editor: Editor) -> str:
    """Of the server and each of its children, on Linux."""
    tasks = Path(f"/proc/{editor.process.pid}/task").glob("*/children")
    ids = [str(editor.process.pid), *(i for task in tasks for i in read(task).split())]
    return " + ".join(read(Path(f"/proc/{i}/status")).split("VmRSS:")[1].split()[0] for i in ids)


class Bench:
    def __init__(self, arguments: argparse.Namespace):
        self.arguments = arguments
        self.root: Path = arguments.directory.resolve()
        self.files = sorted(p for p in self.root.rglob("*") if SOURCE_NAME.search(p.name))
        self.shaders = [path for path in self.files if re.search(r"void main\(\) *\{", read(path))]
        self.chance = random.Random(0)

    def start(self) -> Editor:
        return Editor([self.arguments.spvgen, "lsp", *self.arguments.flags])

    def front_end_seconds(self, variants: list[str]) -> dict[str, float]:
        """From the trace of a build, in the order of compiling. The first is not warm."""
        with tempfile.TemporaryDirectory() as scratch:
            trace = Path(scratch) / "trace.json"
            names = [f"--only=^{re.escape(name)}$" for name in variants]
            command = [self.arguments.spvgen, "build", str(self.root), *self.arguments.flags]
            command += ["-o", f"{scratch}/out", "-O0", "-j1", "--no-cache", f"--trace={trace}"]
            subprocess.run(command + names, check=True, capture_output=True)
            events = json.loads(trace.read_text())["traceEvents"]
        spans = [event for event in events if event["name"] == "front end"]
        return {event["args"]["subject"]: event["dur"] / 1e6 for event in spans}

    def type_into(self, editor: Editor, path: Path, count: int, pause: float) -> list[float]:
        """Lengthens and shortens a name in main(), so that each text is new, and compiles."""
        text = read(path)
        line = text.count("\n", 0, text.rindex("void main()")) + 1
        editor.replace(path, (line, 0), (line, 0), "int typed_00000;\n")
        editor.chosen_checked(path)
        times = []
        for _ in range(count):
            time.sleep(pause)
            started = time.perf_counter()
            editor.replace(path, (line, 10), (line, 15), f"{editor.versions[path.as_uri()]:05}")
            times.append(editor.chosen_checked(path)["arrived"] - started)
            editor.log.clear()
        return times

    def keys(self) -> None:
        typed: dict[str, list[float]] = {}
        opening = []
        interrupting = []
        editor = self.start()
        count = min(self.arguments.samples, len(self.shaders))
        for path in self.chance.sample(self.shaders, count):
            started = time.perf_counter()
            editor.open(path)
            opening.append(editor.chosen_checked(path)["arrived"] - started)
            if chosen := editor.ask("spvgen/variants", path)["chosen"]:
                typed[chosen] = self.type_into(editor, path, 12, TYPING_SECONDS)
                editor.change(path, [{"text": read(path)}])
                interrupting += self.type_into(editor, path, 3, PAUSE_SECONDS)
            # One stays open, and so does the project.
            if len(opening) > 1:
                editor.close(path)
        editor.shut_down()
        print(f"first diagnostics, from a cold start: {1000 * opening[0]:.0f} ms")
        print(f"first diagnostics of a further file: {milliseconds(opening[1:] or opening)}")
        every = [seconds for times in typed.values() for seconds in times]
        print(f"keystroke to diagnostics, {len(every)} times: {milliseconds(every)}")
        print(f"the same, into the check of all variants: {milliseconds(interrupting)}")
        runs = [self.front_end_seconds(list(typed)) for _ in range(3)]
        warm = {name: min(run[name] for run in runs) for name in list(runs[0])[1:]}
        shares = [t / (1.5 * warm[name] + 0.005) for name in warm for t in typed[name]]
        print(f"their warm front ends: {milliseconds(list(warm.values()))}")
        print(f"keystroke / (1.5 x front end + 5 ms): median {statistics.median(shares):.2f}")

    def header(self) -> None:
        included = collections.Counter(
            Path(name).name for p in self.files for name in re.findall(r'#include "(.*)"', read(p))
        )
        path = next(p for p in self.files if p.name == included.most_common(1)[0][0])
        call = re.search(r"\b\w+\(", read(path))
        assert call
        at = (read(path).count("\n", 0, call.start()), 1)
        editor = self.start()
        started = time.perf_counter()
        editor.open(path)
        first = editor.chosen_checked(path)["arrived"] - started
        count = len(editor.ask("spvgen/variants", path)["variants"])
        times: dict[str, list[float]] = {"hover": [], "completion": []}
        while not any(message.get("params") == {"variants": "all"} for message in editor.log):
            editor.log.clear()
            for method, its_times in times.items():
                time.sleep(TYPING_SECONDS)
                asked = time.perf_counter()
                editor.ask(method, path, at)
                its_times.append(editor.log[-1]["arrived"] - asked)
        print(f"{path.name}: first diagnostics in {1000 * first:.0f} ms")
        print(f"{path.name}: all {count} variants in {time.perf_counter() - started:.1f} s")
        print(f"memory then: {resident_kilobytes(editor)} kB")
        for method, its_times in times.items():
            print(f"{method} meanwhile: {milliseconds(its_times)}")
        editor.shut_down()

    def memory(self) -> None:
        editor = self.start()
        path = min(self.shaders, key=lambda p: len(read(p)) * (1 + read(p).count("#include")))
        editor.open(path)
        done = 0
        for total in (100, self.arguments.edits):
            self.type_into(editor, path, total - done, 0)
            editor.change(path, [{"text": read(path)}])
            editor.all_checked(path)
            done = total
            print(f"memory after {total} edits of {path.name}: {resident_kilobytes(editor)} kB")
        editor.shut_down()

    def errors(self) -> None:
        editor = self.start()
        files = self.files + sorted(self.root.rglob("*.yaml"))
        for path in files:
            editor.open(path)
        editor.change(files[-1], [])
        editor.all_checked(files[-1])
        found = [(uri, d) for uri, some in editor.diagnostics.items() for d in some]
        for uri, diagnostic in found:
            if diagnostic["severity"] == 1:
                print(uri, diagnostic["range"]["start"], diagnostic["message"])
        counts = collections.Counter(diagnostic["severity"] for _, diagnostic in found)
        print(f"{len(files)} files: {counts[1]} errors, {counts[2]} warnings, {counts[3]} unused")
        editor.shut_down()

    def names(self) -> None:
        """Prints each use beside its definitions, for a reader to judge."""
        uses = []
        for path in self.files:
            code = NO_CODE.sub(lambda m: re.sub(".", " ", m[0]), read(path))
            for number, line in enumerate(code.split("\n")):
                uses += [(path, number, m) for m in re.finditer(r"\b[A-Za-z_]\w*", line)]
        self.chance.shuffle(uses)
        editor = self.start()
        counts: collections.Counter[str] = collections.Counter()
        anchor = self.root / "nothing.glsl"  # keeps the project open, and has no variants to check
        editor.open(anchor, "")
        built_in = {item["label"] for item in editor.ask("completion", anchor, (0, 0))}
        for path, number, word in uses:
            before = word.string[: word.start()]
            if word[0] in built_in or NO_DECLARATION.search(f"{before}|{word[0]}"):
                continue
            editor.open(path)
            found = editor.ask("definition", path, (number, word.start()))
            editor.close(path)
            counts["found" if found else "not found"] += 1
            print(f"{path.name}:{number + 1}: {word[0]} in {word.string.strip()[:80]}")
            for location in found:
                print(f"    {self.describe(location)}")
            if counts.total() == 200:
                break
        print(dict(counts))
        editor.shut_down()

    @staticmethod
    def describe(location: Json) -> str:
        path = Path(unquote(urlparse(location["uri"]).path))
        line = location["range"]["start"]["line"]
        return f"{path.name}:{line + 1}: {read(path).splitlines()[line].strip()[:80]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spvgen")
    parser.add_argument("directory", type=Path)
    parser.add_argument("flags", nargs="*")
    parser.add_argument("--parts", default="keys,header,memory,errors")
    parser.add_argument("--samples", type=int, default=10, help="shaders to type into")
    parser.add_argument("--edits", type=int, default=10000)
    arguments = parser.parse_args()
    bench = Bench(arguments)
    for part in arguments.parts.split(","):
        getattr(bench, part)()


if __name__ == "__main__":
    main()
