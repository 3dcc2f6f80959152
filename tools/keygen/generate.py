"""A new network, in memory."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cryptography.hazmat.primitives.asymmetric import ec

from ..model import suites
from ..model.directory import Directory, Entry, Params
from ..model.plan import Member


@dataclass(frozen=True)
class Keyring:
    """A directory with every secret behind it."""

    directory: Directory
    authority: ec.EllipticCurvePrivateKey
    keys: Mapping[str, bytes] = field(repr=False)
    """Each node's private key, by its name."""

    @cached_property
    def signed(self) -> bytes:
        return self.directory.sign(self.authority)


def generate(
    members: Sequence[Member],
    params: Params,
    random: Callable[[int], bytes] = os.urandom,
    *,
    enrolled: Mapping[str, bytes] | None = None,
) -> Keyring:
    """`enrolled` has public keys by name. Only a simulation replaces `random`."""
    suite, public = suites.BY_ID[params.suite], dict(enrolled or {})
    keys = {member.name: suite.generate(random) for member in members if member.name not in public}
    public |= {name: suite.public_key(key) for name, key in keys.items()}
    nodes = tuple(Entry(m.id, m.name, m.roles, m.endpoint, public[m.name]) for m in members)
    directory = Directory(network_id=random(16), serial=1, params=params, nodes=nodes)
    if enrolled:
        directory.check()
    return Keyring(directory, ec.generate_private_key(ec.SECP256R1()), keys)
