"""A plan's file. With the table [sweep], it stands for several plans, each run with some seeds."""

import itertools
import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import files
from ..errors import SphinxnetError, brief
from .model import Plan

RUNS_MAX = 1000
_TABLES_MAX = 250_000
"""Of the characters that can begin one, at a kilobyte each. The largest plan has fewer."""
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
"""tomllib's time and memory grow with the square of a key's parts."""


@dataclass(frozen=True)
class Point:
    settings: Mapping[str, Any]
    """The swept values, by `table.key`."""
    plan: Plan


@dataclass(frozen=True)
class Study:
    plan: Plan
    """As it is without the sweep."""
    points: tuple[Point, ...]
    seeds: int

    @classmethod
    def load(cls, path: Path) -> "Study":
        text = files.read_text(path)
        if sum(map(text.count, ".[{")) > _TABLES_MAX or _DEEP_KEY.search(text):
            raise SphinxnetError(f"{path} has more tables, or keys with more dots, than any plan")
        try:
            tables = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            cause = re.sub(r"(?s)^(.{120}).+(.{60})$", r"\1...\2", str(error))
            raise SphinxnetError(f"{path} is not valid TOML: {cause}") from error
        except ValueError as error:
            raise SphinxnetError(f"{path} has a number with too many digits") from error
        except RecursionError as error:
            raise SphinxnetError(f"{path} is not valid TOML: it is nested too deeply") from error
        try:
            return cls._parse(tables)
        except SphinxnetError as error:
            raise SphinxnetError(f"{path}: {error}") from error

    @classmethod
    def _parse(cls, tables: dict[str, Any]) -> "Study":
        sweep = tables.pop("sweep", {})
        if not isinstance(sweep, dict):
            raise SphinxnetError("sweep must be a table")
        plan = Plan.parse(tables)
        seeds = sweep.pop("seeds", 1)
        if type(seeds) is not int or seeds < 1:
            raise SphinxnetError(f"sweep.seeds = {brief(seeds)}: should be a count of 1 or more")
        axes = _axes(sweep)
        if seeds * math.prod(map(len, axes.values())) > RUNS_MAX:
            raise SphinxnetError(f"the sweep has more than {RUNS_MAX} runs")
        grid = [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]
        return cls(plan, tuple(Point(row, _vary(tables, row)) for row in grid), seeds)


def _axes(sweep: Mapping[str, Any]) -> dict[str, list[Any]]:
    axes = {}
    for table, keys in sweep.items():
        named = (
            {f"{table}.{k}": v for k, v in keys.items()}
            if isinstance(keys, dict)
            else {table: keys}
        )
        for name, values in named.items():
            if "." not in name or not isinstance(values, list) or not values:
                raise SphinxnetError(
                    f"sweep has {brief(name)}, but takes only seeds and lines such as "
                    "radio.frame_loss = [0, 0.1]"
                )
            axes[name] = values
    return axes


def _vary(tables: Mapping[str, Any], settings: Mapping[str, Any]) -> Plan:
    varied = dict(tables)
    for name, value in settings.items():
        table, key = name.split(".", 1)
        if not isinstance(varied.get(table, {}), dict):
            raise SphinxnetError(f"cannot sweep {brief(name)}, as its first part is not a table")
        varied[table] = varied.get(table, {}) | {key: value}
    return Plan.parse(varied)
