"""The command `sphinxnet key`."""

import os
from pathlib import Path

import click

from ..model import pem
from ..model.errors import SphinxnetError
from ..model.suites import BY_NAME, Suite


@click.group()
def key() -> None:
    """Make a Linux node's key on its own machine, so that the authority never sees it."""


@key.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--suite", type=click.Choice(BY_NAME, case_sensitive=False), default="x25519", show_default=True
)
def generate(file: Path, suite: str) -> None:
    """Write a new private key to FILE, and print its public key."""
    if os.path.lexists(file):
        raise SphinxnetError(f"{file} exists: a key is never overwritten")
    chosen = BY_NAME[suite]
    private_key = chosen.generate(os.urandom)
    pem.write(file, chosen.wrap(private_key))
    _print(chosen, private_key)


@key.command()
@click.argument("file", type=click.Path(path_type=Path))
def show(file: Path) -> None:
    """Print the public key of the private key in FILE."""
    _print(*pem.read(file, *BY_NAME.values()))


def _print(suite: Suite, private_key: bytes) -> None:
    public_key = suite.public_key(private_key)
    click.echo(f"public key: {public_key.hex()}")
    click.echo(f"fingerprint: {suite.fingerprint(public_key)} ({suite.name})")
