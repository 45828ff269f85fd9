import pytest
from harness import Lab


@pytest.fixture
def lab():
    with Lab() as lab:
        yield lab
