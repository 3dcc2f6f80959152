"""The messages of docs/cascade.md, for tests that play a dishonest node."""

import struct
from dataclasses import dataclass, replace

from reference.payload import Payload
from reference.primitives import hmac
from reference.rounds import keys, packet

REQUEST, RESPONSE = 1, 2
_HEADER = struct.Struct("!BBII")


@dataclass(frozen=True)
class Message:
    kind: int
    round: int
    entries: tuple[bytes, ...]

    @classmethod
    def parse(cls, data):
        _, kind, round_, count = _HEADER.unpack_from(data)
        body = bytes(data[_HEADER.size :])
        size = len(body) // max(1, count)
        return cls(kind, round_, tuple(body[i * size : (i + 1) * size] for i in range(count)))

    def encode(self):
        return _HEADER.pack(1, self.kind, self.round, len(self.entries)) + b"".join(self.entries)

    def having(self, entries):
        return replace(self, entries=tuple(entries))


def flipped(data, at):
    changed = bytearray(data)
    changed[at] ^= 1
    return bytes(changed)


def round_of(directory, start):
    params = directory.params
    return packet.Round(
        start, directory.routes_hash, params.max_mixes, params.data_size, params.suite
    )


def build(directory, start, name, data=b"forged", message_id=b"\1" * 7, kind=1):
    """A packet that opens as one of that member, and its hop keys. Anyone can make one."""
    key_set = directory.key_set(start // directory.params.key_period_s)
    ephemeral = hmac(b"ephemeral", repr((start, name, data, message_id)).encode())
    payload = Payload(message_id, kind, data)
    return packet.create(
        round_of(directory, start), directory.find(name).id, key_set, payload, ephemeral
    )


def vouch(keyring, start, name, packet_):
    """An entry of a gateway's request, which takes the member's private key."""
    directory = keyring.directory
    key = keys.member_key(
        *(directory.params.suite, directory.network_id, keys.MIX),
        *(keyring.keys[name], directory.cascade[0].public_key),
    )
    mac = hmac(key, start.to_bytes(4) + packet_)[:8]
    return directory.find(name).id.to_bytes(2) + mac + packet_


def rewrite(rig, source, destination, change):
    """From now on, `change` makes another Message of each on this way, or None for a loss."""

    def tamper(sent):
        if (sent.source, sent.destination) != (source, destination):
            return sent.data
        changed = change(Message.parse(sent.data))
        return changed and changed.encode()

    rig.tamper_wired = tamper


def sent(rig, source, destination):
    pair = source, destination
    return [Message.parse(t.data) for t in rig.wire if (t.source, t.destination) == pair]


def last(rig, source, destination):
    return sent(rig, source, destination)[-1]
