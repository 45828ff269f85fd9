import shutil

import pytest
from dockerfile import Builder
from network import Network, require_root


@pytest.fixture
def network(lab):
    return Network(lab)


@pytest.fixture(scope="session")
def builder(tmp_path_factory):
    require_root()
    folder = tmp_path_factory.mktemp("image")
    yield Builder(folder)
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def image(builder):
    return builder.build()
