"""What the observer's scores mean, in a sentence for each case."""

from dataclasses import dataclass

from .cases import Case

_NOISE = 1.25
"""A score from a few hundred messages can be this much above its true value."""


@dataclass(frozen=True)
class Verdict:
    label: str
    hides: bool
    """Whether senders are hidden among all clients, or at least in their groups."""
    finding: str
    scores: str


def of(case: Case) -> Verdict | None:
    """By the best that the observer does: from one message, linked ones, or a whole stream."""
    if (single := case.observed("observer_top1")) is None:
        return None
    best = max(single, case.best_linked or 0)
    clients, group = case.first.clients, case.first.parameters.get("group")
    if clients < 2:
        hides, finding = False, "With one client, nothing is hidden."
    elif best <= _NOISE / clients:
        hides, finding = True, "The observer does no better than chance."
    elif isinstance(group, int) and group > 1 and best <= _NOISE / group:
        hides, finding = True, f"Each sender stays hidden in its group of at least {group}."
    elif best > 0.5:
        hides, finding = False, "The observer can name senders."
    else:
        hides, finding = False, "The observer does better than chance."
    scores = f"The observer's first guess is right for {single:.1%} of single messages"
    if case.best_linked:
        scores += f", and at best for {best:.1%} with linked ones"
    return Verdict(case.label, hides, finding, f"{scores}. Chance is {1 / max(1, clients):.1%}.")
