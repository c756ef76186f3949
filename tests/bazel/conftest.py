import shutil
import subprocess

import pytest
from support import BUILD_DIR
from workspace import Workspace


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("prefix")
    subprocess.check_output(["cmake", "--install", BUILD_DIR, "--prefix", directory])
    return directory


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, prefix):
    assert shutil.which("bazel"), "run these through ./dev full bazel, which installs Bazel"
    workspace = Workspace(tmp_path_factory.mktemp("bazel"), prefix)
    yield workspace
    workspace.close()
