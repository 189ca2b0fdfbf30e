"""The `elise` command."""

import io
import os
import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

from elise.cli.terminal import note, say
from elise.core.errors import EliseError, PluginError
from elise.core.version import __version__

COMMANDS = (
    "run", "evaluate", "monitor", "advise", "scenarios", "inspect", "report", "compare", "sql",
    "export", "replay", "reproduce", "universe", "make-log", "check-learner",
)  # fmt: skip

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name in COMMANDS:
    _module = import_module(f"elise.cli.{_name.replace('-', '_')}")
    if hasattr(_module, "app"):
        app.add_typer(_module.app, name=_name)
    else:
        app.command(_name)(_module.command)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"ELISE {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Simulate how a classifier does when its labels come late, never, or only on request."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake exits with 2, and only their own code shows a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file or pipe may default to a narrow encoding
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(arguments, prog_name="elise")
    except EliseError as error:
        if isinstance(error, PluginError):
            _show_where(error)
        note(f"Error: {error}")
        sys.exit(2)


def _show_where(error: BaseException) -> None:
    while isinstance(error, PluginError) and error.__cause__ is not None:
        error = error.__cause__
    package = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frames = [f for f in traceback.extract_tb(error.__traceback__) if package not in f.filename]
    if frames:
        note("The plug-in failed here:\n" + "".join(traceback.format_list(frames)).rstrip())
