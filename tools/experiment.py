"""The command `sphinxnet run`."""

from pathlib import Path
from typing import Any

import click

from .lab.report import page
from .lab.run import faults, limits
from .lab.run.native import Native
from .lab.run.platform import Platform
from .lab.run.progress import Display
from .lab.run.results import SUMMARY
from .lab.run.study import run_study
from .lab.sim.platform import Simulator
from .model.errors import SphinxnetError
from .model.plan import Study


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--on",
    "where",
    required=True,
    type=click.Choice(["sim", "native", "iotlab"], case_sensitive=False),
    help="The simulator, RIOT native processes, or boards of FIT IoT-LAB.",
)
@click.option(
    "--out", type=click.Path(path_type=Path), help="The folder to write [default: results/FILE-ON]."
)
@click.option("--firmware", type=click.Path(path_type=Path), help="An ELF image of app/.")
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
@click.option("--force", is_flag=True, help="Overwrite the results that the folder has.")
@click.option(
    "--attach",
    type=click.IntRange(1),
    metavar="ID",
    help="iotlab: use this experiment's nodes, and leave it running.",
)
@click.option("--keep", is_flag=True, help="iotlab: leave the new booking running.")
@click.option(
    "--via",
    type=click.Choice(["ssh", "direct"], case_sensitive=False),
    help="iotlab: how to reach the nodes [default: direct on the site's front end, else ssh].",
)
@click.option("--dry-run", is_flag=True, help="iotlab: show what would be done; needs no account.")
def run(
    file: Path,
    where: str,
    out: Path | None,
    firmware: Path | None,
    seed: int,
    force: bool,
    **iotlab: Any,
) -> None:
    """Run the experiment that a TOML FILE describes.

    Ctrl-C stops the nodes and keeps the results so far.
    """
    study = Study.load(file)
    for point in study.points:
        faults.check(point.plan)
        limits.check_amount(point.plan)
    out = out or Path("results", f"{file.stem}-{where}")
    if where == "iotlab":
        from .iotlab.command import choose

        if not (platform := choose(study, firmware, **iotlab)):
            return
    elif given := [name for name, value in iotlab.items() if value]:
        raise SphinxnetError(f"--{given[0].replace('_', '-')} is only for --on iotlab")
    else:
        platform = _platform(where, firmware)
    for point in study.points:
        platform.check(point.plan)
    if (out / SUMMARY).exists() and not force:
        raise SphinxnetError(
            f"{out} has results already: choose another folder, or overwrite them with --force"
        )
    try:
        limits.check_disk(study, out)
        with Display() as display:
            run_study(platform, study, seed, out, display)
    except OSError as error:
        raise SphinxnetError(f"cannot run into {out}: {error}") from error
    finally:
        if (out / SUMMARY).exists():
            click.echo(f"Results: {out / SUMMARY}")
            click.echo(f"Report: {page.write([out], out)}")


def _platform(where: str, firmware: Path | None) -> Platform:
    if where == "sim":
        return Simulator()
    if not firmware:
        raise SphinxnetError(f"--on {where} needs --firmware, with an image built from app/")
    return Native(firmware)
