"""Runs pytest on another build of the extensions, and then looks for leaks.

The arguments are the folder with those, and pytest's own.
"""

import ctypes
import gc
import importlib.util
import sys
from pathlib import Path

import pytest

if __name__ == "__main__":
    for name in "sphinxnet.binding._linux", "sphinxnet.lab.sim._simulated":
        path = Path(sys.argv[1], f"{name.rpartition('.')[2]}.so")
        spec = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
    status = pytest.main(sys.argv[2:])
    gc.collect()
    # the control: a pump that nobody frees
    linux = sys.modules["sphinxnet.binding._linux"]
    pump = linux.ffi.new("pump_t *")
    linux.lib.pump_init(pump)
    pump.queue = linux.ffi.NULL
    ctypes.CDLL(None).__lsan_do_recoverable_leak_check()
    sys.exit(status)
