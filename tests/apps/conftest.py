import asyncio
import contextlib
import ctypes
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from sphinxnet import Node
from support.office import Office

CLONE_NEWNET = 0x40000000
UPLINK = """\
tuntap add sphinx0 mode tap
address add fe80::1/64 dev sphinx0 nodad
address add fd00:2::ff:fe00:1/128 dev lo
link set sphinx0 up
route add fd00:1::/64 via fe80::2 dev sphinx0
"""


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
def namespace():
    """Moves this thread, and so the processes that it starts."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as outside:
        if not shutil.which("ip"):
            pytest.skip("needs iproute2")
        if libc.unshare(CLONE_NEWNET):
            pytest.skip(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0


@pytest.fixture
def uplink(image, namespace):
    """sphinx0, as docs/guides/routing.md sets it up for a continuous network."""
    subprocess.run(["ip", "-batch", "-"], input=UPLINK, text=True, check=True)


@pytest.fixture
async def office(tmp_path, image, namespace, monkeypatch):
    monkeypatch.setattr("support.networks.PATIENCE_S", 200)
    async with Office(tmp_path, image) as office:
        yield office
