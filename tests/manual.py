"""Follows a page of the manual in an empty directory, with this build installed.

A code block after "as `PATH`:" is saved there. In a console block, each "$ " command is run and
must print the lines after it, where "..." stands for any text. After VARIES only the first of
those lines and the number of winners are compared.
"""

import os
import re
import subprocess

from support import BUILD_DIR, ROOT

VARIES = "<!-- The output varies. -->"
BLOCK = re.compile(r"(?P<before>.*)\n+```(?P<language>\w+)\n(?P<text>(?s:.*?))```")
COMMAND = re.compile(r"^\$ (?P<line>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.MULTILINE)


def installed_environment(prefix):
    install = ["cmake", "--install", BUILD_DIR, "--prefix", prefix]
    subprocess.run(install, check=True, capture_output=True)
    package = next(prefix.rglob("spvgen.pc")).parent
    return {
        "SPVGEN_DEVICE": "llvmpipe",
        **os.environ,
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(package),
        "LD_LIBRARY_PATH": f"{package.parent}{os.pathsep}{os.environ.get('LD_LIBRARY_PATH', '')}",
    }


def follow(line, shown, varies, directory, environment):
    result = subprocess.run(
        ["sh", "-c", line],
        cwd=directory,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    report = f"$ {line}\n{result.stdout}"
    assert result.returncode == (1 if "error:" in shown else 0), report
    if varies:
        assert result.stdout.count("winner\n") == shown.count("winner\n"), report
        assert result.stdout.splitlines()[0].split() == shown.splitlines()[0].split(), report
    else:
        pattern = ".*".join(map(re.escape, shown.split("...")))
        assert re.fullmatch(pattern, result.stdout, re.DOTALL), report


def follow_page(page, scratch):
    """Returns the commands that it ran."""
    environment = installed_environment(scratch / "prefix")
    directory = scratch / "empty"
    directory.mkdir(exist_ok=True)
    commands = []
    for block in BLOCK.finditer((ROOT / page).read_text(encoding="utf-8")):
        saved = re.search(r"as `([^`]+)`:$", block["before"])
        if block["language"] == "console":
            for command in COMMAND.finditer(block["text"]):
                varies = block["before"] == VARIES
                follow(command["line"], command["output"], varies, directory, environment)
                commands.append(command["line"])
        elif saved:
            path = directory / saved[1]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block["text"])
    return commands
