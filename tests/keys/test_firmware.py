"""What needs RIOT native images with other modules: see docs/contributing/emulator.md."""

import itertools
import lzma
import signal
from pathlib import Path

import pytest
from keys.tools import SUITES, Operator

from sphinxnet.console import Refused
from sphinxnet.keygen import AuthorityFolder
from sphinxnet.provision import bring_up_to_date, give_time
from sphinxnet.tasks import all_of

FIXTURES = Path(__file__).parents[1] / "fixtures"
FLASH_FILES = {b"/sphinx.dir": "MEMORY.bin", b"sphinx.flash": "sphinx.flash"}


@pytest.fixture
def images(request, firmware):
    if not (more := request.config.getoption("--other-firmware")):
        pytest.skip("needs images with other backends: --other-firmware ELF")
    return [firmware, *more]


@pytest.fixture
def storing(request, firmware):
    paths = [firmware, *request.config.getoption("--other-firmware")]
    if not (found := [path for path in paths if flash_file(path)]):
        pytest.skip("needs an image with sphinx_flash or sphinx_storage: --other-firmware ELF")
    return found


@pytest.fixture(params=FLASH_FILES.values())
def storing_one(request, storing):
    if not (found := [path for path in storing if flash_file(path) == request.param]):
        pytest.skip(f"needs an image that stores in {request.param}: --other-firmware ELF")
    return found[0]


def flash_file(image):
    return next((name for mark, name in FLASH_FILES.items() if mark in image.read_bytes()), None)


async def test_nodes_with_different_backends_work_together(native, images):
    native.plan({"mesh": 2 * len(images)})
    names = [node.name for node in native.directory.nodes]
    await all_of(map(native.start, names, itertools.cycle(images)))
    backends = {
        (await native.nodes[name].command("sphinx status", "sphinx: backends: x25519 (\\w+)"))[1]
        for name in names
    }

    for sender, recipient in itertools.permutations(names, 2):
        assert await native.send(f"{recipient} from {sender}", sender) == "acknowledged"

    assert len(backends) > 1


@pytest.mark.parametrize("suite", SUITES)
async def test_an_enrolled_node_works_again_after_a_reboot(native, storing, suite):
    await native.up(without=["client-1"], suite=suite)
    operator = Operator(native.path / "net")
    AuthorityFolder(operator.path).create(native.keyring)

    for image in storing:
        client = await native.boot("client-1", image)
        made = await client.command(f"sphinx key generate {suite}", r"sphinx: public key: (\w+)")
        operator("rekey", "client-1", "--public-key", made[1])
        for console in native.nodes.values():
            await bring_up_to_date(operator.folder, console)
        assert await native.send("server-1 before") == "acknowledged"

        await client.stop(signal.SIGKILL)
        await native.boot("client-1", image)
        await give_time(client)
        await client.command("sphinx key", f"sphinx: public key: {made[1]}")
        assert await native.send("server-1 after") == "acknowledged"

        await client.command("sphinx key reset", "sphinx: key destroyed")
        await client.stop(signal.SIGKILL)
        await native.boot("client-1", image)
        for command, cause in [("sphinx key", "no key"), ("sphinx pki", "no directory")]:
            with pytest.raises(Refused, match=cause):
                await client.command(command, "sphinx: (public key|directory): ")
        await client.stop(signal.SIGKILL)


async def test_a_stored_mix_refuses_replays_and_survives_damaged_flash(native, storing_one):
    native.plan()
    folder = AuthorityFolder(native.path / "net")
    folder.create(native.keyring)
    mix = await native.boot("mix-1", storing_one)
    assert await bring_up_to_date(folder, mix, keep=True) == "sphinx: started as mix-1"
    await mix.stop(signal.SIGKILL)
    await native.boot("mix-1", storing_one)
    await mix.command(f"sphinx time {2**31}", "sphinx: started as mix-1, refusing packets")

    flash = native.path / "mix-1" / flash_file(storing_one)
    for part, command, what in [
        (b"server-1", "sphinx pki", "directory"),
        (native.keyring.keys["mix-1"][1:-1], "sphinx key", "key"),
    ]:
        await mix.stop(signal.SIGKILL)
        assert part in flash.read_bytes()
        flash.write_bytes(flash.read_bytes().replace(part, part[::-1]))
        await native.boot("mix-1", storing_one)
        await native.wait("mix-1", f"sphinx: error: stored {what} refused")
        with pytest.raises(Refused, match=f"no {what}"):
            await mix.command(command, "sphinx: (public key|directory): ")

    await mix.command("sphinx key reset", "sphinx: key destroyed")
    assert "started as mix-1" in await bring_up_to_date(folder, mix, keep=True)


async def test_a_reset_leaves_no_copy_of_the_key_and_room_for_the_benchmark(native, storing_one):
    native.plan()
    folder = AuthorityFolder(native.path / "net")
    folder.create(native.keyring)
    key = native.keyring.keys["mix-1"][1:-1]  # the rest is clamped
    flash = native.path / "mix-1" / flash_file(storing_one)
    mix = await native.boot("mix-1", storing_one)

    for _ in range(3):
        await bring_up_to_date(folder, mix, keep=True)
        assert key in flash.read_bytes()
        await mix.command("sphinx key reset", "sphinx: key destroyed")
        assert key not in flash.read_bytes()

    # an element in software has a key slot of its own from then on
    await mix.command("sphinx key generate p256", "sphinx: fingerprint")
    await mix.command("sphinx key reset", "sphinx: key destroyed")
    await mix.command("sphinx key generate x25519", "sphinx: fingerprint")
    await mix.command("sphinx bench", "sphinx: bench: done", 120)


@pytest.mark.parametrize("storing_one", ["MEMORY.bin"], indirect=True)
async def test_the_files_of_version_0_1_open(native, storing_one):
    """That version's native image stored them as mix-1, with keys from random.Random(1)."""
    native.plan()
    (native.path / "mix-1").mkdir()
    flash = lzma.decompress((FIXTURES / "board-0.1/MEMORY.bin.xz").read_bytes())
    (native.path / "mix-1/MEMORY.bin").write_bytes(flash)

    mix = await native.boot("mix-1", storing_one)
    await mix.command(f"sphinx time {2**31}", "sphinx: started as mix-1")
