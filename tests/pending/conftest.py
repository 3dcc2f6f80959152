import pytest
from keys.conftest import device, device_image, link_device  # noqa: F401

from support.clock import Clock


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)
