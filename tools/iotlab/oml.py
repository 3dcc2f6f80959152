"""Reading a node's consumption file, which is in OML's text format."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..model.errors import SphinxnetError

_COLUMNS = ("timestamp_s", "timestamp_us", "power")
_LEADING = 3  # each row starts with the sender's clock, the schema and a sequence number


@dataclass(frozen=True)
class Samples:
    unix_s: NDArray[np.float64]
    watts: NDArray[np.float64]

    def between(self, start: float, end: float) -> NDArray[np.float64]:
        return self.watts[(self.unix_s >= start) & (self.unix_s < end)]


def parse(contents: bytes) -> Samples:
    """A last line with no end is left out, as the file may still be growing."""
    lines = contents.decode("ascii", "replace").split("\n")[:-1]
    for line in lines:
        words = line.split()
        if words[:1] == ["schema:"] and len(words) > 3 and words[2].endswith("_consumption"):
            schema, fields = words[1], [word.partition(":")[0] for word in words[3:]]
            break
    else:
        raise SphinxnetError("has no consumption schema" if lines else "is empty")
    if missing := [name for name in _COLUMNS if name not in fields]:
        raise SphinxnetError(f"has no column {missing[0]}")

    places = [_LEADING + fields.index(name) for name in _COLUMNS]
    rows = []
    for number, line in enumerate(lines, 1):
        words = line.split()
        if words[1:2] == [schema] and not words[0].endswith(":"):
            try:
                rows.append([float(words[place]) for place in places])
            except (IndexError, ValueError):
                raise SphinxnetError(f"is damaged in line {number}") from None
    table = np.array(rows).reshape(-1, len(places))
    table = table[np.isfinite(table).all(axis=1)]
    return Samples(table[:, 0] + table[:, 1] / 1e6, table[:, 2])
