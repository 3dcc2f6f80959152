"""Asking a node that runs on this machine, through its socket in state/.

The caller sends a request and a newline. The node answers with one JSON object, which has either
`result` or `error`, and hangs up.
"""

import contextlib
import json
import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from .errors import SphinxnetError, brief
from .folder import Folder

Request = Literal["status", "reload"]

_PATIENCE_S = 5
_RELOAD_S = 60


class NotRunning(SphinxnetError):
    """The node does not answer."""


@contextlib.contextmanager
def short_path(path: Path) -> Iterator[str]:
    """Another name of the same file, as a socket's address has room for only 107 bytes."""
    folder = os.open(path.parent, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def running(folder: Folder) -> list[str]:
    """The nodes that have a socket. One that was killed has left its own behind."""
    state = folder.socket_file("any").parent
    try:
        return sorted(path.stem for path in state.iterdir() if path.suffix == ".sock")
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise NotRunning(f"cannot read {state}: {error.strerror}; ask as the node's user") from None


def ask(folder: Folder, name: str, request: Request) -> Any:
    """Raises NotRunning, or SphinxnetError with the node's refusal."""
    own = next((each for each in running(folder) if each.lower() == name.lower()), None)
    if not own:
        raise NotRunning(f"no node {brief(name)} runs from {folder.path}")
    wait_s = _RELOAD_S if request == "reload" else _PATIENCE_S
    try:
        with socket.socket(socket.AF_UNIX) as line, short_path(folder.socket_file(own)) as path:
            line.settimeout(wait_s)
            line.connect(path)
            line.sendall(f"{request}\n".encode())
            answer = json.loads(b"".join(iter(lambda: line.recv(1 << 16), b"")))
    except TimeoutError:
        raise NotRunning(f"{own} has not answered in {wait_s} s") from None
    except PermissionError:
        raise NotRunning(f"{own} answers only the user that it runs as") from None
    except (ConnectionError, ValueError):
        raise NotRunning(f"{own} has ended: its log says why") from None
    except OSError as error:
        raise NotRunning(f"cannot ask {own}: {error.strerror}") from None
    if "error" in answer:
        raise SphinxnetError(f"{own}: {answer['error']}")
    return answer["result"]
