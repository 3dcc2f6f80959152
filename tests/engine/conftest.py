import importlib
import importlib.util

import pytest

from support.rig import Rig

_MODULE = "sphinxnet.lab.sim._simulated"


@pytest.fixture(scope="session")
def binding(request):
    path = request.config.getoption("--engine")
    if not path:
        return importlib.import_module(_MODULE)
    return importlib.util.module_from_spec(importlib.util.spec_from_file_location(_MODULE, path))


@pytest.fixture
def make(binding):
    """Makes rigs, whose nodes the test boots."""
    rigs = []

    def make(*arguments, **options):
        rigs.append(Rig(binding, *arguments, **options))
        return rigs[-1]

    yield make
    for rig in rigs:
        for name in list(rig.nodes):
            rig.power_off(name)
