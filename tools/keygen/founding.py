"""A new network whose keys, or some of them, were made on the operators' own machines."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..model import files
from ..model.directory import Directory, Signatures, authority_point
from ..model.errors import SphinxnetError
from ..model.plan import Member, Plan
from . import proposal, revision
from .folder import AuthorityFolder
from .generate import Keyring, NodeKeys, is_linked
from .issued import Issued
from .public import Operators
from .review import own_faults


def enrolled(plan: Plan, members: Sequence[Member], operators: Operators) -> dict[str, NodeKeys]:
    roles = {member.name: member.roles for member in members}
    keys = {
        name: NodeKeys.bare(name, key, is_linked(plan.params, roles[name]))
        for name, key in plan.enrolled.items()
    }
    for name, node in operators.nodes.items():
        if name not in roles or name in keys:
            where = "has a public_key for it too" if name in keys else "has no such node"
            raise SphinxnetError(f"an operator's file has keys for {name}, and the plan {where}")
        keys[name] = node.keys(plan.params, roles[name])
    return keys


def propose(
    folder: AuthorityFolder,
    keyring: Keyring,
    authorities: Mapping[str, bytes],
    threshold: int | None,
    progress: Callable[[int], object],
) -> Directory:
    """Write the keys made here, and the first directory with the signature of this folder."""
    threshold = threshold or len(authorities) // 2 + 1
    directory = revision.with_authorities(keyring.directory, threshold, authorities)
    directory = replace(directory, signatures=Signatures())
    proposal.check_fit(directory)
    with folder.locked(make=True):
        folder.refuse_keys(own=True)
        if taken := [name for name in keyring.keys if os.path.lexists(folder.key_file(name))]:
            raise SphinxnetError(
                f"{folder.key_file(taken[0])} exists, but is in no operator's file that was given"
            )
        if fault := next(own_faults(folder, directory, time.time()), None):
            raise SphinxnetError(f"{fault}: run `sphinxnet key make` again")
        if os.path.lexists(folder.authority_key_file):
            key = folder.signing_key()
            if authority_point(key.public_key()) not in authorities.values():
                raise SphinxnetError(
                    f"{folder.authority_key_file} is in no operator's file that was given"
                )
            directory = directory.signed_by(key)
        folder.write_keys(keyring, progress)
        folder.write_trust(directory)
        issued = Issued.first(directory)
        if proposal.lacking(directory, None):
            issued.model_copy(update={"serial": 0}).proposing(directory).save(folder.issued_file)
            files.write(folder.proposal_file, directory.signed)
        else:
            issued.save(folder.issued_file)
            folder.publish(directory, directory.signed)
    return directory
