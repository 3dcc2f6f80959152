"""The reference with a network's keys, for tests that play dishonest gateways, mixes or servers."""

from functools import cache

from reference.primitives import hmac
from reference.rounds import keys, packet, tickets
from reference.rounds.counting import Counting
from reference.rounds.packet import Record
from reference.rounds.wired import REQUEST, Message
from sphinxnet.model.directory import Role

_member_key, _create = cache(keys.member_key), cache(packet.create)


def flipped(data, at):
    changed = bytearray(data)
    changed[at] ^= 1
    return bytes(changed)


def round_of(directory, start):
    params = directory.params
    return packet.Round(
        start, directory.routes_hash, params.max_mixes, params.data_size, params.suite
    )


def members_of(directory):
    return [entry for entry in directory.nodes if entry.roles == Role.CLIENT]


def groups_of(directory):
    """The members' ids, in the order of a request's rows."""
    groups = {}
    for entry in members_of(directory):
        groups.setdefault((0, entry.group) if entry.group else (1, entry.id), set()).add(entry.id)
    return [frozenset(groups[key]) for key in sorted(groups)]


def member_key(keyring, name, other):
    """What a member shares with that entry, a gateway or a mix."""
    directory, peer = keyring.directory, keys.GATEWAY if other.roles == Role.GATEWAY else keys.MIX
    return _member_key(
        directory.params.suite, directory.network_id, peer, keyring.keys[name], other.public_key
    )


def mix_keys(keyring, name):
    return [member_key(keyring, name, mix) for mix in keyring.directory.cascade[:-1]]


def counting_of(keyring, start, rules=Counting):
    directory = keyring.directory
    member_keys = {
        entry.id: mix_keys(keyring, entry.name)
        for entry in members_of(directory)
        if entry.name in keyring.keys
    }
    count = len(members_of(directory))
    min_batch = directory.params.min_batch or max(-(-count // 4), min(count, 2))
    return rules(round_of(directory, start), member_keys, groups_of(directory), min_batch)


def ticket_of(keyring, start, name, mark):
    return tickets.ticket(round_of(keyring.directory, start), mix_keys(keyring, name), mark)


def packet_key(keyring, start, place):
    directory = keyring.directory
    seed = keyring.seeds[directory.cascade[place].name]
    return _private_key(seed, start // directory.params.key_period_s)


@cache
def _private_key(seed, period):
    return seed.private_key(period)


def build(directory, start, name, *records, place=0):
    """A packet that opens as one of that member, and its layers. Anyone can make one.

    A record may be given as its data alone.
    """
    key_set = directory.key_set(start // directory.params.key_period_s)
    ephemeral = hmac(b"ephemeral", repr((start, name, records, place)).encode())
    plaintext = b"".join(
        (r if isinstance(r, Record) else Record(hmac(ephemeral, bytes([n]))[:7], r)).encode()
        for n, r in enumerate(records)
    )
    round_, sender = round_of(directory, start), directory.find(name).id
    return _create(round_, sender, tuple(key_set[place:]), plaintext, ephemeral)


def submit(keyring, start, name, built):
    """The submission of what build() has returned. That takes the member's private key."""
    return counting_of(keyring, start).submit(keyring.directory.find(name).id, *built)


def entry_of(directory, name, submission, flags=0):
    """Of a gateway's request."""
    return directory.find(name).id.to_bytes(2) + bytes([flags]) + submission.encode()


def vouch(keyring, start, name, *records):
    """An entry of a gateway's request, with a new packet."""
    built = build(keyring.directory, start, name, *records)
    return entry_of(keyring.directory, name, submit(keyring, start, name, built))


def request_of(directory, start, batch):
    """To a later mix, with fresh marks."""
    mark = tickets.fresh(start + 2 * directory.params.round_s).encode()
    rows = tuple(bytes([bool(group & batch.members)]) + mark for group in groups_of(directory))
    return Message(
        REQUEST, start, directory.serial, rows=rows, sums=batch.sums, entries=batch.packets
    )


def open_all(keyring, start, data, sender=0, place=0):
    """The records and the layers of a packet as it reaches that place, with all private keys."""
    round_, layers = round_of(keyring.directory, start), []
    for hop in range(place, round_.mixes + 1):
        data, layer = packet.peel(round_, hop, packet_key(keyring, start, hop), data, sender)
        layers.append(layer)
    return packet.read_records(data), layers


def parse(directory, data, *ends):
    """A message between the nodes with these two names."""
    names = [entry.name for entry in directory.cascade]
    link = max(names.index(name) for name in ends if name in names)
    return Message.parse(data, link, directory.params.max_mixes, directory.params.data_size)


def rewrite(rig, source, destination, change):
    """From now on, `change` makes another Message of each on this way, or None for a loss."""

    def tamper(sent):
        if (sent.source, sent.destination) != (source, destination):
            return sent.data
        changed = change(parse(rig.directory, sent.data, source, destination))
        return changed and changed.encode()

    rig.tamper_wired = tamper


def sent(rig, source, destination):
    pair = source, destination
    on_the_way = (t.data for t in rig.wire if (t.source, t.destination) == pair)
    return [parse(rig.directory, data, *pair) for data in on_the_way]


def last(rig, source, destination):
    pair = source, destination
    data = next(t.data for t in reversed(rig.wire) if (t.source, t.destination) == pair)
    return parse(rig.directory, data, *pair)
