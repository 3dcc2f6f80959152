"""`on_round` and `zone` of the Python API, on a network of rounds in this process."""

import asyncio
import contextlib

from sphinxnet import Discarded, Node
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model.plan import Plan
from sphinxnet.ports import free_base_port
from support.wire import until

ROUND_S = 2
PLAN = {
    "nodes": {"mixes": 2, "servers": 1, "gateways": 1},
    "zones": [{"name": "attic", "sensors": 2}],
    "network": {"round_s": ROUND_S},
}


async def test_what_a_tick_sends_is_stamped_with_it_and_a_first_message_is_held(tmp_path, caplog):
    plan = Plan.parse(PLAN)
    base_port = free_base_port(len(plan.members))
    members = [m.on_loopback(base_port) if m.endpoint.port else m for m in plan.members]
    AuthorityFolder(path := tmp_path / "net").create(generate(members, plan.params))
    stamps, ticks, acknowledged = {}, [], []

    async def report(start):
        ticks.append(start)
        with contextlib.suppress(Discarded):
            text = f"{sensor.zone} {start}"
            await asyncio.gather(asyncio.wait_for(sensor.send("server-1", text.encode()), 100))
            acknowledged.append(text)

    def fail(start):
        raise ValueError("no reading")

    def receive(_, data):
        stamps[data.decode()] = server._linux.node.message_round
        return False

    async with contextlib.AsyncExitStack() as stack:
        for name in "gateway-1", "mix-1", "mix-2", "server-1":
            server = await stack.enter_async_context(Node(path, name))
        server._linux.node.receive(receive)
        sensor = await stack.enter_async_context(Node(path, "attic-1", on_round=report))
        other = await stack.enter_async_context(Node(path, "attic-2", on_round=fail))

        await asyncio.wait_for(other.send("server-1", b"first"), 100)
        await until(lambda: len(acknowledged) >= 2)
        assert other.stats()["handler_failed"] and not other.stats()["discarded"]
        assert not server.zone

    assert ticks == list(range(ticks[0], ticks[-1] + 1, ROUND_S))
    assert [f"attic {stamps[text]}" for text in acknowledged] == acknowledged
    assert "on_round failed" in caplog.text
