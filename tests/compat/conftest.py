import sys
from pathlib import Path

import pytest

# The harness is shared with the end-to-end tests.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Lab


@pytest.fixture
def lab():
    with Lab() as lab:
        yield lab
