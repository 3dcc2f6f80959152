"""The report's plots, in their order."""

from collections.abc import Callable, Sequence

from matplotlib.figure import Figure

from . import compared, curves, metered, single
from .cases import Case
from .style import CASES_MAX, Plot

_Draw = Callable[[Sequence[Case]], Figure | None]


def _either(for_one: _Draw | None, for_several: _Draw | None) -> _Draw:
    def draw(cases: Sequence[Case]) -> Figure | None:
        chosen = for_one if len(cases) == 1 else for_several
        return chosen(cases) if chosen else None

    return draw


PLOTS = [
    Plot(
        "outcomes",
        "What became of the messages",
        "The figure is the acknowledged share.",
        _either(None, compared.outcomes),
    ),
    Plot(
        "timeline",
        "Over time",
        f"With the first seed, of at most {CASES_MAX} cases.",
        curves.over_time,
    ),
    Plot(
        "latency",
        "Latency",
        "Of the acknowledged messages.",
        _either(single.latency, compared.latency),
    ),
    Plot(
        "losses",
        "Drops by cause",
        "Datagrams and frames that nodes dropped, as their counters name them. Most are repaired, "
        "and so cost no message. gnrc_radio is a frame that the radio has given up.",
        _either(single.losses, compared.losses),
    ),
    Plot(
        "channel",
        "Channel use",
        "With link-layer acknowledgements and repeats.",
        _either(None, compared.channel),
    ),
    Plot(
        "nodes",
        "Each node's load and energy",
        "With the first seed. The current follows from the board's data sheets.",
        _either(single.nodes, None),
    ),
    Plot(
        "sleep",
        "A sensor's radio and current",
        "The mean of the clients. The current follows from the data sheets of the board above.",
        _either(None, compared.sleep),
    ),
    Plot(
        "anonymity",
        "Anonymity",
        "An observer of all frames tries to name the sender of each delivered message.",
        _either(None, compared.anonymity),
    ),
    Plot(
        "linked",
        "Anonymity against linked messages",
        "The observer knows that these messages have one sender, and tries to name it.",
        curves.linked,
    ),
    Plot(
        "energy",
        "Energy",
        "What all nodes of a role spent above idle, for each acknowledged message. The line is the "
        "standard error from the meter's noise.",
        metered.energy,
    ),
    Plot(
        "power",
        "Power",
        f"The mean node of each role, in the first run of up to {CASES_MAX} cases. The nodes are "
        "set up between the idle time and the traffic.",
        metered.power,
    ),
]
