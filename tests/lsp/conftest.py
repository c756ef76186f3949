import sys

import pytest
from support import ROOT, SPVGEN

sys.path.insert(0, str(ROOT / "bench"))

from editor_client import Editor  # noqa: E402


@pytest.fixture
def start():
    """Starts servers. Each must still be sound, and end well, after the test."""
    editors = []

    def start_editor(*flags, **options):
        editors.append(Editor([*SPVGEN, "lsp", "-j2", *flags], **options))
        return editors[-1]

    yield start_editor
    for editor in editors:
        assert editor.process.returncode is not None or editor.shut_down() == 0


@pytest.fixture
def editor(start):
    return start()
