"""From captured frames to the packets that crossed each link. No key is needed for that."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...model import lowpan, mac
from ...model.directory import Directory

_GAMMA = slice(32, 48)
_RECEIPT = b"\x01"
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


def sniff(frames: Iterable[tuple[float, bytes]], directory: Directory) -> list[Transfer]:
    """In the order in which they were sent."""
    ids = {lowpan.eui64(node.endpoint): node.id for node in directory.nodes}
    size = directory.params.packet_size
    # a resent packet has the same bytes, and its receipt repeats some of them
    transfers: dict[tuple[int, bytes], Transfer] = {}
    under_way: dict[int, tuple[int | None, Transfer]] = {}

    for time, data in frames:
        frame = mac.parse(data)
        if not frame or not frame.destination or not (piece := lowpan.parse(frame.payload)):
            continue
        source, destination = ids.get(frame.source), ids.get(frame.destination)
        if not source or not destination:
            continue
        if piece.size == _RECEIPT_SIZE and piece.data.startswith(_RECEIPT):
            if taken := transfers.get((destination, piece.data[1:])):
                taken.receipted = True
        elif piece.size == size:
            if piece.offset == 0:
                key = (source, piece.data[_GAMMA])
                transfers.setdefault(key, Transfer(source, destination, time, time))
                under_way[source] = (piece.tag, transfers[key])
            if source in under_way:
                tag, transfer = under_way[source]
                if tag == piece.tag and not transfer.receipted:
                    transfer.arrived_s = time
    return list(transfers.values())
