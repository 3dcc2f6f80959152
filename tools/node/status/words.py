"""Times, counts and causes as an operator would say them."""

from collections.abc import Sequence
from datetime import datetime

from .report import Cause, Facts, Round

_UNITS = (("days", 86_400), ("h", 3600), ("min", 60))

_CAUSES = {
    Cause.THROUGH: "it got through",
    Cause.WARMING_UP: "the clients were still joining",
    Cause.TOO_SMALL: "too few packets of whole groups reach {at}",
    Cause.WRONG_SUM: "{at} finds that the batch is not what the members sent",
    Cause.NO_KEY: "{at} has no packet key",
    Cause.TOO_LATE: "the batch is too late at {at}",
    Cause.OTHER_SERIAL: "{at} has another directory than the first mix",
    Cause.REFUSED: "{at} refuses the batch",
    Cause.NO_RESPONSE: "{at} does not answer",
    Cause.NO_BATCH: "no batch comes from {at}",
    Cause.INCOMPLETE: "a packet or a reply does not get through the cascade",
    Cause.NO_TICKET: "no gateway has a valid ticket for this sensor",
    Cause.HELD_BACK: "this client's group does not get through",
}


def cause(round_: Round) -> str:
    nameless = "any gateway" if round_.cause == Cause.NO_BATCH else "a node of the cascade"
    text = _CAUSES[round_.cause].format(at=round_.at or nameless)
    adds_nothing = round_.detail.removeprefix("it ") in text
    return text if adds_nothing else f"{text} ({round_.detail})"


def beat(facts: Facts) -> str:
    return "round" if facts.kind == "rounds" else "period"


def client(facts: Facts) -> str:
    return "sensor" if facts.kind == "rounds" else "client"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], limit: int = 5) -> str:
    if len(names) > limit:
        return f"{', '.join(names[: limit - 1])} and {len(names) - limit + 1:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def span(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= 2 * size:
            return f"{int(seconds // size):,} {unit}"
    return f"{seconds:.3g} s"


def relative(unix_s: int, now: int) -> str:
    return f"in {span(unix_s - now)}" if unix_s > now else f"{span(now - unix_s)} ago"


def local(unix_s: int, now: int) -> str:
    then, today = datetime.fromtimestamp(unix_s), datetime.fromtimestamp(now).date()
    return then.strftime("%H:%M:%S" if then.date() == today else "%Y-%m-%d %H:%M")


def moment(unix_s: int, now: int) -> str:
    return f"{local(unix_s, now)} ({relative(unix_s, now)})"
