"""The command `sphinxnet size`."""

import json
from dataclasses import asdict
from pathlib import Path

import click
from rich.console import Console

from . import footprint, tables

FORMAT_VERSION = 1


@click.command()
@click.argument("elf", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
def size(elf: Path, as_json: bool) -> None:
    """Show the flash and RAM that each part of a board's image takes.

    Needs the linker's map, which RIOT leaves beside ELF.
    """
    parts = footprint.measure(elf)
    if as_json:
        sizes = {part: asdict(taken) for part, taken in parts.items()}
        click.echo(json.dumps({"version": FORMAT_VERSION, "parts": sizes}, indent=2))
    else:
        Console(highlight=False).print(tables.memory(parts))
