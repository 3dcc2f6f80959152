"""The network of docs/tutorials/sensor.md: native sensors and routers, and Linux nodes."""

import contextlib
import signal
import subprocess
import time
import tomllib
from pathlib import Path

from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model import mac
from sphinxnet.model.plan import Plan
from sphinxnet.model.plan.experiment import Radio
from sphinxnet.provision import bring_up_to_date
from sphinxnet.radio.channel import Channel
from sphinxnet.radio.zep import Medium
from sphinxnet.tasks import all_of
from support.networks import Network

EXAMPLE = Path(__file__).parents[2] / "examples/sensor"
WIRED = ("gateway-1", "mix-1", "mix-2", "mix-3", "server-1")
ROUND_S = 5
ACKNOWLEDGED = r"sphinx: \w+: message acknowledged"
_UPLINK = "tuntap add {0} mode tap\naddress add fe80::1/64 dev {0} nodad\nlink set {0} up\n"


class Office(Network):
    def __init__(self, path, image):
        super().__init__(path)
        self.image = image
        self.frames = []
        self.eui64 = {}
        """Of each board that has been switched on, by its name."""

    def make(self, zones, **network):
        """The example's keys and directory, with that many sensors in each zone."""
        tables = tomllib.loads((EXAMPLE / "network.toml").read_text())
        tables["zones"] = [{"name": name, "sensors": count} for name, count in zones.items()]
        plan = Plan.parse(tables | {"network": tables["network"] | network})
        self.keyring = generate(plan.members, plan.params, now=time.time(), periods=100)
        self.folder = AuthorityFolder(self.path / "net")
        self.folder.create(self.keyring)
        self.sensors = [node.name for node in self.keyring.directory.nodes if node.zone]

    async def open(self, *server_options, sensors=1, **network):
        """All but the sensors, which are sensor-1 and so on."""
        self.make({"sensor": sensors}, **network)
        await self.start(*server_options)

    async def start(self, *server_options):
        await self.open_radio()
        await all_of(
            self.console(name).start_linux(self.folder.path, *server_options * (name == "server-1"))
            for name in WIRED
        )

    async def open_radio(self, routers=1, **radio):
        channel = Channel(Radio(min_be=1, **radio), 1, lambda _, frame: self._hear(frame))
        self.enter_context(contextlib.closing(channel))
        self.medium = self.enter_context(contextlib.closing(Medium(channel)))
        for name in (f"router-{number}" for number in range(1, routers + 1)):
            subprocess.run(["ip", "-batch", "-"], input=_UPLINK.format(name), text=True, check=True)
            await self.boot(name, "router", name)

    def _hear(self, data):
        if frame := mac.parse(data):
            self.frames.append((time.time(), frame))

    async def boot(self, name, image="sensor", *arguments):
        """If it runs, its power is cut first. Its flash is in its folder."""
        console = self.console(name)
        await console.stop(signal.SIGKILL)
        (self.path / name).mkdir(exist_ok=True)
        eui64 = self.eui64.setdefault(name, b"\x02board" + len(self.eui64).to_bytes(2))
        options = "-z", self.medium.address, f"--eui64={eui64.hex(':')}"
        await console.start([self.image(image), *arguments, *options], self.path / name)
        await console.expect(r"\w+: ready")

    async def provision(self, name, image="sensor"):
        await self.boot(name, image)
        await bring_up_to_date(self.folder, self.nodes[name])
        await self.nodes[name].command("sphinx sleep", "sphinx: asleep")

    async def acknowledged(self, name, more=1):
        await self.wait(name, ACKNOWLEDGED, len(self.matching(name, ACKNOWLEDGED)) + more)
