import os

import pytest
from harness import Lab
from network import Network


@pytest.fixture
def lab():
    if os.geteuid() != 0:
        pytest.skip("needs root, to make namespaces and cgroups")
    with Lab() as lab:
        yield lab


@pytest.fixture
def network(lab):
    return Network(lab)
