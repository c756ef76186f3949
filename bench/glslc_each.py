"""The default peer: expands a tree with spvgen, then runs one glslc process for each variant."""

import argparse
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any


def macro_flags(parameters: dict[str, Any]) -> list[str]:
    return [
        f"-D{name}={1 if value is True else value}"
        for name, value in parameters.items()
        if value is not False and value is not None
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spvgen", required=True)
    parser.add_argument("--glslc", required=True)
    parser.add_argument("-O", dest="level", nargs="?", const="", default="0")
    parser.add_argument("tree", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()

    os.environ["SPVGEN_CACHE_DIR"] = str(options.out / ".cache")
    subprocess.run([options.spvgen, "expand", options.tree, "-o", options.out], check=True)
    listing = subprocess.check_output([options.spvgen, "list", options.tree, "--json"])

    def compile_one(shader: dict[str, Any]) -> None:
        parameters = shader["parameters"]
        target = f"--target-env=vulkan{parameters.get('VK_VERSION', '1.1')}"
        if shader["path"].endswith(".comp"):
            source = [shader["path"], *macro_flags(parameters)]
        else:
            source = [options.out / f"{shader['name']}.glsl", "-I", options.out]
        output = options.out / f"{shader['name']}.spv"
        command = [options.glslc, "-fshader-stage=compute", target, f"-O{options.level}"]
        subprocess.run([*command, *source, "-o", output], check=True)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(compile_one, json.loads(listing)["shaders"]))


if __name__ == "__main__":
    main()
