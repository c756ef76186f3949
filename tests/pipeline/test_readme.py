"""The README's first example prints what it shows."""

from manual import follow_page
from support import ROOT


def test_its_commands_succeed(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty" / "examples").symlink_to(ROOT / "examples")
    assert follow_page("README.md", tmp_path)[0].startswith("spvgen build")
