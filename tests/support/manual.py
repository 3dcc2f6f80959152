"""docs/guides/office.md, as commands that can be run."""

import re
import shlex
import tomllib
from pathlib import Path

from keys.tools import run

from sphinxnet.model.folder import Folder

_PAGE = Path(__file__).parents[2] / "docs/guides/office.md"
_SENSORS = ("hall", "roof", "yard")
HOMES = {"mix-b": "bob", "mix-d": "dave"} | dict.fromkeys(["mix-c", "gateway", "server-1"], "carol")
"""All other nodes are Alice's."""


class Manual:
    """It works in the current folder. All nodes but the `radios` move to this machine.

    Three sensors, hall, roof and yard, stand in for the floors, unless `floors` is set.
    """

    def __init__(self, base_port, lead_s, radios=(), floors=False, **network):
        section = _PAGE.read_text()
        (plan,) = re.findall(r"```toml\n(.*?)```", section, re.S)
        self.blocks = re.findall(r"```sh\n(.*?)```", section.replace("\\\n", ""), re.S)
        tables = tomllib.loads(plan)
        if not floors:
            del tables["zones"]
            tables["nodes"][:0] = [{"name": name, "roles": ["client"]} for name in _SENSORS]
        self.names = [node["name"] for node in tables["nodes"]]
        lines = ["[network]", *(f"{k} = {v}" for k, v in (tables["network"] | network).items())]
        for port, node in enumerate(tables["nodes"], base_port + 1):
            on_udp = node["roles"] in (["client"], ["gateway"])
            if node["name"] not in radios:
                node |= {"address": "127.0.0.1" if on_udp else "localhost", "port": port}
            lines += ["[[nodes]]", *(f"{key} = {value!r}" for key, value in node.items())]
        for zone in tables.get("zones", []):
            lines += ["[[zones]]", *(f"{key} = {value!r}" for key, value in zone.items())]
        Path("net.toml").write_text("\n".join(lines))
        self._swaps = {"dave.example.org": f"localhost --port {port + 1}", "+2h": f"+{lead_s}s"}
        if not floors:
            self._swaps["floor-2-7"] = "yard"

    def follow(self, blocks=1):
        """Run the next blocks, say yes to every question, and return what was printed."""
        text, self.blocks = "".join(self.blocks[:blocks]), self.blocks[blocks:]
        for old, new in self._swaps.items():
            text = text.replace(old, new)
        return "".join(run(*shlex.split(line)[1:], input="y\n") for line in text.splitlines())

    @property
    def directory(self):
        return Folder(Path("alice")).directory()
