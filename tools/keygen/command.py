"""The command `sphinxnet keygen`."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from ..model.directory import NEVER, Directory
from ..model.directory.authorities import AUTHORITIES_MAX
from ..model.directory.expiry import expiry_warning, moment
from ..model.errors import SphinxnetError
from ..model.plan import Member, Plan, Study, advice, faults, promise
from . import founding, groups, options, proposal
from .addresses import resolved
from .folder import AuthorityFolder
from .generate import generate
from .public import Operators

_PROGRESS_STEP = 1000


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
@options.operators("Enrol the authority and the nodes in this file from `sphinxnet key make`.")
@click.option(
    "--threshold",
    type=click.IntRange(1, AUTHORITIES_MAX),
    metavar="K",
    help="How many of those authorities must sign. By default a majority.",
)
def keygen(
    file: Path,
    out: Path,
    base_port: int | None,
    force: bool,
    operators: Operators | None,
    threshold: int | None,
) -> None:
    """Make the keys and the directory of the network that a TOML FILE describes."""
    plan, folder = Study.load(file).plan, AuthorityFolder(out)
    operators = operators or Operators()
    if threshold and not operators.authorities:
        raise SphinxnetError("--threshold needs the authorities' files: give each with --operator")
    if force and operators.authorities:
        raise SphinxnetError("--force could delete an operator's keys: choose another folder")
    if not force:
        folder.refuse_keys(own=bool(operators.authorities))
    members = _members(plan, base_port)
    params = plan.params_at(members)
    for kind, fault in faults.find(members, params).items():
        if kind != faults.SERVER_CLOCK:
            raise SphinxnetError(fault)
        if not plan.network.allow_server_clock:
            raise SphinxnetError(f"{fault}, or set network.allow_server_clock = true")
    enrolled = founding.enrolled(plan, members, operators)

    with _progress("Making keys", len(members)) as step:
        forever = not plan.network.refresh_s
        keyring = generate(members, params, enrolled=enrolled, forever=forever, progress=step)
    directory = keyring.directory
    with _progress("Writing keys", len(keyring.keys)) as step:
        if operators.authorities:
            directory = founding.propose(folder, keyring, operators.authorities, threshold, step)
        else:
            proposal.check_fit(directory)
            folder.create(keyring, force=force, progress=step)

    lacking = proposal.lacking(directory, None)
    what = "a proposal" if lacking else "the directory"
    click.echo(f"Wrote {what} and the keys of {len(keyring.keys)} nodes to {out}")
    for name, keys in enrolled.items():
        click.echo(f"Enrolled {name}: fingerprint {directory.suite.fingerprint(keys.public_key)}")
    click.echo("\n".join(_facts(directory)))
    if keyring.seeds:
        click.echo(
            "Move each node that runs elsewhere with `sphinxnet export`: a copy of its seed "
            "keeps old traffic open."
        )
    if lacking:
        options.tell_lacking(folder.proposal_file, lacking)
    options.warn(promise.gaps(directory).values())
    options.warn([*advice.warnings(plan, members), expiry_warning(directory, time.time())])


def _members(plan: Plan, base_port: int | None) -> list[Member]:
    members = list(map(plan.as_deployed, plan.grouped(groups.shuffle)))
    if base_port is None:
        return resolved(members, plan.params, click.echo)
    if base_port + len(plan.members) > 0xFFFF:
        raise SphinxnetError(
            f"--base-port {base_port} leaves too few ports for {len(plan.members)} nodes"
        )
    return [member.on_loopback(base_port) for member in members]


def _facts(directory: Directory) -> Iterator[str]:
    params = directory.params
    if params.rounds:
        yield (
            f"Every {params.round_s} s a sensor sends {params.upload_size} bytes, which carry "
            f"{params.data_size}. A round passes with a batch of {directory.min_batch} or more."
        )
    elif params.cascade:
        yield from advice.cascade_facts(list(map(Member.of, directory.nodes)), params)
    else:
        yield (
            f"Packets have {params.packet_size} bytes and carry {params.data_size}. An epoch lasts "
            f"{params.epoch_s} s, and a sender waits {params.timeout_ms / 1000:.1f} s for a reply."
        )
    yield promise.statement(directory)
    if directory.routes.expires != NEVER:
        yield f"Renew the directory before {moment(directory.routes.expires)}."


@contextlib.contextmanager
def _progress(label: str, total: int) -> Iterator[Callable[[int], object]]:
    """For large networks: a bar on a terminal, and else a line now and then."""
    hidden = total < _PROGRESS_STEP
    with click.progressbar(length=total, label=label, file=sys.stderr, hidden=hidden) as bar:
        done = 0

        def line(count: int) -> None:
            nonlocal done
            if (done := done + count) % _PROGRESS_STEP == 0:
                click.echo(f"  {done} of {total}", err=True)

        yield bar.update if sys.stderr.isatty() else line
