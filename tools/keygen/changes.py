"""What a directory changes, and what each node then needs, in plain words."""

from collections.abc import Iterator, Sequence

from ..model.directory import NEVER, Directory, Entry, Role
from ..model.directory.expiry import moment
from ..model.suites import fingerprint

_NAMES_TOLD = 8


def describe(old: Directory | None, new: Directory) -> Iterator[str]:
    """Every difference that a signature would vouch for. Without `old`, all is new."""
    yield from _authorities(old, new)
    yield from _parameters(old, new)
    for node in old.nodes if old else ():
        if node.id not in new.by_id:
            yield f"{node.name} ({node.roles.words}) is removed"
    for node in new.nodes:
        if old and node.id in old.by_id:
            yield from _node(old, new, old.by_id[node.id], node)
        else:
            yield f"{node.name} is added: {summary(new, node)}"
    if old and old.version_1 and not new.version_1:
        yield "The directory now has version 2, which sphinxnet 0.1 and its images refuse"
    if not old or old.routes_hash != new.routes_hash:
        yield from _routes(old, new)


def settings(directory: Directory) -> dict[str, object]:
    """The parameters that count in its kind of network."""
    params = directory.params
    unused = ("round_s", "key_period_s") + (() if params.group else ("min_batch", "group"))
    free_only = ("min_mixes", "delay_ms", "cover_ms", "timeout_ms", "link_tries")
    unused += free_only if params.cascade else ("phase_ms",)
    named: dict[str, object]
    named = {k: v for k, v in params.named().items() if k not in unused or params.rounds}
    if named.get("min_batch") == 0:
        named["min_batch"] = f"{directory.min_batch} (follows the clients)"
    if params.rounds:
        derived = ("min_mixes", "max_mixes", "timeout_ms", "tries")
        named = {k: v for k, v in named.items() if (v or k == "answer_ms") and k not in derived}
    return {**named, "suite": directory.suite.name}


def summary(directory: Directory, node: Entry) -> str:
    known = facts(directory, node)
    del known["name"]
    told = [f"id {node.id}", known.pop("roles"), known.pop("address")]
    told += [f"{k} {v}" for k, v in known.items() if v and k != "link key"]
    return ", ".join(filter(None, told))


def authorities_line(directory: Directory) -> str:
    authorities = directory.routes.authorities
    pairs = sorted(zip(directory.authority_names, authorities.keys, strict=True))
    listed = ", ".join(f"{name} ({fingerprint(0, key)})" for name, key in pairs)
    return f"{authorities.threshold} of {listed}"


def facts(directory: Directory, node: Entry) -> dict[str, str]:
    return {
        "name": node.name,
        "roles": node.roles.words,
        "address": node.place,
        "gateway": directory.by_id[node.gateway].name if node.gateway else "",
        "zone": node.zone,
        "group": str(node.group or ""),
        "fingerprint": directory.suite.fingerprint(node.public_key),
        "link key": fingerprint(0, node.link_key) if node.link_key else "",
    }


def _parameters(old: Directory | None, new: Directory) -> Iterator[str]:
    after = settings(new)
    if not old:
        yield "Parameters: " + ", ".join(f"{key} {value}" for key, value in after.items())
        return
    if old.params.cascade != new.params.cascade:
        was, now = ("cascade", "free") if old.params.cascade else ("free", "cascade")
        yield f"The parameter routing changes from {was} to {now}"
    before = settings(old)
    for key in after | before:  # one that is left out is 0, or does not count
        if before.get(key, 0) != after.get(key, 0):
            yield f"The parameter {key} changes from {before.get(key, 0)} to {after.get(key, 0)}"


def _node(old: Directory, new: Directory, before: Entry, node: Entry) -> Iterator[str]:
    if before == node:
        return
    was = facts(old, before)
    for what, value in facts(new, node).items():
        if value != was[what]:
            change = f"from {was[what] or 'none'} to {value or 'none'}"
            yield f"The {what.replace('fingerprint', 'key')} of {before.name} changes {change}"


def _authorities(old: Directory | None, new: Directory) -> Iterator[str]:
    if not old:
        yield f"The authorities are {authorities_line(new)}"
    elif (old.routes.authorities, old.authority_names) != (
        new.routes.authorities,
        new.authority_names,
    ):
        yield f"THE AUTHORITIES CHANGE, from {authorities_line(old)}"
        yield f"  to {authorities_line(new)}"


def _routes(old: Directory | None, new: Directory) -> Iterator[str]:
    routes, before = new.routes, old.routes if old else None
    if routes.cascade != (before.cascade if before else ()):
        yield f"The cascade is {' > '.join(node.name for node in new.cascade)}"
    for node in new.cascade:
        keys = new.packet_keys(node)
        had = old.packet_keys(node) if old and before and node.id in before.cascade else None
        if not had or any(had.of(period) != keys.of(period) for period in keys.periods):
            yield f"{node.name} has new packet keys, for {len(keys.keys)} periods"
    if (routes.notice_serial, routes.notice) != (
        (before.notice_serial, before.notice) if before else (0, b"")
    ):
        yield f"The notice is {str(routes.notice)[1:]}"
    if routes.expires != (before.expires if before else 0):
        yield (
            f"It expires at {moment(routes.expires)}"
            if routes.expires != NEVER
            else "It does not expire"
        )
    if routes.start:
        yield f"The routes are new, and start at {moment(routes.start)}"


def needs(old: Directory, new: Directory, reached: Sequence[Entry]) -> Iterator[str]:
    """Which nodes need what, now that `new` has followed `old`, and has `reached` some."""
    fresh, rekeyed, sensors = list[Entry](), list[Entry](), list[Entry]()
    for node in new.nodes:
        before, is_sensor = old.by_id.get(node.id), new.rounds and node.roles == Role.CLIENT
        if not before or before.public_key != node.public_key:
            (sensors if is_sensor else rekeyed if before else fresh).append(node)
        elif is_sensor and before.endpoint != node.endpoint:
            sensors.append(node)
    yield _handing_out(old, new, reached)

    start = new.routes.start if new.routes != old.routes else 0
    when = f"after {moment(start + old.params.round_s)}" if start else "now"
    if sensors:
        yield f"Provision {_names(sensors)}, or export and start it if it is a Linux node"
        running = {node.group for node in old.nodes if node.group}
        if groups := sorted(running & {node.group for node in sensors}):
            yield f"Until then, group {listed(list(map(str, groups)))} is held back"
    if fresh:
        yield f"Start {_names(fresh)}, with this directory"
    if rekeyed:
        yield f"Restart or provision {_names(rekeyed)} with the new key {when}"
    gone = [node for node in old.nodes if node.id not in new.by_id and node.roles != Role.CLIENT]
    if gone:
        yield f"Switch {_names(gone)} off {when}, and delete what is left in keys/ and state/"
    if new.rounds and len(sensors) < len(new.having(Role.CLIENT)):
        rest = "The other sensors" if sensors else "The sensors"
        yield f"{rest} fetch the routes by themselves" if start else f"{rest} need nothing"
    places = {node.endpoint for node in old.having(Role.GATEWAY)}
    if moved := [node for node in new.having(Role.GATEWAY) if node.endpoint not in places]:
        yield f"Only a sensor without a radio needs this directory, to find {_names(moved)}"


def _handing_out(old: Directory, new: Directory, reached: Sequence[Entry]) -> str:
    have = f"{_names(reached)} {'has' if len(reached) == 1 else 'have'} it"
    if not (old.rounds or old.params.refresh_s):
        if reached:
            return f"{have}; give it to every other node"
        return "give this directory to every node"
    serving = ~Role.CLIENT if old.rounds else Role.CLOCK
    if any(node.roles & serving for node in reached):
        return f"{have}, and the other nodes get it from there"
    hub = "a gateway" if old.rounds else "a clock"
    known = {node.link_key for node in old.having(Role.GATEWAY)}
    if old.rounds and not any(node.link_key in known for node in new.having(Role.GATEWAY)):
        hub = old.cascade[0].name  # it would hang up on a gateway whose key it does not have
    board = "" if old.rounds else ", or `sphinxnet provision` for a board"
    return (
        f"give directory.cbor to {hub}, with `sphinxnet directory accept` in its folder{board}. "
        "The other nodes get it from there"
    )


def listed(words: Sequence[str]) -> str:
    more = len(words) - _NAMES_TOLD
    return ", ".join(words[:_NAMES_TOLD]) + (f" and {more} more" if more > 0 else "")


def _names(nodes: Sequence[Entry]) -> str:
    return listed([node.name for node in nodes])
