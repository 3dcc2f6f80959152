"""The command `sphinxnet bench`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import click
from rich.console import Console
from rich.progress import track

from ..model.combs import COMBS_MAX, DEFAULT_COMBS
from ..model.errors import SphinxnetError
from . import linux, plots, scalarmult, tables, toolchain
from .baseline import Baseline
from .cores import CORES, MODEL, Core
from .firmware import Firmware, Report

FORMAT_VERSION = 2
DEFAULT_PACKETS = 32_000
DEFAULT_OUT = Path("results", "bench")

_PATH = click.Path(path_type=Path)


@click.command()
@click.option(
    "--firmware",
    type=_PATH,
    multiple=True,
    metavar="ELF",
    help="Also run this image's packet operations. Repeat it to compare images.",
)
@click.option(
    "--baseline",
    type=_PATH,
    multiple=True,
    metavar="ELF",
    help="Compare with the earlier implementation on this image's X25519. One for each core.",
)
@click.option(
    "--combs",
    type=click.IntRange(1, COMBS_MAX),
    default=DEFAULT_COMBS,
    show_default=True,
    help="The size of a point's table, in combs of 768 bytes.",
)
@click.option("--linux", "on_linux", is_flag=True, help="Also time real nodes on this computer.")
@click.option(
    "--packets",
    type=click.IntRange(10, 32_000),
    help=f"The sensors in a round of --linux.  [default: {DEFAULT_PACKETS}]",
)
@click.option("--profile", is_flag=True, help="Show the functions that take the most cycles.")
@click.option(
    "--out",
    type=_PATH,
    metavar="DIR",
    help=f"The folder for the images' plots.  [default: {DEFAULT_OUT}; with --json, no plots]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the tables.")
def bench(
    firmware: Sequence[Path],
    baseline: Sequence[Path],
    combs: int,
    on_linux: bool,
    packets: int | None,
    profile: bool,
    out: Path | None,
    as_json: bool,
) -> None:
    """Count instructions and estimate cycles on emulated Cortex-M cores, and time Linux mixes.

    Needs arm-none-eabi-gcc.
    """
    if not firmware and (baseline or profile or out):
        raise click.UsageError("--baseline, --profile and --out need --firmware")
    if packets and not on_linux:
        raise click.UsageError("--packets needs --linux")
    images = [Firmware(path) for path in firmware]
    references = _references(baseline, images)

    compiler = f"{toolchain.COMPILER} {toolchain.compiler_version()} {toolchain.OPTIMISATION}"
    figures = {core.name: scalarmult.measure(core) for core in CORES}
    fixed = {core.name: scalarmult.measure_fixed(core, combs) for core in CORES}
    reports = [image.measure() for image in _progress(images, "Images")]
    baselines = {r.emulator.core: Baseline.measure(r) for r in _progress(references, "Baselines")}
    mixes = _time_mixes(packets or DEFAULT_PACKETS) if on_linux else None

    if as_json:
        document = {
            "version": FORMAT_VERSION,
            "compiler": compiler,
            "cycle_model": MODEL,
            "x25519": {name: asdict(row) for name, row in figures.items()},
            "x25519_fixed": {name: asdict(row) for name, row in fixed.items()},
            "linux": mixes and asdict(mixes),
            "firmware": [_describe(report, baselines) for report in reports],
            "baseline": {
                core.name: {
                    "backend": b.backend,
                    "instructions": b.instructions,
                    "cycles": b.cycles,
                }
                for core, b in baselines.items()
            },
        }
        click.echo(json.dumps(document, indent=2))
    else:
        console = Console(highlight=False, markup=False, emoji=False)
        console.print(tables.x25519(figures), "", tables.x25519_fixed(fixed))
        console.print(f"Built by {compiler}.\n")
        _show(console, reports, baselines, profile)
        console.print(f"Run in an emulator, not on hardware. Cycles: {MODEL}.")
        if mixes:
            console.print("", tables.linux(mixes), "", tables.whole_cascade(mixes))
            console.print("Measured on this computer, over loopback.")

    clocked = [report for report in reports if report.hz]
    if clocked and (out or not as_json):
        for file in plots.draw(clocked, baselines, out or DEFAULT_OUT):
            click.echo(f"Wrote {file}", err=as_json)


def _references(paths: Sequence[Path], images: Sequence[Firmware]) -> list[Firmware]:
    references = [Firmware(path) for path in paths]
    cores = [reference.emulator.core for reference in references]
    for reference, core in zip(references, cores, strict=True):
        if cores.count(core) > 1:
            raise SphinxnetError(f"there is more than one --baseline for the {core.name}")
        if all(image.emulator.core is not core for image in images):
            raise SphinxnetError(f"{reference.path} is for the {core.name}, but no --firmware is")
    return references


def _time_mixes(packets: int) -> linux.Figures:
    with Console(stderr=True).status("Timing the Linux nodes, which takes two rounds of a minute"):
        return linux.measure(packets)


def _progress(images: Sequence[Firmware], title: str) -> Iterable[Firmware]:
    console = Console(stderr=True)
    return track(images, title, console=console, transient=True, disable=not console.is_terminal)


def _show(
    console: Console, reports: Sequence[Report], baselines: Mapping[Core, Baseline], profile: bool
) -> None:
    for number, report in enumerate(reports, 1):
        console.print(tables.heading(number, report), soft_wrap=True)
        for table in [tables.operations(report), *(tables.profiles(report) if profile else ())]:
            console.print(table, "")
    if len(reports) > 1:
        console.print(tables.side_by_side(reports), "")
    if baselines:
        console.print(tables.speedups(reports, baselines), "")


def _describe(report: Report, baselines: Mapping[Core, Baseline]) -> dict[str, object]:
    return {
        "path": str(report.path),
        "board": report.board,
        "core": report.core.name,
        "hz": report.hz,
        "x25519_backend": report.backend,
        "flash_bytes": report.flash_bytes,
        "ram_bytes": report.ram_bytes,
        "operations": {
            label: {
                **asdict(cost),
                "ms": report.milliseconds(label),
                "backend_cycles": report.direct[label].cycles if label in report.direct else None,
                "times_faster": tables.speedup(report, label, baselines),
            }
            for label, cost in report.costs.items()
        },
    }
