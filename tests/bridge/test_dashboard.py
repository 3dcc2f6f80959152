"""examples/sensor/dashboard.py, behind the spool."""

import asyncio
import json
import re
import sys
from asyncio.subprocess import PIPE

import aiohttp
import cbor2
from bridge.delivery import arrivals

from sphinxnet.node.bridge.config import Config
from sphinxnet.node.bridge.http import HttpRecipient
from sphinxnet.node.bridge.url import Url
from support.office import EXAMPLE
from support.services import PATIENCE_S, running


async def test_it_plots_each_zone_counts_a_copy_once_and_keeps_text_as_text(delivery):
    def reading(zone, value, unit="Cel"):
        return cbor2.dumps([{-2: f"{zone}/", 0: "temperature", 1: unit, 2: value}])

    for round_ in (600, 660, 720):
        batch = [reading("a", 20), reading("a", round_ / 30), reading("b", 1e15, "<b>$x")]
        delivery.spool.add(arrivals(batch, round_), decode=False)
    delivery.add(b"<script>", json.dumps([{"n": "a", "vs": "<script>"}]).encode())
    async with running(sys.executable, EXAMPLE / "dashboard.py", 0, stdout=PIPE) as process:
        url = (await asyncio.wait_for(process.stdout.readline(), PATIENCE_S)).decode().strip()
        recipient = HttpRecipient(Url.parse(url), Config(), None)
        await recipient.offer(delivery.spool.first(1))
        async with delivery.running(recipient):
            await delivery.drain()
        async with aiohttp.request("GET", url) as response:
            page = await response.text()

    assert "<td><b>22</b><td>20 to 24<td>2<td>" in page
    assert [len(set(line.split())) for line in re.findall('<polyline.*?points="(.*?)"', page)] == [
        3,
        3,
    ]
    assert "plotted: 9. Not plotted: 1. Messages that are not SenML: 1." in page
    assert ("&lt;b&gt;$x" in page, "<script>" in page) == (True, False)
    assert delivery.refusals == {"status_400": 1}
