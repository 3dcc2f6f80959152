import asyncio
import contextlib

import pytest

from sphinxnet import Node


@pytest.fixture
async def run_nodes(linux):
    """Starts nodes of `linux` in the test's own process, which is quicker than a process each."""
    async with contextlib.AsyncExitStack() as stack:

        async def run(*names, handler=None):
            nodes = [Node(linux.folder.path, name, handler) for name in names]
            return [await stack.enter_async_context(node) for node in nodes][-1]

        yield run


@pytest.fixture
def until():
    async def wait(condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.01)

    return wait


@pytest.fixture
def image(request):
    folder = request.config.getoption("--images")
    if not folder:
        pytest.skip("needs built images: see docs/routing.md, then make test IMAGES=DIR")

    def find(name, board="native64"):
        found = list(folder.absolute().glob(f"{name}/{board}/*.elf"))
        if not found:
            pytest.skip(f"needs an image in {folder / name / board}")
        return found[0]

    return find
