import pytest
from x25519.backends import Emulated, Host

from sphinxnet.bench.cores import CORES

CORES_BY_NAME = {core.name: core for core in CORES}


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    return Host.build(tmp_path_factory.mktemp("x25519") / "host")


@pytest.fixture(scope="session", params=["host", *CORES_BY_NAME])
def backend(request):
    if request.param == "host":
        return request.getfixturevalue("host")
    return Emulated(CORES_BY_NAME[request.param])


@pytest.fixture(params=CORES_BY_NAME)
def core(request):
    return CORES_BY_NAME[request.param]
