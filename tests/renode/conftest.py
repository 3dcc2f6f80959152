import contextlib
import shutil

import pytest
from renode.emulator import FLASH, emulated


def pytest_collection_modifyitems(items):
    for item in items:
        if "power_on" in item.fixturenames:
            item.add_marker(pytest.mark.timeout(1800))


@pytest.fixture(params=FLASH)
def kind(request):
    return request.param


@pytest.fixture
async def power_on(image, kind, tmp_path):
    """Gives an emulated board that has one of the images under --images."""
    async with contextlib.AsyncExitStack() as stack:

        async def start(name):
            elf = image(name, kind)
            if not shutil.which("renode"):
                pytest.skip("needs Renode: see docs/contributing/emulator.md")
            return await stack.enter_async_context(emulated(kind, elf, tmp_path))

        yield start
