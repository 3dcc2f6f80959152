"""The part of the observer of free routes in a run's results."""

from collections.abc import Sequence
from typing import Any

from ...model.directory import Directory, Role
from ...radio import pcap
from ..observer.continuous import observe
from ..observer.insiders import carriers
from ..observer.score import Floats, score, score_singly, top1
from ..observer.sniffer import sniff
from .air import CAPTURE
from .ledger import Ledger, Message
from .platform import Deployment, Run


def measure(
    run: Run, deployment: Deployment, ledger: Ledger
) -> tuple[dict[str, Any], dict[str, dict[str, float]]]:
    """The means for summary.json, and the columns of each delivered message, by payload."""
    if "channel" not in run.extras:
        return {}, {}
    directory, faults = deployment.directory, run.plan.faults
    messages = sorted(
        (
            message
            for message in ledger.messages.values()
            # plain UDP leaves nothing to infer: its frames name the sender
            if message.delivered_s is not None and run.plan.traffic.protocol == "sphinx"
        ),
        key=lambda message: message.delivered_s or 0,
    )
    transfers = sniff(pcap.read(run.out / CAPTURE), directory) if messages else []

    def keys(role: Role, count: int | None = None) -> dict[int, bytes]:
        return {node.id: deployment.keys[node.name] for node in directory.having(role)[:count]}

    brought = carriers(transfers, keys(Role.SERVER), directory)
    verdict = observe(
        transfers,
        [brought.get(bytes.fromhex(message.id)) for message in messages],
        directory,
        deployment.forward_s,
        keys(Role.MIX, faults.dishonest_mixes) | keys(Role.SERVER, faults.dishonest_servers),
    )

    clients = _places(directory, Role.CLIENT)
    senders = [clients[message.sender] for message in messages]
    forward = score_singly(verdict.forward, senders, "observer_forward_")
    both = score(verdict.both, senders)
    summary = forward.summary | both.summary
    if run.plan.traffic.one_server:
        summary["observer_server_top1"] = _server_top1(verdict.liking, messages, directory)
    rows = zip(messages, forward.rows, both.rows, strict=True)
    return summary, {message.payload: one | two for message, one, two in rows}


def _server_top1(liking: Floats, messages: Sequence[Message], directory: Directory) -> float | None:
    clients, servers = _places(directory, Role.CLIENT), _places(directory, Role.SERVER)
    chosen = {clients[message.sender]: servers[message.recipient] for message in messages}
    if not chosen:
        return None
    return round(float(top1(liking[list(chosen)], list(chosen.values())).mean()), 4)


def _places(directory: Directory, role: Role) -> dict[str, int]:
    return {node.name: place for place, node in enumerate(directory.having(role))}
