"""The command line: parse, call, print.

Command modules import heavy packages inside their functions, which keeps `--help` quick.
"""

import warnings
from importlib import import_module
from typing import Any

import click

from fewlabels.errors import FewLabelsError

# Command name to module, in the order of `--help`. The function is called `<name>_command`.
_COMMANDS = {
    "demo": "demo",
    "init": "init",
    "goal": "goal",
    "next": "batches",
    "add": "batches",
    "label": "label",
    "status": "status",
    "certify": "certify",
    "report": "report",
    "export": "outputs",
    "predict": "outputs",
    "export-model": "outputs",
    "append": "upkeep",
    "withdraw": "upkeep",
    "restore": "upkeep",
    "duplicates": "upkeep",
    "classes": "upkeep",
    "disagreements": "upkeep",
    "settle": "upkeep",
    "history": "outputs",
    "stream": "stream",
    "prune": "prune",
    "simulate": "simulations",
    "reproduce": "reproductions",
}


def _show_warning(message: Warning | str, *source: Any, **more: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


class _Commands(click.Group):
    """Loads each command when it is wanted, and prints errors and warnings without their source."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _COMMANDS:
            return None
        module = import_module(f"fewlabels.cli.{_COMMANDS[name]}")
        return getattr(module, f"{name.replace('-', '_')}_command")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when a reader such as `head` has had enough.
        except (FewLabelsError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fewlabels")
def main() -> None:
    """Label fewer rows, and know how good the result is.

    \b
    Example:
      fewlabels init tickets.fl tickets.csv
      fewlabels next tickets.fl -n 20 -o batch.csv
      fewlabels add tickets.fl batch.csv
      fewlabels status tickets.fl
    """
