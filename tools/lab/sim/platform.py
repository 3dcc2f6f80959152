"""`sphinxnet run --on sim`."""

import contextlib
import random
from collections.abc import AsyncIterator

from ...binding import CDirectory
from ...keygen import generate
from ...model.boards import BOARDS
from ..run.air import on_air, radio_members
from ..run.platform import Deployment, Platform, Run
from . import _simulated  # type: ignore[attr-defined]
from .loop import VirtualLoop
from .node import SimNode


class Simulator(Platform):
    name = "sim"
    basis = "simulated"
    loop_factory = VirtualLoop

    @contextlib.asynccontextmanager
    async def deploy(self, run: Run) -> AsyncIterator[Deployment]:
        board = BOARDS[run.plan.radio.board]
        source = random.Random(f"keys {run.seed}")
        keyring = generate(radio_members(run.plan), run.plan.params, source.randbytes)
        directory = CDirectory(_simulated.ffi, keyring.directory)
        _simulated.lib.sim_seed(source.getrandbits(64))

        nodes: dict[str, SimNode] = {}
        async with contextlib.AsyncExitStack() as stack:
            channel = stack.enter_context(on_air(run))
            for entry in keyring.directory.nodes:
                node = nodes[entry.name] = SimNode(directory, entry, board, channel)
                stack.push_async_callback(node.power_off)
                run.record(node)
                node.boot(keyring.keys[entry.name])
            yield Deployment(
                keyring.directory,
                nodes,
                lambda name: nodes[name].power_off(),
                board.forward_s,
                keyring.keys,
            )
