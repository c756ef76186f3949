import pytest
from consumers import install


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("package") / "spvgen (préfixe)")
