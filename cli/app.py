"""The entry point: finds the commands, and turns a user's mistake into one message."""

import gc
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..common import LogwealthError, options_as_flags
from . import commands
from .console import note, show_library_notes
from .options import GroupedHelp, with_option_groups

_INTERRUPTED = 130


def _show_version(asked: bool) -> None:
    if asked:
        from ..reports import PRODUCT

        print(PRODUCT)
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def build() -> typer.Typer:
    app = typer.Typer(
        help="Backtest online portfolio selection, and measure regret against its bound.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}").command
        # Left to itself, the list of commands cuts each description off in mid-sentence.
        app.command(module.name, cls=GroupedHelp, short_help=command.__doc__)(with_option_groups(command))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line. Always ends by raising SystemExit."""
    try:
        with show_library_notes(), options_as_flags():
            build()(arguments, prog_name="logwealth")
    except (LogwealthError, OSError) as error:
        note(f"Error: {error}")
        sys.exit(1)


def launch() -> None:
    """`main`, for a process that does nothing else."""
    # Importing pandas and Numba creates a great many objects that live to the end. Searching them for
    # garbage, as they load and again at exit, would take a quarter of a short run.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        main()
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            os._exit(_INTERRUPTED)  # Without waiting for a thread that is compiling or solving.
        raise
    finally:
        gc.freeze()
