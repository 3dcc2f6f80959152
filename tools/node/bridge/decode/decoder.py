"""Turns the messages of one round in the spool into what is published.

TOPIC/ZONE/NAME        this round's figure, retained
TOPIC/ZONE/NAME/late   a figure of readings from an earlier round
TOPIC/undecoded        a message that is not, or not wholly, in a figure

A name may never come in time, as when its pack takes several rounds. Then its latest late figure
stands in for this round's.
"""

import asyncio
import json
from collections import defaultdict
from typing import Any

from .... import senml
from ...tally import Tally
from ..spool.store import Arrival, Publication, Series, Spool
from . import figures, home_assistant
from .figures import Subject

NAMES_MAX = 1000
"""Pairs of a zone and a name. Each is a retained topic and an entity."""
SILENT_S = 7 * 86_400
"""A name that is not heard for so long makes room for a new one."""
FIGURES_MAX = 10_000
"""In one round."""
_MESSAGES_AT_ONCE = 256

_Name = tuple[str, str]


class Decoder:
    def __init__(self, spool: Spool, root: str, tally: Tally) -> None:
        self._spool, self._root, self._tally = spool, root, tally
        self.names = len(spool.series())
        tally.counts["senml_undecoded"] = 0

    async def decode(self, round_: int, round_s: int) -> None:
        """Raises SpoolError, and has then changed nothing."""
        arrivals = self._spool.arrivals(round_)
        work = _Round(self._root, round_, round_s)
        for count, (row, arrival) in enumerate(arrivals.items(), 1):
            work.add(row, arrival)
            if count % _MESSAGES_AT_ONCE == 0:
                await asyncio.sleep(0)  # the batch's replies must not wait for this
        work.finish(arrivals, self._spool.series())
        self._spool.exchange(arrivals, work.publications, work.series.values())
        self.names = len(work.series)
        for cause in work.apart.values():
            text = f"a message is published at {self._root}/undecoded: {cause}"
            self._tally.warn("senml_undecoded", text)


class _Round:
    def __init__(self, root: str, round_: int, round_s: int) -> None:
        self._root, self._round, self._round_s = root, round_, round_s
        self.series: dict[_Name, Series] = {}
        self.publications: list[Publication] = []
        self.apart: dict[int, str] = {}
        """By a message's row: why it is published apart."""
        self._readings = defaultdict[Subject, list[tuple[int, Any]]](list)
        self._silent: list[Series] = []
        """Those that may make room, the longest silent last."""

    def add(self, row: int, arrival: Arrival) -> None:
        try:
            readings = senml.readings(arrival.data, arrival.time)
        except senml.NotSenml as error:
            self.apart[row] = str(error)
            return
        for reading in readings:
            about = figures.subject(reading, arrival.time, self._round_s)
            self._readings[about].append((row, reading.value))

    def finish(self, arrivals: dict[int, Arrival], known: list[Series]) -> None:
        """What most readings agree on comes first, so that a single sender cannot crowd it out."""
        self.series = {(old.zone, old.name): old for old in known}
        heard = {(about.zone, about.name) for about in self._readings}
        for old in sorted(known, key=lambda old: -old.seen):
            if old.seen < self._round - SILENT_S and (old.zone, old.name) not in heard:
                self._silent.append(old)

        chosen: dict[tuple[int, str, str], Subject] = {}
        for about in sorted(self._readings, key=self._rank):
            if (about.time, about.zone, about.name) in chosen:
                self._set_apart(about, "most readings of that name have another unit or type")
            elif len(chosen) >= FIGURES_MAX:
                self._set_apart(about, f"its round has more than {FIGURES_MAX} figures")
            elif not self._admit(about):
                self._set_apart(about, f"there are {NAMES_MAX} names already")
            else:
                chosen[about.time, about.zone, about.name] = about
        in_order = sorted(chosen.values())
        latest = {(about.zone, about.name): about for about in in_order}
        for about in in_order:
            self._publish(about, is_latest=about == latest[about.zone, about.name])
        self.publications += [
            Publication(f"{self._root}/undecoded", arrivals[row].data, arrivals[row].time)
            for row in sorted(self.apart)
        ]

    def _rank(self, about: Subject) -> tuple[bool, bool, int]:
        is_new = (about.zone, about.name) not in self.series
        return about.time < self._round, is_new, -len({row for row, _ in self._readings[about]})

    def _set_apart(self, about: Subject, cause: str) -> None:
        self.apart |= {row: cause for row, _ in self._readings[about]}

    def _admit(self, about: Subject) -> bool:
        name = about.zone, about.name
        if name not in self.series:
            if len(self.series) >= NAMES_MAX and not self._make_room():
                return False
            self.series[name] = Series(*name, about.kind, about.unit, self._round)
        self.series[name] = self.series[name]._replace(seen=self._round)
        return True

    def _make_room(self) -> bool:
        if not self._silent:
            return False
        old = self._silent.pop()
        del self.series[old.zone, old.name]
        cleared = Publication(self._topic(old.zone, old.name), b"", self._round, retain=True)
        self.publications += [home_assistant.withdrawal(self._root, old), cleared]
        return True

    def _publish(self, about: Subject, *, is_latest: bool) -> None:
        name = about.zone, about.name
        topic, series, in_time = self._topic(*name), self.series[name], about.time >= self._round
        made = figures.figure(about, [value for _, value in self._readings[about]])
        data = json.dumps(made, separators=(",", ":")).encode()
        if not in_time:
            self.publications.append(Publication(f"{topic}/late", data, about.time))
        if in_time or (is_latest and not series.punctual and about.time > series.stated):
            self.series[name] = series._replace(stated=about.time, punctual=in_time)
            self._announce(about, topic)
            self.publications.append(Publication(topic, data, about.time, retain=True))

    def _announce(self, about: Subject, topic: str) -> None:
        name = about.zone, about.name
        old = self.series[name]
        new = self.series[name] = old._replace(kind=about.kind, unit=about.unit, announced=True)
        if home_assistant.component(new) != home_assistant.component(old):
            self.publications.append(home_assistant.withdrawal(self._root, old))
        if new != old:
            self.publications.append(home_assistant.announcement(self._root, topic, new))

    def _topic(self, zone: str, name: str) -> str:
        """Of all that SenML allows in a name, only the slash means something in a topic."""
        return "/".join([self._root, *(part.replace("/", "%2F") for part in (zone, name))])
