"""Plots of the power that a testbed has measured."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from .cases import Case
from .style import BLUE, CASES_MAX, GREY, ORANGE, PALETTE, panels, rows


def energy(cases: Sequence[Case]) -> Figure | None:
    named = dict.fromkeys(role for case in cases for run in case.energies for role in run.roles)
    if not (roles := [role for role in named if any(case.energy_mj(role) for case in cases)]):
        return None
    figure, by_role = rows([case.label for case in cases], *["mJ a message"] * len(roles))
    for axes, role in zip(by_role, roles, strict=True):
        found = [case.energy_mj(role) for case in cases]
        means, errors = zip(*(each or (0, 0) for each in found), strict=True)
        drawn = axes.barh(range(len(cases)), means, xerr=errors, color=BLUE, ecolor=ORANGE)
        axes.bar_label(drawn, [f"{each[0]:,.1f}" if each else "" for each in found], padding=3)
        axes.set_title(role, fontsize="medium")
        axes.margins(x=0.3)
        if axes is not by_role[0]:
            axes.sharex(by_role[0])
    return figure


def power(cases: Sequence[Case]) -> Figure | None:
    measured = [(case.label, case.energies[0]) for case in cases if case.energies]
    if not (measured := measured[:CASES_MAX]):
        return None
    figure, each = panels(0.8 + 2.2 * len(measured), down=len(measured))
    for axes, (label, run) in zip(each, measured, strict=True):
        axes.axvspan(*run.idle_s, color=GREY, alpha=0.2, linewidth=0, label="idle")
        axes.axvline(0, color=GREY, linewidth=1)
        for (role, figures), colour in zip(run.roles.items(), cycle(PALETTE)):
            above = np.array(run.power_mw.get(role, []), dtype=float) - figures.idle_mw
            edges = np.linspace(run.idle_s[0], run.traffic_s, len(above) + 1)
            middles, known = (edges[:-1] + edges[1:]) / 2, np.isfinite(above)
            axes.plot(middles[known], above[known], color=colour, label=role)
        axes.set_title(label, fontsize="medium", loc="left")
        axes.set_ylabel("mW above idle")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    each[-1].set_xlabel("seconds from the start of the traffic")
    return figure
