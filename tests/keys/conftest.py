import functools
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from keys.parties import NODES, PLAN, make, public
from keys.tools import Operator, run

from sphinxnet.console import ProcessConsole
from sphinxnet.model.seeds import Seed
from support.objects import objects

ROOT = Path(__file__).parents[2]
MODULES = ("CLIENT", "MIX", "SERVER", "CLOCK", "P256", "KEYGEN")
WRAPPED = ("psa_raw_key_agreement", "psa_mac_compute", "psa_cipher_decrypt")
CC = [
    "gcc",
    "-std=gnu11",
    "-Wall",
    "-Werror",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
    "-DCONFIG_PKI_NODES_MAX=8",
    "-DMODULE_PKI_CBOR",
    *(f"-DMODULE_SPHINX_{name}" for name in MODULES),
    *(f"-I{ROOT}/modules/{name}/include" for name in ("pki", "sphinx")),
    f"-I{ROOT}/modules",
    f"-I{ROOT}/modules/sphinx",
    *shlex.split(os.environ.get("CFLAGS", "")),
]


@pytest.fixture(scope="session")
def link_device():
    """Links device.c with any more C files."""
    sources = [path for path in ROOT.glob("modules/pki/*.c") if path.name != "static.c"]
    for name in ("packet", "core", "continuous", "parts", "node", "shell"):
        sources += sorted(ROOT.glob(f"modules/sphinx/{name}/**/*.c"))
    sources += [ROOT / "modules/sphinx/board" / name for name in ("directory.c", "stage_ram.c")]
    made = objects(CC, [*sources, ROOT / "tests/keys/device.c"])

    def link(path, *more):
        flags = [f"-Wl,--wrap={name}" for name in WRAPPED]
        flags += shlex.split(os.environ.get("LDFLAGS", ""))
        subprocess.run([*CC, "-o", path, *made, *more, *flags, "-lmbedcrypto"], check=True)
        return path

    return link


@pytest.fixture(scope="session")
def device_image(link_device, tmp_path_factory):
    return link_device(tmp_path_factory.mktemp("image") / "device")


class Device(ProcessConsole):
    def __init__(self, image, folder):
        super().__init__("mix-1")
        self.image, self.folder, self.lines = image, folder, []
        self.listeners.append(self.lines.append)
        folder.mkdir()

    async def boot(self):
        """Cut the power if it is on. Returns what became of the stored key."""
        await self.stop(signal.SIGKILL)
        await self.start([self.image], cwd=self.folder)
        return (await self.expect("sphinx: ready: (.*)"))[1]

    async def ask(self, command, answer):
        """The rest of the line `sphinx: <answer>: ...`."""
        return (await self.command(f"sphinx {command}", f"sphinx: {answer}:? ?(.*)"))[1]

    async def state(self):
        return await self.ask("status", "state")


@pytest.fixture
async def device(device_image, tmp_path):
    console = Device(device_image, tmp_path / "flash")
    await console.boot()
    yield console
    gone = console.gone
    await console.stop()
    assert not gone, console.lines[-40:]


_public_keys = functools.cache(Seed.public_keys)


@pytest.fixture(autouse=True)
def _each_seed_is_worked_out_once(monkeypatch):
    """Its 400 keys are most of what a command costs."""
    monkeypatch.setattr(Seed, "public_keys", _public_keys)


@pytest.fixture
def operator(tmp_path):
    return Operator(tmp_path / "net")


@pytest.fixture(scope="session")
def founded(tmp_path_factory):
    path = tmp_path_factory.mktemp("parties")
    (path / "net.toml").write_text(PLAN)
    alice, bob, carol = (make(path, name, *nodes) for name, nodes in NODES.items())
    options = ["--base-port", 7000, *public(alice, bob, carol)]
    told = run("keygen", path / "net.toml", "--out", alice.path, *options)
    assert "needs the signatures of 1 of bob, carol" in told
    alice("accept", fails="needs the signatures of 1 of bob, carol")
    bob("sign", alice.folder.proposal_file, *public(alice, carol), input="y\n")
    bob("accept", alice.folder.proposal_file)
    carol("accept", alice.folder.proposal_file, fails="give --yes")
    carol("accept", alice.folder.proposal_file, "--yes")
    alice("accept")
    return path


@pytest.fixture
def parties(founded, tmp_path):
    shutil.copytree(founded, tmp_path, dirs_exist_ok=True)
    return [Operator(tmp_path / name) for name in NODES]
