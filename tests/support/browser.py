"""Chromium without a window, driven through its DevTools protocol."""

import asyncio
import contextlib
import itertools
import os

import aiohttp

from .services import PATIENCE_S, running

_QUIET = ("no-first-run", "disable-background-networking", "disable-component-update")
_FLAGS = ("headless", "disable-gpu", "disable-quic", "disable-sync", *_QUIET)


class Tab:
    def __init__(self, line):
        self._line, self._ids, self._session = line, itertools.count(1), {}
        self.events = []

    async def call(self, method, **params):
        message = {"id": next(self._ids), "method": method, "params": params}
        await self._line.send_json(message | self._session)
        answer = await self._until(lambda each: each.get("id") == message["id"])
        assert "result" in answer, answer
        return answer["result"]

    async def attach(self):
        target = await self.call("Target.createTarget", url="about:blank")
        self._session = await self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log"):
            await self.call(f"{domain}.enable")

    async def open(self, url, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
        await self.call("Emulation.setDeviceMetricsOverride", **size)
        self.events.clear()
        await self.call("Page.navigate", url=url)
        if not self.seen("Page.loadEventFired"):
            await self._until(lambda each: each.get("method") == "Page.loadEventFired")

    async def evaluate(self, expression):
        found = await self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in found, found
        return found["result"].get("value")

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    async def _until(self, wanted):
        while not wanted(message := await self._line.receive_json(timeout=PATIENCE_S)):
            self.events.append(message)
        return message


@contextlib.asynccontextmanager
async def tab(profile):
    flags = [*_FLAGS, "remote-debugging-port=0", f"user-data-dir={profile}"]
    flags += ["no-sandbox"] if os.geteuid() == 0 else []  # it does not start as root otherwise
    flags = [f"--{flag}" for flag in flags]
    port_file = profile / "DevToolsActivePort"
    async with running("chromium", *flags) as browser, aiohttp.ClientSession() as http:
        async with asyncio.timeout(PATIENCE_S):
            while not port_file.exists() or len(words := port_file.read_text().split()) < 2:
                await asyncio.sleep(0.05)
        async with http.ws_connect(f"ws://127.0.0.1:{words[0]}{words[1]}", max_msg_size=0) as line:
            await (opened := Tab(line)).attach()
            try:
                yield opened
            finally:
                browser.terminate()
                await browser.wait()
