"""The `dynsurv` command. Each command imports the core when it runs, so that `--help` stays quick."""

import sys
from importlib import import_module
from typing import Any

import click

from dynsurv_core.errors import InputError

COMMANDS = (
    "app",
    "check",
    "train",
    "predict",
    "influence",
    "attention",
    "explain",
    "report",
    "evaluate",
    "compare",
    "recalibrate",
    "simulate",
)


class Commands(click.Group):
    """A command is the function of its name in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(str(error), err=True)
            sys.exit(2)


@click.group(cls=Commands, invoke_without_command=True)
@click.version_option(package_name="dynsurv")
@click.pass_context
def main(context: click.Context) -> None:
    """Each patient's risk of competing outcomes, updated at every visit. With no command, opens the dashboard."""
    if context.invoked_subcommand is None:
        context.invoke(import_module(f"{__name__}.app").app)
