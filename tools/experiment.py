"""The command `sphinxnet run`."""

import functools
from pathlib import Path
from typing import Any

import click

from .lab.live.native import NativeRounds
from .lab.report import page
from .lab.run import faults, limits
from .lab.run.native import Native
from .lab.run.platform import Platform
from .lab.run.progress import Display
from .lab.run.results import SUMMARY
from .lab.run.study import Runner, run_plan, run_study
from .lab.sim import long_run
from .lab.sim.platform import Simulator
from .model.errors import SphinxnetError
from .model.plan import Study


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--on",
    "where",
    required=True,
    type=click.Choice(["sim", "model", "native", "iotlab"], case_sensitive=False),
    help="The simulator, its model for long runs of rounds, RIOT native, or FIT IoT-LAB's boards.",
)
@click.option(
    "--out", type=click.Path(path_type=Path), help="The folder to write [default: results/FILE-ON]."
)
@click.option("--firmware", type=click.Path(path_type=Path), help="An ELF image of app/.")
@click.option(
    "--router", type=click.Path(path_type=Path), help="Rounds: an ELF image of app/border_router."
)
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
    router: Path | None,
    seed: int,
    force: bool,
    **iotlab: Any,
) -> None:
    """Run the experiment that a TOML FILE describes.

    Ctrl-C stops the nodes and keeps the results so far.
    """
    study = Study.load(file)
    plans = [point.plan for point in study.points]
    out = out or Path("results", f"{file.stem}-{where}")
    for plan in plans:
        faults.check(plan)
        if plan.parts > 1 and where != "sim":
            raise SphinxnetError("a traffic.size above data_size is only for --on sim")
        (long_run.check if where == "model" else limits.check_amount)(plan)
    if router and not (where in ("native", "iotlab") and all(plan.rounds for plan in plans)):
        raise SphinxnetError("--router is only for a network of rounds, --on native or iotlab")
    if where != "iotlab" and (given := [name for name, value in iotlab.items() if value]):
        raise SphinxnetError(f"--{given[0].replace('_', '-')} is only for --on iotlab")

    runner: Runner = long_run.run
    if where != "model":
        if not (platform := _platform(where, study, firmware, router, iotlab)):
            return
        for plan in plans:
            platform.check(plan)
        runner = functools.partial(run_plan, platform)
    if (out / SUMMARY).exists() and not force:
        raise SphinxnetError(
            f"{out} has results already: choose another folder, or overwrite them with --force"
        )
    try:
        if where != "model":
            limits.check_disk(study, out)
        with Display() as display:
            run_study(runner, study, seed, out, display)
    except OSError as error:
        raise SphinxnetError(f"cannot run into {out}: {error}") from error
    finally:
        if (out / SUMMARY).exists():
            click.echo(f"Results: {out / SUMMARY}")
            click.echo(f"Report: {page.write([out], out)}")


def _platform(
    where: str, study: Study, firmware: Path | None, router: Path | None, iotlab: dict[str, Any]
) -> Platform | None:
    """None after a dry run."""
    if where == "sim":
        return Simulator()
    if where == "iotlab":
        from .iotlab.command import choose

        return choose(study, firmware, router, **iotlab)
    if not firmware:
        raise SphinxnetError(f"--on {where} needs --firmware, with an image built from app/")
    if len(kinds := {point.plan.rounds for point in study.points}) > 1:
        raise SphinxnetError("--on native cannot sweep over both kinds of network")
    return NativeRounds(firmware, router) if kinds.pop() else Native(firmware)
