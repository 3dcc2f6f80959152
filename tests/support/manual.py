"""The section "Several operators" of docs/guides/operating.md, as commands that can be run."""

import re
import shlex
import tomllib
from pathlib import Path

from keys.tools import run

from sphinxnet.model.folder import Folder

_PAGE = Path(__file__).parents[2] / "docs/guides/operating.md"
HOMES = {"mix-b": "bob", "mix-d": "dave"} | dict.fromkeys(["mix-c", "gateway", "server-1"], "carol")
"""All other nodes are Alice's."""


class Manual:
    """It works in the current folder. All nodes but the `radios` move to this machine."""

    def __init__(self, base_port, lead_s, udp="127.0.0.1", radios=(), **network):
        section = _PAGE.read_text().split("\n## Several operators\n")[1].split("\n## ")[0]
        (plan,) = re.findall(r"```toml\n(.*?)```", section, re.S)
        self.blocks = re.findall(r"```sh\n(.*?)```", section.replace("\\\n", ""), re.S)
        tables = tomllib.loads(plan)
        self.names = [node["name"] for node in tables["nodes"]]
        lines = ["[network]", *(f"{k} = {v}" for k, v in (tables["network"] | network).items())]
        for port, node in enumerate(tables["nodes"], base_port + 1):
            on_udp = node["roles"] in (["client"], ["gateway"])
            if node["name"] not in radios:
                node |= {"address": udp if on_udp else "localhost", "port": port}
            lines += ["[[nodes]]", *(f"{key} = {value!r}" for key, value in node.items())]
        Path("net.toml").write_text("\n".join(lines))
        self._swaps = {"dave.example.org": f"localhost --port {port + 1}", "+2h": f"+{lead_s}s"}

    def follow(self, blocks=1):
        """Run the next blocks, say yes to every question, and return what was printed."""
        text, self.blocks = "".join(self.blocks[:blocks]), self.blocks[blocks:]
        for old, new in self._swaps.items():
            text = text.replace(old, new)
        return "".join(run(*shlex.split(line)[1:], input="y\n") for line in text.splitlines())

    @property
    def directory(self):
        return Folder(Path("alice")).directory()
