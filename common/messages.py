"""The base of every error, and the phrases that messages share."""

import difflib
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any

from .display import short_traceback


class LogwealthError(ValueError):
    """Something cannot be done as it was asked. The message names the cause and the mend."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of a hundred lines of this library."""
        return short_traceback(self)


_readers: list[dict[str, str] | None] = [None]
"""The last is None for a reader of Python, and otherwise the flags that differ from their keyword."""


def option(name: str, value: object = None, *, python: str | None = None) -> str:
    """An option as its reader would type it: `--date-format dmy` or `date_format="dmy"`.

    value: True for a switch, or None for the bare name.
    python: what to type in Python, where that is not a keyword.
    """
    flags = _readers[-1]
    if flags is None:
        shown = f'"{value}"' if isinstance(value, str) else value
        return python or (f"{name}=" if value is None else f"{name}={shown}")
    flag = "--" + flags.get(name, name).replace("_", "-")
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"


@contextmanager
def options_as_flags(**flags: str) -> Iterator[None]:
    """Inside the block, messages are for a reader of the command line."""
    _readers.append((_readers[-1] or {}) | flags)
    try:
        yield
    finally:
        _readers.pop()


def for_this_reader(work: Callable[..., Any]) -> Callable[..., Any]:
    """The same work, whose messages spell options as they are spelled here, also in another process."""
    return work if _readers[-1] is None else partial(_with_flags, _readers[-1], work)


def _with_flags(flags: dict[str, str], work: Callable[..., Any], *arguments: Any) -> Any:
    with options_as_flags(**flags):
        return work(*arguments)


def printable(text: object) -> str:
    """Text from a file or a server, on one line and without a terminal's control characters."""
    return " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())


def some(items: Sequence[Any], limit: int = 5) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(printable(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def when(close: Any) -> str:
    """A close as a message names it."""
    if not isinstance(close, datetime):
        return f"close {close}"
    return close.isoformat(" ").removesuffix(" 00:00:00")


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing if none is near."""
    by_lower_case = {choice.lower(): choice for choice in known}
    near = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[near[0]]}?" if near else ""
