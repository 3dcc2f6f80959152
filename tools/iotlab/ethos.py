"""Ethernet over a serial line, as RIOT's driver ethos frames it."""

import re

_DELIMITER = b"\x7e"
_SPECIAL, _ESCAPED = re.compile(rb"[\x7d\x7e]"), re.compile(rb"\x7d(.)", re.DOTALL)
_TYPE = re.compile(rb"\x7d[^\x5d\x5e]")
"""Text and greetings start with their type, escaped. An Ethernet frame has none."""
_PENDING_MAX = 4096


def encode(frame: bytes) -> bytes:
    escaped = _SPECIAL.sub(lambda found: bytes([0x7D, found[0][0] ^ 0x20]), frame)
    return _DELIMITER + escaped + _DELIMITER


class Decoder:
    def __init__(self) -> None:
        self._pending = b""

    def feed(self, data: bytes) -> list[bytes]:
        """The Ethernet frames that end in `data`."""
        *frames, pending = (self._pending + data).split(_DELIMITER)
        self._pending = pending[-_PENDING_MAX:]
        return [
            _ESCAPED.sub(lambda found: bytes([found[1][0] ^ 0x20]), frame)
            for frame in frames
            if frame and not _TYPE.match(frame)
        ]
