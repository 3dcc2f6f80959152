"""The command `sphinxnet`."""

import importlib
from typing import Any

import click

from .model.errors import SphinxnetError
from .model.extras import MissingExtra, needs

# Imported on use, so that a node does not wait for the plotting library.
_COMMANDS = {
    "bench": ".bench.command",
    "demo": ".demo",
    "directory": ".keygen.directory_command",
    "export": ".keygen.export_command",
    "key": ".keygen.key_command",
    "keygen": ".keygen.command",
    "node": ".node.command",
    "provision": ".provision",
    "reload": ".node.status.command",
    "report": ".lab.report.command",
    "run": ".experiment",
    "size": ".bench.size_command",
    "status": ".node.status.command",
    "tables": ".keygen.tables_command",
    "up": ".up.command",
}
_EXTRAS = {"bench": "bench", "report": "lab", "run": "lab", "size": "bench"}


def _load(name: str) -> click.Command:
    command: click.Command = getattr(importlib.import_module(_COMMANDS[name], __package__), name)
    return command


def _stand_in(name: str, error: MissingExtra) -> click.Command:
    """Keeps a command in the list of `--help`, and fails with whatever arguments it gets."""

    def fail(**_: object) -> None:
        raise error

    return click.Command(
        name,
        callback=fail,
        help=f"Needs the extra `{_EXTRAS[name]}`.",
        add_help_option=False,
        context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
    )


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        if cmd_name not in _EXTRAS:
            return _load(cmd_name)
        try:
            with needs(_EXTRAS[cmd_name], f"`sphinxnet {cmd_name}`"):
                return _load(cmd_name)
        except MissingExtra as error:
            return _stand_in(cmd_name, error)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SphinxnetError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands)
@click.version_option(package_name="sphinxnet")
def main() -> None:
    """A Sphinx mix network for RIOT devices."""
