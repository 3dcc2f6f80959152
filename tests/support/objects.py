"""Compiles C for tests. Objects are kept in build/, so that workers and later runs share them."""

import fcntl
import functools
import hashlib
import runpy
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
_KEPT = ROOT / "build/test-objects"


@functools.cache
def binding_build():
    """The names of tools/binding/build.py, with `SOURCES` and `FLAGS` for any folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        build = runpy.run_path("tools/binding/build.py")
        build["SOURCES"] = [ROOT / path for path in build["sources"]()]
    build["FLAGS"] = [f"-I{ROOT / path}" for path in build["INCLUDES"]]
    build["FLAGS"] += [f"-D{name}={value}" for name, value in build["MACROS"]]
    return build


@functools.cache
def _headers():
    paths = sorted(
        path for name in ("modules", "sys", "tests", "tools") for path in (ROOT / name).rglob("*.h")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


def objects(compiler, sources):
    """An object file for each source; `compiler` has the flags."""
    _KEPT.mkdir(parents=True, exist_ok=True)
    made = []
    for source in sources:
        name = hashlib.sha256(
            repr((compiler, source.name)).encode() + _headers() + source.read_bytes()
        )
        made.append(_KEPT / f"{source.stem}-{name.hexdigest()[:24]}.o")
        with made[-1].with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not made[-1].exists():
                partial = made[-1].with_suffix(".part")
                subprocess.run([*compiler, "-c", source, "-o", partial], check=True)
                partial.rename(made[-1])
    return made


def sanitized(sources, *macros):
    """Objects of the C that all hosts share, its backend and these, with ASan and UBSan.

    Only these get the `macros`, so that all tests share the objects of the rest. The vector
    ladders would take most of the time, so only tests/sodium has them under the sanitizers.
    """
    build = binding_build()
    compiler = ["gcc", "-g1", "-fPIC", "-fvisibility=hidden", *build["FLAGS"], *SANITIZE]
    backend = [ROOT / path for path in build["BACKEND"]]
    ladders = [path for path in backend if path.name.startswith("ladder_")]
    made = objects(compiler, build["SOURCES"] + [path for path in backend if path not in ladders])
    made += objects(["gcc", "-O2", "-fPIC", "-fvisibility=hidden", *build["FLAGS"]], ladders)
    return made + objects([*compiler, *macros], sources)


def link_sanitized(path, made, *flags):
    libraries = binding_build()["BACKEND_LINK"]
    subprocess.run(["gcc", *SANITIZE, *made, *flags, *libraries, "-o", path], check=True)
    return path
