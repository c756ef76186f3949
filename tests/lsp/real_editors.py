"""The server in real editors, set up as the manual says. `./dev full editors` runs this.

The browser's screenshot is left beside the .vsix, and is the manual's.
"""

import fcntl
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
from pathlib import Path

import pytest
from lsp_samples import SCALE, TREE
from support import BUILD_DIR, ROOT, write_tree

EXTENSION = ROOT / "editors/vscode"


def from_manual(language):
    page = (ROOT / "docs/shaders/editor.md").read_text()
    return re.search(f"```{language}\n(.*?)```", page, re.S)[1]


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD_DIR / 'bin'}:{os.environ['PATH']}")
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
    monkeypatch.chdir(write_tree(tmp_path / "shaders", TREE))
    return tmp_path / "shaders"


def test_neovim(tree, tmp_path):
    write_tree(tmp_path, {"init.lua": from_manual("lua")})
    script = Path(__file__).with_name("neovim.lua")
    subprocess.run(["nvim", "--headless", "-u", tmp_path / "init.lua", "-l", script], check=True)


def test_helix(tree, tmp_path):
    write_tree(tmp_path, {"config/helix/languages.toml": from_manual("toml")})
    write_tree(tmp_path, {"config/helix/config.toml": '[editor]\nend-of-line-diagnostics = "hint"'})
    write_tree(tree, {"scale.glsl": SCALE.replace("65504.0", "HALF_MAX")})
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 200, 0, 0))
    command = ["timeout", "--foreground", "120", "hx", "scale.glsl"]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, start_new_session=True):
        os.close(terminal)
        shown = b""
        while b"undeclared" not in shown:
            shown += os.read(screen, 65536)  # fails if Helix has ended
        os.write(screen, b":quit!\r")


def test_vs_code(tree, tmp_path):
    results = Path(os.environ["SPVGEN_VSIX_DIR"])
    settings = {
        "spvgen.path": str(BUILD_DIR / "bin/spvgen"),
        "telemetry.telemetryLevel": "off",
        "workbench.activityBar.location": "hidden",
        "editor.minimap.enabled": False,
        "editor.stickyScroll.enabled": False,
        "breadcrumbs.enabled": False,
        "files.autoSave": "off",
        "workbench.startupEditor": "none",
        "workbench.secondarySideBar.defaultVisibility": "hidden",
        "extensions.autoCheckUpdates": False,
        "chat.disableAIFeatures": True,
    }
    for owner in ("User", "Machine"):
        write_tree(tmp_path, {f"data/code-server/{owner}/settings.json": json.dumps(settings)})
    vsix = max(results.glob("*.vsix"), key=os.path.getmtime)
    program = ["code-server", "--extensions-dir", tmp_path / "extensions"]
    subprocess.run([*program, "--install-extension", vsix], check=True)
    script = EXTENSION / "out/browser.js"
    esbuild = EXTENSION / "node_modules/.bin/esbuild"
    source = EXTENSION / "test/browser.ts"
    subprocess.run([esbuild, source, "--format=cjs", f"--outfile={script}"], check=True)
    flags = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check"
    command = [*program, *flags.split(), "--disable-workspace-trust"]
    offline = {**os.environ, "EXTENSIONS_GALLERY": "{}"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=offline) as server:
        try:
            lines = (re.search(r"listening on (http://\S+)", line) for line in server.stdout)
            address = next(filter(None, lines))[1]
            url = f"{address}?folder={tree}"
            chromium = shutil.which("chromium")
            subprocess.run(["node", script, chromium, url, results / "editor.png"], check=True)
        finally:
            server.terminate()
