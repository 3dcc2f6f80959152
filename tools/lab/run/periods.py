"""What a run of a continuous cascade has of its own: the wait for its groups, and its observer."""

import asyncio
import contextlib
from collections import defaultdict
from typing import Any

import numpy as np

from ...console import Console, Refused, Unresponsive
from ...model.directory import Role
from ...radio import pcap
from ...tasks import all_of
from ..observer.cascade import Observer, Offer
from ..observer.score import score, top1
from ..observer.sniffer import notes, sniff
from .air import CAPTURE
from .ledger import Ledger, Message
from .platform import Deployment, Run

SETTLING_PERIODS = 10
"""After these, the traffic begins even if some groups have not got through."""
_POLLS_A_PERIOD = 8


async def settle(run: Run, deployment: Deployment) -> dict[str, Any]:
    """Wait until every client's group has got through. Returns what that adds to the summary."""
    start_s, period_s = run.now(), deployment.directory.params.epoch_s
    waiting = {client.name for client in deployment.directory.having(Role.CLIENT)}

    async def wait_for(console: Console) -> None:
        while run.now() < start_s + SETTLING_PERIODS * period_s:
            with contextlib.suppress(Refused, Unresponsive):
                state = await console.command("sphinx status", "sphinx: state: (.*)")
                if state[1] == "running":
                    return waiting.remove(console.name)
            await asyncio.sleep(period_s / _POLLS_A_PERIOD)
        return None

    await all_of(wait_for(deployment.consoles[name]) for name in sorted(waiting))
    return {"not_joined": sorted(waiting), "settling_s": round(run.now() - start_s, 1)}


def measure(
    run: Run, deployment: Deployment, ledger: Ledger
) -> tuple[dict[str, Any], dict[str, dict[str, float]]]:
    """The means for summary.json, and the columns of each delivered message, by payload."""
    directory = deployment.directory
    streams = defaultdict[str, list[Message]](list)
    for message in ledger.messages.values():
        streams[message.sender].append(message)
    if "channel" not in run.extras or not any(m.deliveries for m in ledger.messages.values()):
        return {}, {}
    observer = Observer(
        sniff(pcap.read(run.out / CAPTURE), directory),
        notes(pcap.read(run.out / CAPTURE), directory),
        directory,
        {node.id: deployment.keys[node.name] for node in directory.nodes},
        run.plan.faults.dishonest_mixes,
    )

    delivered: list[Message] = []
    beliefs, senders, wholes = [], [], []
    for place, client in enumerate(directory.having(Role.CLIENT)):
        stream = streams[client.name]
        own = [message for message in stream if message.delivered_s is not None]
        if not own:
            continue
        offers = [
            Offer(m.offered_s, directory.find(m.recipient).id, bytes.fromhex(m.id), m.delivered_s)
            for m in stream
        ]
        beliefs.append(observer.beliefs(offers))
        delivered += sorted(own, key=lambda message: (message.delivered_s, message.id))
        senders += [place] * len(own)
        evidence = np.log(np.maximum(beliefs[-1], np.finfo(float).tiny)).sum(axis=0, keepdims=True)
        wholes.append(float(top1(evidence, [place])[0]))

    scored = score(np.vstack(beliefs), senders)
    summary = scored.summary | {
        "observer_stream_top1": round(float(np.mean(wholes)), 4),
        "observer_stream_top1_max": round(max(wholes), 4),
    }
    return summary, {m.payload: row for m, row in zip(delivered, scored.rows, strict=True)}
