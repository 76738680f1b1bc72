"""How a value was made, so that a report can print the calls that make it again."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")


class Call(NamedTuple):
    function: Callable[..., Any]
    arguments: dict[str, Any]
    """Those that were given, by name, without a method's `self`."""


def recorded(function: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
    """Note the call on what a loader, or a method of what it loaded, returns.

    The note is no field, so a copy that was changed in any other way has none.
    """
    signature = inspect.signature(function)

    @functools.wraps(function)
    def recording(*positional: Arguments.args, **keywords: Arguments.kwargs) -> Made:
        made = function(*positional, **keywords)
        arguments = signature.bind(*positional, **keywords).arguments
        origin = arguments.pop("self", None)
        if made is not origin and (origin is None or calls_of(origin)):
            vars(made)["_calls"] = (*calls_of(origin), Call(recording, arguments))
        return made

    return recording


def calls_of(made: object) -> tuple[Call, ...]:
    """A loader's call and then those of methods, or none if any step is unknown."""
    return getattr(made, "_calls", ())


def paths_in(*values: object) -> Iterator[Path]:
    """The files and folders that these values name, however deep in lists, calls and dictionaries."""
    for value in values:
        if isinstance(value, str | os.PathLike):
            # A word such as a strategy's name may happen to be a folder's too.
            found = os.path.isfile if isinstance(value, str) else os.path.exists
            if found(path := os.path.expanduser(os.fsdecode(value))):  # noqa: PTH111
                yield Path(path)
        elif isinstance(value, list | tuple | dict):
            yield from paths_in(*(value.values() if isinstance(value, dict) else value))
