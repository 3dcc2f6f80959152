"""The command `sphinxnet`."""

import importlib
from typing import Any

import click

from .errors import SphinxnetError

# Imported on use, so that a node does not wait for the plotting library.
_COMMANDS = {
    "bench": ".bench.command",
    "demo": ".demo",
    "directory": ".keygen.directory_command",
    "key": ".keygen.key_command",
    "keygen": ".keygen.command",
    "node": ".node.command",
    "provision": ".provision",
    "report": ".report.command",
    "run": ".run.command",
    "size": ".bench.size_command",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(_COMMANDS[cmd_name], __package__)
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SphinxnetError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands)
@click.version_option(package_name="sphinxnet")
def main() -> None:
    """A Sphinx mix network for RIOT devices."""
