import sys
from pathlib import Path

import pytest

# The containers are shared with the tests of the image, and the manual's reader with its own.
sys.path[1:1] = [str(Path(__file__).resolve().parents[1] / name) for name in ("image", "docs")]

from cluster import Cluster, Namespace
from dockerfile import read_image_settings
from harness import Lab
from kubelet import Kubelet
from network import Network


@pytest.fixture(scope="session")
def cluster():
    with Lab() as lab:
        yield Cluster(lab)


@pytest.fixture
def namespace(cluster):
    return Namespace(cluster)


@pytest.fixture
def network(lab):
    return Network(lab)


@pytest.fixture
def kubelet(network, namespace, lab):
    network.add_name("my-server")
    return Kubelet(namespace, network, read_image_settings(), lab.folder)
