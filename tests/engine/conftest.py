import pytest

from support.continuous import Rig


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
