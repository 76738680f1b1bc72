"""Options that several commands share are declared once, as the fields of a dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand

from ..common import LogwealthError

ACCOUNT, MARKET, FILES, DOWNLOADS = GROUPS = "The account", "The market", "Reading files", "Downloads"
"""The headings of --help, after the common options, which have none."""


class OptionError(LogwealthError):
    """Options that contradict each other, or one that cannot be understood."""


def grouped(heading: str, word: str, help: str) -> Any:
    """An option that --help shows under a heading. `word` stands for its value, or is a switch's flag."""
    if word.startswith("--"):
        return Option(word, help=help, rich_help_panel=heading)
    return Option(metavar=word, help=help, rich_help_panel=heading)


@dataclasses.dataclass(frozen=True)
class CoreOptions:
    workers: Annotated[int | None, Option(metavar="N", help="How many cores to use. Default: all.")] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on this Dask scheduler's cluster.")
    ] = None


class GroupedHelp(TyperCommand):
    """Typer shows headings only through Rich, which is slow to import."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {heading: [] for heading in ("Arguments", "Options", *GROUPS)}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                plain = "Arguments" if parameter.param_type_name == "argument" else "Options"
                sections.setdefault(getattr(parameter, "rich_help_panel", None) or plain, []).append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, and hand the command the filled dataclass."""
    groups: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            flat += inspect.signature(parameter.annotation).parameters.values()
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def filling(**options: Any) -> None:
        filled = {
            name: group(**{field.name: options.pop(field.name) for field in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**filled, **options)

    vars(filling)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    filling.__annotations__ = {p.name: p.annotation for p in flat}
    return filling
