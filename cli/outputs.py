"""The files that a command writes: checked before any long work, and written before anything is printed."""

import dataclasses
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..common import paths_in
from .console import note


@dataclasses.dataclass(frozen=True)
class OutputOptions:
    report: Annotated[
        list[Path] | None,
        Option("--report", metavar="PATH", help="Write a report: .pdf, .png or .svg. Repeatable."),
    ] = None
    title: Annotated[str | None, Option(metavar="TEXT", help="The report's title.")] = None
    export: Annotated[Path | None, Option(metavar="DIR", help="Write the figures as CSV files.")] = None

    def check(self, *options: object) -> None:
        """options: the command's others, or their groups. No file that they name may be replaced."""
        from .. import reports

        inputs = list(paths_in(*_values(options)))
        for path in self.report or ():
            reports.check_destination(path, inputs)
        if self.export is not None:
            reports.check_export(self.export, inputs=inputs)

    @contextmanager
    def written(self, results: Any, command: list[str] | None = None) -> Iterator[None]:
        """Write first, since the block's reader may close its pipe. It runs even if a file fails."""
        from .. import reports

        done = []
        try:
            for path in self.report or ():
                reports.save(results, path, title=self.title, command=command)
                done.append(f"Wrote {path}.")
            if self.export is not None:
                done.append(f"Wrote {len(reports.export(results, self.export))} CSV files to {self.export}.")
        except Exception:
            yield
            raise
        yield
        for line in done:
            note(line)


def parts_of(value: str) -> list[str]:
    """A value, and the parts that may name a file if it is like NAME=FILE:lag=1."""
    return [value, *re.split("[=,:]", value)]


def _values(given: Any) -> Iterator[object]:
    if dataclasses.is_dataclass(given):
        given = [getattr(given, field.name) for field in dataclasses.fields(given)]
    if isinstance(given, list | tuple):
        for value in given:
            yield from _values(value)
    else:
        yield from parts_of(given) if isinstance(given, str) else [given]
