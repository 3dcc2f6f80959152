"""From captured frames to the packets that crossed each link. No key is needed for that."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...model import lowpan, mac
from ...model.directory import Directory, Role

GAMMA = slice(32, 48)
SLOT = slice(48, 66)
"""The start of beta, which is all that the next hop reads."""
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
    packet: bytearray = field(default_factory=bytearray, compare=False)
    """All of it if it went to a server, and else as far as its first slot."""


def sniff(frames: Iterable[tuple[float, bytes]], directory: Directory) -> list[Transfer]:
    """In the order in which they were sent."""
    ids = {lowpan.eui64(node.endpoint): node.id for node in directory.nodes}
    servers = {node.id for node in directory.having(Role.SERVER)}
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
                key = (source, piece.data[GAMMA])
                if key not in transfers:
                    room = bytearray(size if destination in servers else SLOT.stop)
                    transfers[key] = Transfer(source, destination, time, time, packet=room)
                under_way[source] = (piece.tag, transfers[key])
            if source in under_way:
                tag, transfer = under_way[source]
                if tag == piece.tag and not transfer.receipted:
                    transfer.arrived_s = time
                    kept = piece.data[: max(0, len(transfer.packet) - piece.offset)]
                    transfer.packet[piece.offset : piece.offset + len(kept)] = kept
    return list(transfers.values())
