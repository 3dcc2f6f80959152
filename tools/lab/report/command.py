"""The command `sphinxnet report`."""

from pathlib import Path

import click

from ...model.errors import SphinxnetError
from .page import write


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out", type=click.Path(path_type=Path), help="The folder to write [default: the only FOLDER]."
)
def report(folders: tuple[Path, ...], out: Path | None) -> None:
    """Draw the report of a finished run again, or compare the runs in several FOLDERS."""
    if not out and len(folders) > 1:
        raise SphinxnetError("a comparison needs a folder of its own: give --out")
    click.echo(f"Report: {write(folders, out or folders[0])}")
