import pytest
from x25519.backends import Emulated, Host

from sphinxnet.bench.cores import CORES

HOST_FLAGS = {"host": [], "host-32-bit-limbs": ["-U__SIZEOF_INT128__"]}
CORES_BY_NAME = {core.name: core for core in CORES}


@pytest.fixture(scope="session")
def backends(tmp_path_factory):
    """Builds each implementation when it is first asked for."""
    built = {}

    def get(name):
        if name not in built:
            if name in HOST_FLAGS:
                built[name] = Host.build(tmp_path_factory.mktemp("x25519") / name, HOST_FLAGS[name])
            else:
                built[name] = Emulated(CORES_BY_NAME[name])
        return built[name]

    return get


@pytest.fixture(params=[*HOST_FLAGS, *CORES_BY_NAME])
def backend(request, backends):
    return backends(request.param)


@pytest.fixture(params=HOST_FLAGS)
def host(request, backends):
    return backends(request.param)


@pytest.fixture(params=CORES_BY_NAME)
def core(request):
    return CORES_BY_NAME[request.param]
