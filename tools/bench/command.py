"""The command `sphinxnet bench`."""

import json
from collections.abc import Mapping
from dataclasses import asdict

import click
from rich.console import Console
from rich.table import Table

from . import scalarmult, toolchain
from .cores import CORES, MODEL

FORMAT_VERSION = 1


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
def bench(as_json: bool) -> None:
    """Count instructions and estimate cycles on emulated Cortex-M cores.

    Needs arm-none-eabi-gcc.
    """
    compiler = f"{toolchain.COMPILER} {toolchain.compiler_version()} {toolchain.OPTIMISATION}"
    figures = {core.name: scalarmult.measure(core) for core in CORES}

    if as_json:
        report = {
            "version": FORMAT_VERSION,
            "compiler": compiler,
            "cycle_model": MODEL,
            "x25519": {name: asdict(row) for name, row in figures.items()},
        }
        click.echo(json.dumps(report, indent=2))
    else:
        console = Console(highlight=False)
        console.print(_table(figures))
        console.print(f"Built by {compiler}. Run in an emulator, not on hardware.")
        console.print(f"Cycles: {MODEL}.")


def _table(figures: Mapping[str, scalarmult.Figures]) -> Table:
    table = Table("core", title="One X25519 scalar multiplication")
    for heading in (
        "instructions\n(counted)",
        "cycles\n(estimated)",
        "code\n(bytes)",
        "peak stack\n(bytes)",
    ):
        table.add_column(heading, justify="right")
    for name, row in figures.items():
        numbers = (row.instructions, row.cycles, row.code_bytes, row.stack_bytes)
        table.add_row(name, *(f"{number:,}" for number in numbers))
    return table
