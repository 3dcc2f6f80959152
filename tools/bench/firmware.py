"""Run the cases of `sphinx bench` in a firmware image, through bench/bench.h."""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ..model.errors import SphinxnetError
from . import flash
from .cores import CORES, Core
from .emulator import Cost, EmulationError, Emulator
from .image import Image

INTERFACE_VERSION = 2
_NONCE_BYTES = 12
_CASE_BYTES_MAX = 0x8000


@dataclass(frozen=True)
class Report:
    path: Path
    board: str
    core: Core
    hz: int
    """0 if the image does not say."""
    backend: str
    """Of X25519."""
    flash_bytes: int
    ram_bytes: int
    costs: Mapping[str, Cost]
    """By the label that `sphinx bench` prints, such as `create mixes=2`."""
    direct: Mapping[str, Cost]
    """For each primitive, the same work by a call of its backend, with no PSA."""

    def milliseconds(self, label: str) -> float | None:
        return 1000 * self.costs[label].board_cycles / self.hz if self.hz else None


def split(label: str) -> tuple[str, int]:
    """A case's name and its parameter, which is 0 if it has none."""
    return label.partition(" ")[0], int(label.partition("=")[2] or 0)


class Firmware:
    """An image that has been checked, in an emulator of its core."""

    def __init__(self, path: Path) -> None:
        self.path = path
        image = Image.load(path)
        core = next((core for core in CORES if image.architecture in core.architectures), None)
        if not core:
            raise SphinxnetError(f"{path} is not built for a Cortex-M0+, M3 or M4")
        if "sphinx_bench_info" not in image.symbols:
            raise SphinxnetError(f"{path} lacks the module sphinx_bench, or has been stripped")
        self.emulator = Emulator(core, image)

        info = self.emulator.read(image.symbol("sphinx_bench_info").address, 20)
        version, size, self.hz, board, supply_mv = struct.unpack("<5I", info)
        if version != INTERFACE_VERSION or size > _CASE_BYTES_MAX:
            raise SphinxnetError(
                f"{path} has version {version} of sphinx_bench, with {size} bytes a case; this "
                f"sphinxnet knows version {INTERFACE_VERSION}, with up to {_CASE_BYTES_MAX}"
            )
        self.board = self.emulator.read_text(board)
        self.emulator.flash = flash.of_board(self.board, supply_mv)
        name = image.symbols.get("psa_ecdh_x25519_backend")
        self.backend = self.emulator.read_text(name.address) if name else "unnamed"
        self._case = self.emulator.allocate(bytes(size))

    def measure(self) -> Report:
        emulator, image = self.emulator, self.emulator.image
        try:
            # No start-up code has run, and a fixed seed gives the same counts each time.
            self._checked("psa_crypto_init")
            emulator.call("psa_rng_add_entropy", emulator.allocate(bytes(range(32))), 32, 256)
            costs = {label: self._measure(index, label) for index, label in self._labels()}
            direct = {label: cost for label in costs if (cost := self.direct(label))}
        except EmulationError as error:
            raise SphinxnetError(
                f"{self.path}: {error}. The emulator has no peripherals, so the image must use "
                "software backends"
            ) from error
        return Report(
            *(self.path, self.board, emulator.core, self.hz, self.backend),
            *(image.flash_bytes, image.ram_bytes, costs, direct),
        )

    def direct(self, label: str) -> Cost | None:
        """The cost of a primitive's backend; None if the case is no such primitive."""
        emulator = self.emulator
        name, size = split(label)
        key, point, written, attributes = (
            emulator.allocate(contents)
            for contents in (bytes(range(64, 96)), bytes(range(32)), bytes(4), bytes(64))
        )
        data, out = self._case, self._case + _NONCE_BYTES + size
        calls = {
            "agreement": ("psa_ecdh_x25519", (out, key, point)),
            "chacha20": (
                "psa_cipher_chacha20_decrypt",
                (key, 32, data, _NONCE_BYTES + size, out, size, written),
            ),
            "hmac": (
                "psa_mac_compute_hmac_sha256",
                (attributes, key, 32, data, size, out, 32, written),
            ),
        }
        if name not in calls or calls[name][0] not in emulator.image.symbols:
            return None
        function, arguments = calls[name]
        cost = emulator.measure(function, *arguments)
        self._check(function)
        return cost

    def _labels(self) -> Iterator[tuple[int, str]]:
        for index in count():
            address = self.emulator.call("sphinx_bench_label", index)
            if not address:
                return
            yield index, self.emulator.read_text(address)

    def _measure(self, index: int, label: str) -> Cost:
        self.emulator.call("sphinx_bench_prepare", self._case, index)
        self._check(f"the preparation of {label}")
        cost = self.emulator.measure("sphinx_bench_run", self._case)
        self._check(label)
        self.emulator.call("sphinx_bench_finish", self._case)
        return cost

    def _checked(self, function: str) -> None:
        self.emulator.call(function)
        self._check(function)

    def _check(self, what: str) -> None:
        if result := self.emulator.registers()[0]:
            raise SphinxnetError(f"{self.path}: {what} failed with {result - 2**32}")


def measure(path: Path) -> Report:
    return Firmware(path).measure()
