"""Linux nodes whose clients are offered more than the mixes hold, in real time."""

import asyncio
import contextlib
from dataclasses import replace

import pytest

import sphinxnet
from sphinxnet.node import linux as host

NODES = {"clients": 8, "mixes": 3, "servers": 1}
POOL, CAPACITY = 64, 48
"""Three quarters of three pools, over a round trip's six delays of half a second."""


def total(clients, counter):
    return sum(client.stats()[counter] for client in clients)


async def answers_a_second(clients, per_second, seconds):
    """In the last two thirds. The calls that still wait for their turn then are given up."""
    loop, calls, counts = asyncio.get_running_loop(), [], []
    start = loop.time()
    for end in (seconds / 3, seconds):
        while (passed := loop.time() - start) < end:
            while len(calls) < passed * per_second:
                client = clients[len(calls) % len(clients)]
                calls.append(asyncio.create_task(client.send("server-1", b"x")))
            await asyncio.sleep(0.05)
        counts.append((passed, total(clients, "acknowledged")))
    for task in calls:
        task.cancel()
    await asyncio.gather(*calls, return_exceptions=True)
    (begin, before), (end, after) = counts
    return (after - before) / (end - begin)


@pytest.mark.slow
async def test_the_throughput_holds_at_three_and_ten_times_the_capacity(linux, monkeypatch):
    linux.plan(NODES, delay_ms=500, timeout_ms=17_580)
    async with contextlib.AsyncExitStack() as stack:
        clients, tables = [], host.TABLES
        for entry in linux.directory.nodes:
            small = entry.name.startswith("mix")
            monkeypatch.setattr(host, "TABLES", replace(tables, pool=POOL) if small else tables)
            node = await stack.enter_async_context(sphinxnet.Node(linux.folder.path, entry.name))
            clients += [node] * entry.name.startswith("client")
        rates = [await answers_a_second(clients, times * CAPACITY, 30) for times in (1, 3, 10)]
        assert total(clients, "discarded") == 0
    print("answers a second at 1, 3 and 10 times the capacity:", rates)
    assert min(rates) > 0.85 * rates[0] > 0.6 * CAPACITY
