"""From captured frames to the packets that crossed each link. No key is needed for that."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...model import lowpan, mac
from ...model.directory import Directory, Role

GAMMA = slice(32, 48)
SLOT = slice(48, 66)
"""The start of beta, which is all that the next hop reads."""
MARK_SIZE = 5
"""Behind the packet of an upload, in a cascade."""
_RECEIPT, _NOTE = b"\x01", b"\x06"
_RECEIPT_SIZE = 17


@dataclass(slots=True)
class Transfer:
    """One packet on one link, however often it was sent."""

    source: int
    destination: int
    """Node ids."""
    sent_s: float
    """The end of its first frame."""
    arrived_s: float
    """The end of its last frame before any receipt."""
    receipted: bool = False
    packet: bytearray = field(default_factory=bytearray, compare=False)
    """All of it if it went to a server or is an upload, and else as far as its first slot."""


class Note(NamedTuple):
    """What a mix of a cascade has told a neighbour."""

    source: int
    sent_s: float
    kind: int
    period: int
    value: int


def sniff(frames: Iterable[tuple[float, bytes]], directory: Directory) -> list[Transfer]:
    """In the order in which they were sent."""
    servers = {node.id for node in directory.having(Role.SERVER)}
    size = directory.params.packet_size
    upload_size = size + MARK_SIZE if directory.params.cascade else None
    # a resent packet has the same bytes, and its receipt repeats some of them
    transfers: dict[tuple[int, bytes], Transfer] = {}
    under_way: dict[int, tuple[int | None, Transfer]] = {}

    for time, source, destination, piece in _pieces(frames, directory):
        if piece.size == _RECEIPT_SIZE and piece.data.startswith(_RECEIPT):
            if taken := transfers.get((destination, piece.data[1:])):
                taken.receipted = True
        elif piece.size in (size, upload_size):
            if piece.offset == 0:
                key = (source, piece.data[GAMMA])
                if key not in transfers:
                    is_whole = destination in servers or piece.size == upload_size
                    room = bytearray(piece.size if is_whole else SLOT.stop)
                    transfers[key] = Transfer(source, destination, time, time, packet=room)
                under_way[source] = (piece.tag, transfers[key])
            if source in under_way:
                tag, transfer = under_way[source]
                if tag == piece.tag and not transfer.receipted:
                    transfer.arrived_s = time
                    kept = piece.data[: max(0, len(transfer.packet) - piece.offset)]
                    transfer.packet[piece.offset : piece.offset + len(kept)] = kept
    return list(transfers.values())


def notes(frames: Iterable[tuple[float, bytes]], directory: Directory) -> list[Note]:
    """Each as it was first sent."""
    heard: dict[bytes, Note] = {}
    for time, source, _, piece in _pieces(frames, directory):
        if piece.size == _RECEIPT_SIZE and (data := piece.data).startswith(_NOTE):
            period, value = int.from_bytes(data[4:8]), int.from_bytes(data[8:13])
            heard.setdefault(data, Note(source, time, data[1], period, value))
    return list(heard.values())


def _pieces(
    frames: Iterable[tuple[float, bytes]], directory: Directory
) -> Iterator[tuple[float, int, int, lowpan.Piece]]:
    """Those from one node to another, with their time and the two ids."""
    ids = {lowpan.eui64(node.endpoint): node.id for node in directory.nodes}
    for time, data in frames:
        frame = mac.parse(data)
        if not frame or not frame.destination or not (piece := lowpan.parse(frame.payload)):
            continue
        source, destination = ids.get(frame.source), ids.get(frame.destination)
        if source and destination:
            yield time, source, destination, piece
