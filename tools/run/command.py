"""The command `sphinxnet run`."""

from pathlib import Path

import click

from ..errors import SphinxnetError
from ..plan import Study
from ..sim.testbed import Simulator
from .native import Native
from .progress import Display
from .results import SUMMARY
from .study import run_study
from .testbed import Testbed


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--on",
    "where",
    required=True,
    type=click.Choice(["sim", "native"], case_sensitive=False),
    help="The simulator, or RIOT native processes.",
)
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder to write.")
@click.option("--firmware", type=click.Path(path_type=Path), help="An ELF image of app/.")
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
@click.option("--force", is_flag=True, help="Overwrite the results that the folder has.")
def run(file: Path, where: str, out: Path, firmware: Path | None, seed: int, force: bool) -> None:
    """Run the experiment that a TOML FILE describes.

    Ctrl-C stops the nodes and keeps the results so far.
    """
    study = Study.load(file)
    testbed = _testbed(where, firmware)
    if (out / SUMMARY).exists() and not force:
        raise SphinxnetError(
            f"{out} has results already: choose another folder, or overwrite them with --force"
        )
    try:
        with Display() as display:
            run_study(testbed, study, seed, out, display)
    except OSError as error:
        raise SphinxnetError(f"cannot run into {out}: {error}") from error
    finally:
        if (out / SUMMARY).exists():
            click.echo(f"Results: {out / SUMMARY}")


def _testbed(where: str, firmware: Path | None) -> Testbed:
    if where == "sim":
        return Simulator()
    if not firmware:
        raise SphinxnetError(f"--on {where} needs --firmware, with an image built from app/")
    return Native(firmware)
