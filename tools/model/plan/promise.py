"""Among how many a directory hides its senders, and what it gives up (docs/specs/security.md)."""

from ..directory import Directory, Role
from ..directory.params import default_batch
from .groups import sizes
from .network import GROUP


def _has_cascade(directory: Directory) -> bool:
    return directory.rounds or directory.params.cascade


def statement(directory: Directory) -> str:
    clients, groups = len(directory.having(Role.CLIENT)), sizes(directory.nodes)
    if clients == 1:
        return "With one client, the network hides nothing."
    if not _has_cascade(directory):
        return "With free routes, whoever hears the radio can name the sender of a stream."
    if not groups:
        return f"Without groups, a sender is hidden among {clients} only while nobody is absent."
    form = "one group, which sends" if len(groups) == 1 else f"{len(groups)} groups, and each sends"
    return (
        f"The {clients} clients form {form} only when it is whole. A sender is hidden among at "
        f"least {min(groups.values())}."
    )


def gaps(directory: Directory) -> dict[str, str]:
    """The settings that give up a part of what the defaults protect, each with its cost."""
    params, clients, found = directory.params, len(directory.having(Role.CLIENT)), {}
    if clients == 1 or not _has_cascade(directory):
        return {}
    if params.group < 2:
        found["group"] = (
            "with group = 1, a client that is absent names its stream, which pauses with it: "
            f"`sphinxnet directory set DIR group={GROUP}` forms groups"
        )
    if directory.min_batch < default_batch(clients):
        found["min_batch"] = (
            f"min_batch = {params.min_batch} lets so few of the {clients} clients through on their "
            "own: with `sphinxnet directory set DIR min_batch=0` it follows their number"
        )
    if params.rounds and params.message_size > params.data_size:
        found["message_size"] = (
            "as message_size is above data_size, a sensor fetches the rest of a long answer, and "
            "a server can name it by that"
        )
    return found
