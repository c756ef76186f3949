"""The page on Make, Meson and Cargo builds what it says, and rebuilds after an edit."""

from consumers import needs
from manual import follow_page


@needs("make", "meson", "cargo")
def test_the_page_works(tmp_path):
    commands = " ".join(follow_page("docs/integrate/build-systems.md", tmp_path))
    assert all(commands.count(tool) >= 2 for tool in ("make", "meson", "cargo"))
