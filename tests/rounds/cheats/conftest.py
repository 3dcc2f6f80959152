import os


def pytest_generate_tests(metafunc):
    """A test that takes a `seed` gets one, twenty with --slow, or those of SEEDS=first:last."""
    if "seed" in metafunc.fixturenames:
        default = "1:20" if metafunc.config.getoption("--slow") else "1:1"
        first, last = map(int, os.environ.get("SEEDS", default).split(":"))
        metafunc.parametrize("seed", range(first, last + 1))
