"""The commands `sphinxnet status` and `sphinxnet reload`."""

import contextlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from pydantic import ValidationError

from ...model import control
from ...model.directory import Role
from ...model.errors import SphinxnetError
from ...model.folder import Folder
from . import problems, text
from .report import Cause, Level, Overview, Problem, Report, Verdict

_AT_ONCE = 32
_SYMPTOMS = (Cause.HELD_BACK, Cause.NO_TICKET, Cause.NO_BATCH, Cause.INCOMPLETE, Cause.TOO_SMALL)
_WRONG, _NO_ANSWER = 1, 2

_folder = click.argument("path", metavar="DIR", type=click.Path(path_type=Path))
_name = click.argument("name", required=False)


class _NoAnswer(click.ClickException):
    exit_code = _NO_ANSWER


@click.command()
@_folder
@_name
@click.option("--json", "as_json", is_flag=True, help="Print all of it as JSON.")
def status(path: Path, name: str | None, as_json: bool) -> None:
    """Say whether the network works, as the nodes that run from DIR on this machine see it.

    The exit status is 0 if all is well, 1 if something is wrong, and 2 if a node does not answer.
    """
    try:
        found = _report(Folder(path), name) if name else overview(Folder(path))
    except SphinxnetError as error:
        raise _NoAnswer(str(error)) from error
    if as_json:
        click.echo(found.model_dump_json(indent=2))
    elif isinstance(found, Report):
        click.echo("\n".join(text.of_node(found)))
    else:
        click.echo("\n".join(text.of_folder(found, int(time.time()))))
    if isinstance(found, Overview) and found.no_answer:
        sys.exit(_NO_ANSWER)
    sys.exit(0 if found.level == Level.OK else _WRONG)


@click.command()
@_folder
@_name
def reload(path: Path, name: str | None) -> None:
    """Make the nodes that run from DIR on this machine take its directory.

    The exit status is 1 if a node refuses that, and 2 if one does not answer.
    """
    folder, worst = Folder(path), 0
    try:
        names = [name] if name else _running(folder)
    except SphinxnetError as error:
        raise _NoAnswer(str(error)) from error
    for each in names:
        try:
            click.echo(f"{each} has directory {control.ask(folder, each, 'reload')}")
        except SphinxnetError as error:
            click.echo(f"Error: {error}", err=True)
            worst = max(worst, _NO_ANSWER if isinstance(error, control.NotRunning) else _WRONG)
    sys.exit(worst)


def overview(folder: Folder) -> Overview:
    """The node that knows most comes first. A problem that several nodes see is told once."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        asked = {name: pool.submit(_report, folder, name) for name in _running(folder)}
    reports = []
    no_answer = {name: f"{name} is not running" for name in _servants(folder) if name not in asked}
    for name, answer in asked.items():
        try:
            reports.append(answer.result())
        except SphinxnetError as error:
            no_answer[name] = str(error)
    reports.sort(key=_ignorance)

    found = [problems.not_answering(name, why) for name, why in no_answer.items()]
    found += [problem for report in reports for problem in report.problems]
    return Overview(**dict(Verdict.on(_distinct(found))), nodes=reports, no_answer=no_answer)


def _report(folder: Folder, name: str) -> Report:
    try:
        return Report.model_validate(control.ask(folder, name, "status"))
    except ValidationError:
        raise SphinxnetError(f"{name} runs another version of sphinxnet") from None


def _running(folder: Folder) -> list[str]:
    if not (names := control.running(folder)):
        raise SphinxnetError(f"no Linux node runs from {folder.path}")
    return names


def _servants(folder: Folder) -> list[str]:
    """Those that have served from this folder, and so should now. A client may come and go."""
    with contextlib.suppress(SphinxnetError):  # the nodes go on without a good file
        return [
            node.name
            for node in folder.directory().nodes
            if node.roles != Role.CLIENT
            and folder.has_key(node)
            and folder.history_file(node).exists()
        ]
    return []


def _ignorance(report: Report) -> tuple[bool, ...]:
    is_mix = "mix" in report.roles
    return not report.running, not report.sees_members, not is_mix, report.roles == ["client"]


def _distinct(found: list[Problem]) -> list[Problem]:
    """What follows from a fault elsewhere is no news beside that fault."""
    first: dict[tuple[str, str], Problem] = {}
    for problem in sorted(found, key=lambda problem: problem.kind != "node_down"):
        first.setdefault((problem.kind, problem.subject), problem)
    causes = [problem for problem in first.values() if problem.cause not in _SYMPTOMS]
    explained = any(problem.level == Level.CRITICAL for problem in causes)
    return causes if explained else list(first.values())
