import tarfile
from pathlib import Path

import pytest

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
