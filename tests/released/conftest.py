import contextlib
import tarfile
from pathlib import Path

import pytest

from sphinxnet.node.history import seal

ARCHIVES = Path(__file__).parents[1] / "fixtures/release-0.2"


@pytest.fixture
def unpack(tmp_path, clock):
    """Gives an archive's folder, ten minutes after version 0.2 has begun to write it."""

    def unpack(name):
        clock.set(1_800_000_600)
        with tarfile.open(ARCHIVES / f"{name}.tar.xz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(tmp_path)
        return tmp_path

    return unpack


@pytest.fixture
def same_boot(monkeypatch):
    """The history of a node that was killed is whole only until the machine restarts."""

    def same_boot(path):
        with contextlib.closing(seal.Seal(path / "net/keys/mix-2.seal")) as killed:
            assert not killed.found.closed
            monkeypatch.setattr(seal, "boot_id", lambda: killed.found.boot_id)

    return same_boot
