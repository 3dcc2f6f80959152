"""The network of docs/sensor.md: native sensors and router, and Linux nodes."""

import contextlib
import signal
import time
import tomllib
from pathlib import Path

from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model import mac
from sphinxnet.model.plan import Plan
from sphinxnet.provision import bring_up_to_date
from sphinxnet.radio.channel import Channel
from sphinxnet.radio.zep import Medium
from sphinxnet.tasks import all_of
from support.networks import Network

EXAMPLE = Path(__file__).parents[2] / "examples/sensor"
WIRED = ("gateway-1", "mix-1", "mix-2", "mix-3", "server-1")
ROUND_S = 5
ACKNOWLEDGED = r"sphinx: \w+: message acknowledged"


class Office(Network):
    def __init__(self, path, image):
        super().__init__(path)
        self.image = image
        self.frames = []

    async def open(self, *server_options, **network):
        tables = tomllib.loads((EXAMPLE / "network.toml").read_text())
        plan = Plan.parse(tables | {"network": tables["network"] | network})
        self.keyring = generate(plan.members, plan.params, now=time.time(), periods=100)
        self.folder = AuthorityFolder(self.path / "net")
        self.folder.create(self.keyring)
        await self.open_radio(plan.radio)
        await all_of(
            self.console(name).start_linux(self.folder.path, *server_options * (name == "server-1"))
            for name in WIRED
        )

    async def open_radio(self, radio):
        channel = Channel(radio, 1, lambda _, frame: self._hear(mac.parse(frame)))
        self.enter_context(contextlib.closing(channel))
        self.medium = self.enter_context(contextlib.closing(Medium(channel)))
        await self.boot("router", "router", "sphinx0")

    def _hear(self, frame):
        if frame:
            self.frames.append((time.time(), frame))

    async def boot(self, name, image="sensor", *arguments):
        """If it runs, its power is cut first. Its flash is in its folder."""
        console = self.console(name)
        await console.stop(signal.SIGKILL)
        (self.path / name).mkdir(exist_ok=True)
        await console.start(
            [self.image(image), *arguments, "-z", self.medium.address], self.path / name
        )
        await console.expect(r"\w+: ready")

    async def provision(self, name, image="sensor"):
        await self.boot(name, image)
        await bring_up_to_date(self.folder, self.nodes[name])
        await self.nodes[name].command("sphinx sleep", "sphinx: asleep")

    async def acknowledged(self, name, more=1):
        await self.wait(name, ACKNOWLEDGED, len(self.matching(name, ACKNOWLEDGED)) + more)
