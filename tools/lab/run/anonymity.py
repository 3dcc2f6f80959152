"""The observer's part in a run's results."""

import statistics
from typing import Any

from ..observer.score import Delivery, Guess, observe
from ..observer.sniffer import sniff
from ..radio import pcap
from .air import CAPTURE
from .ledger import Ledger
from .platform import Deployment, Run

_COLUMNS = [f"observer_{leg}{name}" for leg in ("forward_", "") for name in Guess._fields]


def measure(
    run: Run, deployment: Deployment, ledger: Ledger
) -> tuple[dict[str, Any], dict[str, dict[str, float]]]:
    """The means for summary.json, and the columns of each delivered message, by payload."""
    if "channel" not in run.extras:
        return {}, {}
    ids = {node.name: node.id for node in deployment.directory.nodes}
    deliveries = {
        message.payload: Delivery(ids[message.sender], ids[message.recipient], message.delivered_s)
        for message in ledger.messages.values()
        # plain UDP leaves nothing to infer: its frames name the sender
        if message.delivered_s is not None and run.plan.traffic.protocol == "sphinx"
    }
    transfers = sniff(pcap.read(run.out / CAPTURE), deployment.directory)
    guesses = observe(
        transfers, list(deliveries.values()), deployment.directory, deployment.forward_s
    )
    rows = {
        payload: dict(zip(_COLUMNS, (round(value, 4) for value in (*one, *both)), strict=True))
        for payload, (one, both) in zip(deliveries, guesses, strict=True)
    }
    means = {
        column: round(statistics.fmean(row[column] for row in rows.values()), 4) if rows else None
        for column in _COLUMNS
    }
    return means, rows
