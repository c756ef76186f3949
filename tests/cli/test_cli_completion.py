"""The completion scripts, by pressing Tab in a real bash and a real zsh."""

import re
import shlex
import shutil

import pytest
from cli_support import TREE, Terminal
from shaders import shader
from support import SPVGEN, spvgen, write_tree

# Ctrl-T prints the line as the shell has completed it, and clears it.
SET_UP = {
    "bash": r"""source ./script
show() { printf '\n<%s|%s>\n' line "$READLINE_LINE"; READLINE_LINE=; }
bind -x '"\C-t": show'
""",
    "zsh": r"""fpath=($PWD/functions $fpath)
autoload -U compinit && compinit -u -D
show() { printf '\n<%s|%s>\n' line "$BUFFER"; BUFFER=; }
zle -N show
bindkey -e '^T' show
""",
}
SHELLS = {"bash": ["bash", "--norc", "--noprofile", "-i"], "zsh": ["zsh", "-f", "-i"]}


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, tmp_path_factory):
    name = request.param
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    home = tmp_path_factory.mktemp(name)
    script = spvgen("completion", name).stdout
    write_tree(home / "my shaders", TREE)
    write_tree(home, {"script": script, "functions/_spvgen": script, "set_up": SET_UP[name]})
    write_tree(home, {"used.txt": "", "myth.txt": "", "odd/x$(a) `b`;c.comp": shader(1)})
    write_tree(home, {"bin/spvgen": f'#!/bin/sh\nexec {shlex.join(SPVGEN)} "$@"\n'})
    (home / "bin" / "spvgen").chmod(0o755)
    with Terminal(SHELLS[name], 200, {"HOME": str(home)}, cwd=home) as terminal:
        terminal.type('PATH=$PWD/bin:$PATH; source ./set_up; PS1="rea""dy> "\n')
        terminal.read(until="ready> ")
        yield terminal


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("insp", "inspect"),
        ("--vers", "--version"),
        ("--tm", "--tmp-dir-path"),
        ("help warn", "help warnings"),
        ("cache st", "cache stats"),
        ("build myt", "build myth.txt"),  # shader files and project files are operands too
        ("build -o my", r"build -o my\ shaders"),  # not myth.txt
        ("build . --keep us", "build . --keep used.txt"),
        ("build . --compr", "build . --compress"),
        ("list . --compr", "list . --compr"),  # not a flag of list
        ("build . --embed w", "build . --embed words"),
        ("build . --embed=f", "build . --embed=fast"),
        ("build . --emit c,ex", "build . --emit c,executorch"),
        ("inspect odd --variant x", r"inspect odd --variant x\$\(a\)\ \`b\`\;c"),
        ("check . -Wno-unused-p", "check . -Wno-unused-parameter"),
        ("check . -Werror=bind", "check . -Werror=binding-clash"),
        (
            r"inspect my\ shaders --variant add_two_f",
            r"inspect my\ shaders --variant add_two_float",
        ),
    ],
)
def test_tab_completes(shell, typed, completed):
    shell.type(f"spvgen {typed}\t\x14")
    line = re.search(r"<line\|(.*)>", shell.read(until=r"<line\|.*>\r?\n"))[1]
    assert line.rstrip(" /=,") == f"spvgen {completed}"
