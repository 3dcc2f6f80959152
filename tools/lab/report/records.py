"""A run's tables, read back. A row that cannot be read is an error, and is never left out."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from ...model import files
from ...model.errors import SphinxnetError
from ...model.plan.section import AnyCase
from ..run.ledger import Outcome
from ..run.results import MESSAGES, NODES, SUMMARY
from ..run.timeline import TIMELINE

_BYTES_MAX = 1 << 30

Columns = dict[str, NDArray[np.float64]]


class _Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


_Kind = TypeVar("_Kind", bound=_Row)


class _Message(_Row):
    outcome: Annotated[Outcome, AnyCase]
    offered_s: float
    finished_s: float | None = None


class Node(_Row):
    name: str
    roles: str
    frames: int | None = None
    radio_on_share: float | None = None
    processor_share: float | None = None
    current_ua: float | None = None
    transmitted: int | None = None
    pool_max: int | None = None


class _Moment(_Row):
    time_s: float
    offered: float
    acknowledged: float
    discarded: float
    refused: float
    airtime_s: float | None = None
    pool_mean: float | None = None
    pool_max: float | None = None
    batch: float | None = None


def latencies_s(folder: Path, offered: int, acknowledged: int) -> list[float]:
    """Of the acknowledged messages. The counts are those that the table must have."""
    path, rows, times = folder / MESSAGES, 0, []
    for message in _read(path, _Message):
        rows += 1
        if message.outcome == "acknowledged" and message.finished_s is not None:
            times.append(message.finished_s - message.offered_s)
    if (rows, len(times)) != (offered, acknowledged):
        raise SphinxnetError(
            f"{path} has {rows} messages, {len(times)} of them acknowledged, but {SUMMARY} has "
            f"{offered} and {acknowledged}"
        )
    return times


def nodes(folder: Path) -> list[Node]:
    """Results of earlier versions have none."""
    return list(_read(folder / NODES, Node)) if (folder / NODES).exists() else []


def timeline(folder: Path) -> Columns:
    """The columns that have figures. Results of earlier versions have none."""
    moments = list(_read(folder / TIMELINE, _Moment)) if (folder / TIMELINE).exists() else []
    moments = list({moment.time_s: moment for moment in moments}.values())
    columns = {
        name: np.array([getattr(moment, name) for moment in moments], dtype=float)
        for name in _Moment.model_fields
    }
    return {name: values for name, values in columns.items() if np.isfinite(values).sum() > 1}


def _read(path: Path, kind: type[_Kind]) -> Iterator[_Kind]:
    table = csv.DictReader(io.StringIO(files.read_text(path, _BYTES_MAX), newline=""))
    try:
        for name, field in kind.model_fields.items():
            if field.is_required() and name not in (table.fieldnames or ()):
                raise SphinxnetError(f"{path} has no column {name!r}")
        for row in table:
            if None in row or None in row.values():
                raise csv.Error("its cells do not match the header")
            if cells := {name: text.strip() for name, text in row.items() if text.strip()}:
                yield kind.model_validate(cells)
    except csv.Error as error:
        raise SphinxnetError(
            f"{path} has a damaged row in line {table.line_num}: {error}"
        ) from None
    except ValidationError as error:
        first = error.errors()[0]
        value = "" if first["type"] == "missing" else f" = {first['input']!r}"
        raise SphinxnetError(
            f"{path} has a damaged row in line {table.line_num}: {first['loc'][0]}{value}: "
            f"{first['msg']}"
        ) from None
