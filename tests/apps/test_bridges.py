"""A sleeping sensor on RIOT native, with libcoap's server, Mosquitto and a notice."""

import errno
import itertools
import os
import signal
import sys
import time

import pytest

from support.services import coap_server, free_port, mosquitto, run, subscriber

SETTINGS = "".join(f"{n:03} " for n in range(150))


@pytest.mark.slow
@pytest.mark.timeout(900)
async def test_a_sensor_fetches_600_bytes_publishes_and_follows_a_notice(office, monkeypatch):
    monkeypatch.setattr("support.networks.PATIENCE_S", 300)
    service = f"coap://127.0.0.1:{await office.enter_async_context(coap_server())}"
    for path, text in (("settings", SETTINGS), ("short", SETTINGS[:20])):
        await run("coap-client-notls", "-m", "put", "-e", text, f"{service}/{path}")
    await office.open("--forward", service, sensors=2, message_size=1024)
    await office.provision("sensor-2")
    await office.provision("sensor-1", "bridges")

    async def said(what):
        return (await office.wait("sensor-1", f"bridges: {what} (.*)"))[1]

    assert (await said("get /settings"), (await said("settings")).strip()) == (
        "600",
        SETTINGS.strip(),
    )
    assert int(await said("get /missing")) == -errno.EPROTO
    assert int(await said("get /short")) == -errno.EOVERFLOW
    assert await said("put") == "2"
    assert (await run("coap-client-notls", "-o", "-", f"{service}/log"))[1] == b"x" * 200

    broker = free_port()
    await office.enter_async_context(mosquitto(office.path, broker))
    receive = await office.enter_async_context(subscriber(broker, "office/readings"))
    await office.nodes["server-1"].stop()
    forward = ("--forward", f"mqtt://127.0.0.1:{broker}/office/readings")
    await office.nodes["server-1"].start_linux(office.folder.path, *forward)

    async def shortest_gap_s(readings):
        times = []
        while len(times) < readings:
            if await receive() == b"21.5":
                times.append(time.monotonic())
        return min(b - a for a, b in itertools.pairwise(times))

    assert await shortest_gap_s(3) > 12
    notice = ("-m", "sphinxnet", "directory", "notice", office.folder.path, "interval=5")
    assert (await run(sys.executable, *notice))[0] == 0
    os.kill(office.nodes["gateway-1"].pid, signal.SIGHUP)
    assert await said("interval") == "5"
    assert await shortest_gap_s(8) < 8
    assert len(office.matching("sensor-1", "bridges: interval")) == 1
