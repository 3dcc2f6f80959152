"""The command `sphinxnet keygen`."""

from pathlib import Path

import click

from ..model.errors import SphinxnetError
from ..model.plan import Study, advice
from .folder import AuthorityFolder
from .generate import NodeKeys, generate


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder to write.")
@click.option(
    "--base-port",
    type=click.IntRange(0, 0xFFFF),
    metavar="P",
    help="Let node N listen on 127.0.0.1, port P + N.",
)
@click.option("--force", is_flag=True, help="Overwrite the keys that the folder has.")
def keygen(file: Path, out: Path, base_port: int | None, force: bool) -> None:
    """Make the keys and the directory of the network that a TOML FILE describes."""
    plan = Study.load(file).plan
    members = plan.members
    if base_port is not None:
        if base_port + len(members) > 0xFFFF:
            raise SphinxnetError(
                f"--base-port {base_port} leaves too few ports for {len(members)} nodes"
            )
        members = [member.on_loopback(base_port) for member in members]

    params = plan.params
    keyring = generate(members, params, enrolled={k: NodeKeys(v) for k, v in plan.enrolled.items()})
    AuthorityFolder(out).create(keyring, force=force)
    click.echo(f"Wrote the directory and the keys of {len(keyring.keys)} nodes to {out}")
    for name, key in plan.enrolled.items():
        click.echo(f"Enrolled {name}: fingerprint {keyring.directory.suite.fingerprint(key)}")
    if plan.rounds:
        return
    click.echo(
        f"Packets have {params.packet_size} bytes and carry {params.data_size}. An epoch lasts "
        f"{params.epoch_s} s, and a sender waits {params.timeout_ms / 1000:.1f} s for a reply."
    )
    for warning in advice.warnings(plan, members):
        click.echo(f"Warning: {warning}", err=True)
