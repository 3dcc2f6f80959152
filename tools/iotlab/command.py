"""The part of `sphinxnet run` that is particular to --on iotlab."""

import contextlib
from pathlib import Path

import click

from ..lab.run.platform import Platform
from ..model.plan import Study
from .image import Image, RouterImage
from .outline import outline
from .platform import IotLab, Options


def choose(
    study: Study,
    firmware: Path | None,
    router: Path | None,
    *,
    attach: int | None,
    keep: bool,
    via: str | None,
    dry_run: bool,
) -> Platform | None:
    """None after a dry run."""
    image = Image.load(firmware) if firmware else None
    options = Options(image, attach, keep, via, RouterImage.load(router) if router else None)
    options.check(study)
    if dry_run:
        click.echo("\n".join(outline(study, options)))
        return None
    return IotLab(options, _say)


def _say(text: str) -> None:
    # after a hang-up there is no terminal, and the booking must still be stopped
    with contextlib.suppress(OSError):
        click.echo(text, err=True)
