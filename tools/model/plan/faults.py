"""What cannot work or is unsafe in a network, as far as its directory shows."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from ..capacity import CHANNEL_WARN, cascade_capacity, channel_capacity
from ..directory import Params, Role
from .groups import sizes
from .member import Member, radios
from .nodes import with_gateways

UNREACHABLE, SERVER_CLOCK, CHANNEL, BATCH = "unreachable", "server_clock", "channel", "batch"

_ANY = Role.CLIENT | Role.MIX | Role.SERVER | Role.CLOCK
_CONTINUOUS_LINKS = ((Role.MIX, Role.CLIENT | Role.MIX | Role.SERVER), (Role.CLOCK, _ANY))


def find(members: Sequence[Member], params: Params) -> dict[str, str]:
    """An example of each kind that the network has."""
    unreachable = _unreachable_in_rounds if params.rounds else _unreachable
    examples = {
        UNREACHABLE: unreachable(members, params),
        SERVER_CLOCK: _server_clocks(members, params),
        CHANNEL: full_channels(members, params, 1),
        BATCH: _large_batches(members, params),
    }
    return {kind: fault for kind, found in examples.items() if (fault := next(found, None))}


def _unreachable(members: Sequence[Member], params: Params) -> Iterator[str]:
    samples = {(member.kind, member.roles): member for member in reversed(members)}.values()
    for a, b in itertools.permutations(sorted(samples, key=lambda member: member.id), 2):
        talk = any(a.roles & others and b.roles & role for role, others in _CONTINUOUS_LINKS)
        if talk and not _reach(a, b, params):
            yield _apart(a, b)


def _reach(a: Member, b: Member, params: Params) -> bool:
    """One machine has both versions of IP. But a continuous cascade knows a node by its address."""
    return a.kind == b.kind or (_scope(a) == _scope(b) == "loopback " and not params.cascade)


def _apart(a: Member, b: Member) -> str:
    return (
        f"{a.name} ({a.kind}) and {b.name} ({b.kind}) cannot reach each other: give them "
        "addresses of one kind"
    )


def _unreachable_in_rounds(members: Sequence[Member], params: Params) -> Iterator[str]:
    """The cascade's links are TCP, from any address. It may share a machine with its gateways."""
    wired = [member for member in members if member.roles != Role.CLIENT]
    scopes = {member: _scope(member) for member in wired}
    cascade = [member for member in wired if member.roles != Role.GATEWAY]
    if "" in scopes.values() and any(scopes[member] != "loopback " for member in cascade):
        for member in filter(scopes.get, cascade):
            yield (
                f"{member.name} has a {scopes[member]}address, which the other machines cannot "
                "reach: give it an address or a host name"
            )
    # A sensor on a radio reaches any gateway, through a border router.
    gateways = {member.kind: member for member in wired if member.roles == Role.GATEWAY}
    on_air = {member.id for member in radios(members)}
    for member in members:
        is_wired_sensor = member.roles == Role.CLIENT and member.id not in on_air
        if is_wired_sensor and not any(_reach(member, one, params) for one in gateways.values()):
            yield _apart(member, next(iter(gateways.values())))


def _scope(member: Member) -> str:
    """Empty for a global address."""
    if member.host:
        return "loopback " if member.host == "localhost" else ""
    return member.kind.partition("IPv")[0]


def _server_clocks(members: Sequence[Member], params: Params) -> Iterator[str]:
    """The first mix of a cascade sees each start anyway."""
    mixes = (member for member in members if member.roles & Role.MIX)
    first_mix = next(mixes, None) if params.cascade else None
    for member in members:
        if Role.SERVER | Role.CLOCK in member.roles and member != first_mix:
            yield (
                f"{member.name} is a server and a clock, so a client that boots shows itself to it "
                "just before its first message: make a mix or a node of its own the clock"
            )


def _large_batches(members: Sequence[Member], params: Params) -> Iterator[str]:
    """What passes whole or not at all has to fit into a round."""
    if not params.rounds:
        return
    least = params.least_batch(sum(member.roles == Role.CLIENT for member in members))
    for what, count in (
        ("min_batch is", least),
        ("a group has", max(sizes(members).values(), default=0)),
    ):
        if count > (capacity := cascade_capacity(params)):
            yield (
                f"{what} {count}, and the cascade has time for about {capacity} packets in a "
                "round: use longer rounds"
            )


def full_channels(members: Sequence[Member], params: Params, limit: float) -> Iterator[str]:
    """The sensors of rounds are taken to spread evenly, with a channel a gateway or zone."""
    if not params.rounds:
        return
    names = {member.id: member.name for member in members if member.roles == Role.GATEWAY}
    sensors = [member for member in radios(with_gateways(members)) if member.gateway]
    channels = math.ceil(len({sensor.zone for sensor in sensors}) / len(names))
    for gateway, count in Counter(sensor.gateway for sensor in sensors).most_common():
        share = math.ceil(count / channels) / channel_capacity(params)
        if share > limit:
            yield (
                f"the {count} sensors of {names[gateway]} need {share:.0%} of the turns on a "
                f"channel, and above {CHANNEL_WARN:.0%} it is too full: use more gateways, longer "
                "rounds or a smaller data_size"
            )
