"""How cffi compiles the engine: once for Linux nodes and once for the simulator.

setup.py runs this file from the root of the source tree. CFLAGS and LDFLAGS can name an Mbed TLS
other than the system's.
"""

from pathlib import Path
from typing import Any

import cffi

_FOLDERS = ("packet", "core", "rounds", "continuous", "parts", "node", "shell")
_BENCH = Path("modules/sphinx/bench")
_MODULES = ("CLIENT", "MIX", "SERVER", "CLOCK", "SENSOR", "GATEWAY", "CASCADE", "PARTS", "P256")
_MULTIPLICATIONS = ("agree", "agree_first", "scalarmult", "scalarmult_fixed")
SIMULATED = tuple(
    f"sphinx_{name}"
    for name in (*_MULTIPLICATIONS, "random", "hmac", "stream", "stream_xor", "submission_seal")
)
_ON_LIBSODIUM = (
    "psa_crypto_init",
    "psa_generate_random",
    "psa_import_key",
    "psa_generate_key",
    "psa_destroy_key",
    "psa_raw_key_agreement",
    "psa_mac_compute",
    "psa_cipher_decrypt",
)
BACKEND = [
    Path("sys/psa_crypto/psa_sodium", f"{name}.c")
    for name in ("backend", "slots", "many", "ladder_avx2", "ladder_ifma")
]
BACKEND_LINK = [*(f"-Wl,--wrap={name}" for name in _ON_LIBSODIUM), "-lsodium", "-lmbedcrypto"]

_PREAMBLE = """
#if !__has_include(<psa/crypto.h>)
#  error "Mbed TLS's headers are missing. On Debian and Ubuntu, install libmbedtls-dev"
#endif
#if !__has_include(<sodium.h>)
#  error "libsodium's headers are missing. On Debian and Ubuntu, install libsodium-dev"
#endif
#include <mbedtls/version.h>
#include <sodium/version.h>
#include "shell/shell.h"
#include "psa_sodium/many.h"
#include "rounds/format/member.h"
#include "rounds/wired.h"
"""


def sources() -> list[Path]:
    """The C that every host shares."""
    engine = [path for name in _FOLDERS for path in Path("modules/sphinx", name).rglob("*.c")]
    pki = [path for path in Path("modules/pki").glob("*.c") if path.name != "static.c"]
    return sorted(engine + pki)


INCLUDES = [
    "modules/pki/include",
    "modules/sphinx/include",
    "modules/sphinx",
    "modules",
    "sys/psa_crypto",
]
MACROS = [(f"MODULE_SPHINX_{name}", "1") for name in _MODULES] + [
    ("MODULE_PKI_CBOR", "1"),
    ("CONFIG_SPHINX_DATA_MAX", "255"),
]


def _builder(
    name: str,
    header: Path | None,
    more_sources: list[Path],
    more_macros: list[tuple[str, str]],
    link_flags: list[str],
) -> Any:
    ffi = cffi.FFI()
    ffi.cdef(Path("tools/binding/declarations.cffi").read_text())
    ffi.cdef(Path("tools/binding/wired.cffi").read_text())
    own = header.read_text() if header else ""
    ffi.cdef(own)
    ffi.set_source(
        name,
        _PREAMBLE + own,
        sources=[str(path) for path in sources() + BACKEND + more_sources],
        depends=[str(path) for name in ("modules", "sys") for path in Path(name).rglob("*.h")],
        include_dirs=INCLUDES,
        define_macros=MACROS + more_macros,
        extra_compile_args=["-fvisibility=hidden", "-O2"],
        extra_link_args=link_flags + BACKEND_LINK,
    )
    return ffi


def linux() -> Any:
    bench = [path for path in sorted(_BENCH.glob("*.c")) if path.name != "host_riot.c"]
    return _builder(
        "sphinxnet.binding._linux",
        Path("tools/binding/pump.h"),
        [*bench, Path("tools/binding/pump.c")],
        [("MODULE_SPHINX_BENCH", "1")],
        [],
    )


def simulated() -> Any:
    return _builder(
        "sphinxnet.lab.sim._simulated",
        Path("tools/lab/sim/psa.h"),
        [Path("tools/lab/sim/psa.c")],
        [],
        [f"-Wl,--wrap={function}" for function in SIMULATED],
    )
