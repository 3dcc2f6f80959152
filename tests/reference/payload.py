"""The payload before encryption."""

from dataclasses import dataclass

from .network import Network

MESSAGE, DECOY, ACK, ANSWER, DUPLICATE = 1, 2, 3, 4, 5


@dataclass(frozen=True)
class Payload:
    id: bytes
    kind: int
    data: bytes = b""

    def encode(self, net: Network) -> bytes:
        if len(self.id) != 7:
            raise ValueError("a message id has 7 bytes")
        if len(self.data) > net.data_size:
            raise ValueError(f"the data has more than {net.data_size} bytes")
        head = bytes(16) + self.id + bytes([self.kind, len(self.data)])
        return head + self.data.ljust(net.data_size, b"\0")


def decode_payload(net: Network, plain: bytes) -> Payload | None:
    """Returns None unless the payload is intact. Any kind and any padding pass."""
    if len(plain) != net.payload_size or plain[:16] != bytes(16) or plain[24] > net.data_size:
        return None
    return Payload(plain[16:23], plain[23], plain[25 : 25 + plain[24]])
