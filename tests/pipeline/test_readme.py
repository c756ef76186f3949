"""The README's examples print what it shows."""

from manual import follow_page
from support import ROOT


def test_its_commands_succeed(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty" / "examples").symlink_to(ROOT / "examples")
    commands = [line.split()[1] for line in follow_page("README.md", tmp_path)]
    assert commands[:3] == ["run", "check", "build"]
