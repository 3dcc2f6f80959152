import pytest

from support.continuous import Rig
from support.periods import Cascade


@pytest.fixture
def make(binding):
    """Makes rigs, whose nodes the test boots."""
    rigs = []

    def make(*arguments, kind=Rig, **options):
        rigs.append(kind(binding, *arguments, **options))
        return rigs[-1]

    yield make
    for rig in rigs:
        for name in list(rig.nodes):
            rig.power_off(name)


@pytest.fixture
def cascade(make):
    """The same with a cascade."""
    return lambda *arguments, **options: make(*arguments, kind=Cascade, **options)
