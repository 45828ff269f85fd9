import pytest
from browser import Browser
from harness import Lab


@pytest.fixture(scope="session")
def browser():
    with Lab() as lab:
        yield Browser(lab)
