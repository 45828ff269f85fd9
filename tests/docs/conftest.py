import os
import sys
from pathlib import Path

import pytest

# The namespaces are those of the tests across hosts.
sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "hosts"))

from desk import Desk
from network import Host


@pytest.fixture
def desk(lab):
    """The test and all that it starts are in a network namespace that has only loopback."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to make namespaces")
    lab.enter_context(Host(lab, 1).visit())
    return Desk(lab)
