import importlib
import time
from pathlib import Path

import pytest

from support.clock import Clock
from support.networks import LinuxNetwork, NativeNetwork


def pytest_addoption(parser):
    parser.addoption("--firmware", type=Path, help="app/ built for native64")
    parser.addoption(
        "--other-firmware",
        type=Path,
        action="append",
        default=[],
        help="the same with other modules",
    )
    parser.addoption(
        "--images", type=Path, help="the images that docs/contributing/emulator.md lists"
    )
    parser.addoption("--fuzz-seconds", type=int, help="fuzz each target this long, with new seeds")
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no worker ends alone."""
    items.sort(key=lambda item: item.path.name != "test_sanitized.py")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("takes long: make test SLOW=1")


@pytest.fixture(scope="session")
def binding():
    return importlib.import_module("sphinxnet.lab.sim._simulated")


@pytest.fixture
def firmware(request):
    path = request.config.getoption("--firmware")
    if not path:
        pytest.skip("needs a RIOT native image: make test FIRMWARE=app/bin/native64/sphinx.elf")
    return path


@pytest.fixture
def image(request):
    folder = request.config.getoption("--images")
    if not folder:
        pytest.skip(
            "needs built images: see docs/contributing/emulator.md, then make test IMAGES=DIR"
        )

    def find(name, board="native64"):
        found = list((request.config.invocation_params.dir / folder).glob(f"{name}/{board}/*.elf"))
        if not found:
            pytest.skip(f"needs an image in {folder / name / board}")
        return found[0]

    return find


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture(scope="module")
def around_noon():
    """No key period of an hour or a day ends while a module's tests run, in this process."""
    with pytest.MonkeyPatch.context() as patch:
        Clock(patch).set(time.time() // 86_400 * 86_400 + 12 * 3600 + 60)
        yield


@pytest.fixture
def plots():
    """Only a test that asks for this gets them in its report, as they are slow to draw."""


@pytest.fixture
def plots_on_request(request, monkeypatch):
    if "plots" not in request.fixturenames:
        monkeypatch.setattr("sphinxnet.lab.report.page.PLOTS", [])


@pytest.fixture
async def linux(tmp_path):
    async with LinuxNetwork(tmp_path) as network:
        yield network


@pytest.fixture
async def native(tmp_path, firmware):
    async with NativeNetwork(tmp_path, firmware) as network:
        yield network


@pytest.fixture(params=["linux", "native"])
def net(request):
    """A network of either kind, which the test brings up with `await net.up(...)`."""
    return request.getfixturevalue(request.param)
