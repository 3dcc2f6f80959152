"""Every message of a run, and what became of it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Outcome = Literal["open", "refused", "acknowledged", "discarded"]


@dataclass(slots=True)
class Message:
    """A row of messages.csv."""

    sender: str
    recipient: str
    payload: str
    offered_s: float
    id: str = ""
    sent_s: float | None = None
    delivered_s: float | None = None
    finished_s: float | None = None
    outcome: Outcome = "open"
    refusal: str = ""
    transmissions: int = 0
    deliveries: int = 0
    results: int = 0


class Ledger:
    def __init__(self, now: Callable[[], float]) -> None:
        self.messages: dict[str, Message] = {}
        """By payload, in the order in which they were offered."""
        self.open: dict[str, Message] = {}
        self.outcomes: Counter[Outcome] = Counter()
        """Of those that are no longer open."""
        self.wrong_payloads = 0
        """Deliveries of what nobody sent to that node."""
        self._now: Callable[[], float] = lambda: round(now(), 3)

    def offer(self, sender: str, recipient: str, payload: str) -> Message:
        message = Message(sender, recipient, payload, self._now())
        self.messages[payload] = self.open[payload] = message
        return message

    def refused(self, message: Message, cause: str) -> None:
        message.outcome, message.refusal = "refused", cause
        self.outcomes["refused"] += 1
        del self.open[message.payload]

    def transmitted(self, message: Message) -> None:
        message.transmissions += 1
        if message.sent_s is None:
            message.sent_s = self._now()

    def delivered(self, recipient: str, payload: str) -> None:
        message = self.messages.get(payload)
        if not message or message.recipient != recipient:
            self.wrong_payloads += 1
            return
        message.deliveries += 1
        if message.delivered_s is None:
            message.delivered_s = self._now()

    def finished(self, message: Message, *, acknowledged: bool) -> None:
        message.results += 1
        if self.open.pop(message.payload, None):
            message.outcome = "acknowledged" if acknowledged else "discarded"
            message.finished_s = self._now()
            self.outcomes[message.outcome] += 1

    def abandon(self, sender: str) -> None:
        """It has lost its power, and its open messages with that."""
        for message in [message for message in self.open.values() if message.sender == sender]:
            self.finished(message, acknowledged=False)
