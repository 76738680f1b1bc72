"""How to repeat a run, as lines that fit the page and can be pasted."""

import contextlib
import inspect
import json
import math
import os
import shlex
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..backtest import Results
from ..common import Call, calls_of, paths_in, printable, when
from ..data import Market
from ..strategies import StrategyError, WeightsTable, best_stock, resolve
from ..strategies.core import Rule
from .formatting import shown_path, without_folders
from .page import MEASURE
from .text import width, wrap

_ROOM = MEASURE - 0.6
_PIECE = 48
"""So many characters fit a line, however wide each is."""
_MOST_CELLS = 120
_BREAK = "\0"
"""Marks where a line may end, which is only ever inside brackets."""
_NO_EFFECT = "progress", "refresh", "offline"


def shell_lines(command: Sequence[str]) -> list[str]:
    lines = [""]
    for argument in map(without_folders, command):
        pieces = [shlex.quote(piece) for piece in _pieces(argument)]
        if lines[-1] and width(lines[-1] + pieces[0]) > _ROOM:
            lines[-1:] = [lines[-1] + "\\", ""]
        lines[-1:] = ("\\\n".join([lines[-1] + pieces[0], *pieces[1:]]) + " ").split("\n")
    return [line.rstrip() for line in lines]


def python_lines(results: Results) -> list[str]:
    """No line is indented, since text copied from a PDF loses its indents."""
    script, against = _Script(), results.simulator.against
    market = script.value(results.market, "market")
    strategies = [result.strategy or script.supply("strategy", result.name, result) for result in results]
    options = dict(results.frictions.settings)
    if results.market.delay:
        options["delay"] = results.frictions.delay
    if isinstance(against, Rule):
        options |= {} if against == best_stock else {"against": against}
    else:
        options["against"] = against.given
    call = script.call("backtest.run", _Source("market"), strategies, **options)
    lines = [f"# {line}" for text in script.supplied.values() for line in wrap(text, _ROOM - 0.2)]
    lines += ["import pandas as pd"] * bool(script.imports.pop("pandas", None))
    lines += [
        f"from logwealth.{folder} import {', '.join(sorted(names))}"
        for folder, names in sorted(script.imports.items())
    ]
    return [*lines, *_packed(f"market = {market}") * (market != "market"), *_packed(f"results = {call}")]


class _Source(str):
    """Python, where any other text is a literal."""


class _Script:
    """Writes values as Python. What cannot be written gets a variable, which the reader is asked to set."""

    def __init__(self) -> None:
        self.imports: dict[str, set[str]] = {}
        self.supplied: dict[str, str] = {}
        self._variables: dict[int, _Source] = {}

    def supply(self, name: str, what: str, value: object) -> _Source:
        if id(value) not in self._variables:
            names = (f"{name}_{k}" if k > 1 else name for k in range(1, len(self.supplied) + 2))
            name = next(free for free in names if free not in self.supplied)
            self.supplied[name] = f"Needs {name}: {without_folders(what)}."
            self._variables[id(value)] = _Source(name)
        return self._variables[id(value)]

    def call(self, function: str, /, *arguments: Any, **keywords: Any) -> _Source:
        """function: as in `data.read`, to import it; `.between` for a method; or a name of the user's."""
        folder, _, name = function.partition(".")
        if folder and name:
            self.imports.setdefault(folder, set()).add(name.partition(".")[0])
            function = f"pd.{name}" if folder == "pandas" else name
        parts = [*map(self.value, arguments), *(f"{k}={self.value(v, k)}" for k, v in keywords.items())]
        return _Source(f"{function}({_listed(parts)})")

    def value(self, value: Any, name: str = "table") -> str:
        """name: for its variable, if it needs one."""
        match value:
            case _Source() | None | bool():
                return str(value)
            case str() | os.PathLike():
                is_path = not isinstance(value, str) or (
                    "/" in value.replace("\\", "/") and any(paths_in(Path(value)))
                )
                text = shown_path(Path(value)) if is_path else without_folders(str(value))
                return _BREAK.join(json.dumps(piece, ensure_ascii=False) for piece in _pieces(text))
            case Integral():
                return str(int(value))
            case Real():
                return repr(float(value)) if math.isfinite(value) else f'float("{value}")'
            case date() | np.datetime64():
                return f'"{when(value) if isinstance(value, datetime) else value}"'
            case Rule():
                return self._rule(value)
            case Market():
                return self._made(value) or self.supply(
                    name, f"the Market whose fingerprint is {value.fingerprint}", value
                )
            case pd.Series() | pd.DataFrame():
                return self._table(value, name)
            case Mapping():
                return "{" + _listed([f"{self.value(k)}: {self.value(v)}" for k, v in value.items()]) + "}"
            case list() | tuple() | pd.Index() | np.ndarray() if (
                np.size(np.asarray(value, object)) <= 5 * _MOST_CELLS
            ):
                return f"[{_listed([self.value(item) for item in value])}]"
        return self.supply(name, f"your {type(value).__name__}", value)

    def _made(self, made: Any) -> str:
        """By the calls that made it, if they are known."""
        return "".join(self._recorded(call, made, k > 0) for k, call in enumerate(calls_of(made)))

    def _recorded(self, call: Call, made: Any, method: bool) -> str:
        given = {name: value for name, value in call.arguments.items() if name not in _NO_EFFECT}
        _, folder, *_, module = call.function.__module__.split(".")
        function = call.function.__name__
        if function == "download" and given.get("end") is None:  # Later it must still end on the same close.
            given["end"] = made.closes[-1]
        positional = []
        for name, parameter in list(inspect.signature(call.function).parameters.items())[method:]:
            if parameter.kind is parameter.VAR_KEYWORD:
                given |= given.pop(name, {})
            elif parameter.default is parameter.empty and parameter.kind is not parameter.KEYWORD_ONLY:
                positional.append(_Source(self.value(given.pop(name), name)))
        owner = "" if method else folder + ".synthetic" * (module == "synthetic")
        return self.call(
            f"{owner}.{function}", *positional, **{k: v for k, v in given.items() if v is not None}
        )

    def _rule(self, rule: Rule) -> str:
        """A built-in as its text form, and a user's own strategy as a call of its function."""
        if isinstance(rule, WeightsTable):
            margin = {"margin": True} if rule.margin else {}
            table = lambda: _Source(self._table(rule.table, "weights"))  # noqa: E731
            return self._made(rule) or self.call("strategies.weights_table", table(), rule.name, **margin)
        if made := rule.construction:
            source = self.call(f"strategies.{made.function}", *made.arguments, **made.keywords)
        elif _is_built_in(rule):
            if not rule.label:
                return self.value(rule.name)
            source = self.call("strategies.resolve", rule.named("").name)
        else:
            function = rule.definition.function
            variable = (
                function.__name__.strip("_") if function.__name__.strip("_").isidentifier() else "strategy"
            )
            source = self.supply(variable, "your own strategy", function)
            spelled = {
                name: rule.parameters[name].spell(v) if isinstance(v, tuple) else v
                for name, v in rule.settings
            }
            source = self.call(source, **spelled) if spelled else source
        return source + (self.call(".named", rule.label) if rule.label else "")

    def _table(self, table: Any, name: str) -> str:
        index = table.index
        if table.size > _MOST_CELLS or isinstance(index, pd.MultiIndex | pd.PeriodIndex):
            size = " × ".join(f"{length:,}" for length in table.shape)
            about = f" of {printable(table.name)}" if table.ndim == 1 and table.name is not None else ""
            return self.supply(
                name, f"your {type(table).__name__}{about} ({size}), from {when(index[0])}", table
            )
        if isinstance(index, pd.DatetimeIndex):
            index = self.call(
                "pandas.to_datetime", index, **({} if index.is_normalized else {"format": "ISO8601"})
            )
        if table.ndim == 1:
            named = {} if table.name is None else {"name": table.name}
            return self.call("pandas.Series", table.tolist(), index, **named)
        return self.call("pandas.DataFrame", table.to_dict("list"), index)


def _is_built_in(rule: Rule) -> bool:
    with contextlib.suppress(StrategyError):
        return resolve(rule.named("").name) == rule
    return False


def _listed(parts: Sequence[str]) -> str:
    return _BREAK + f", {_BREAK}".join(parts)


def _pieces(text: str) -> list[str]:
    """A text in parts that each fit a line. Python and the shell both join quoted neighbours."""
    if width(text) < _ROOM - 1.2:
        return [text]
    return [text[start : start + _PIECE] for start in range(0, len(text), _PIECE)]


def _packed(source: str) -> list[str]:
    lines = [""]
    for token in source.split(_BREAK):
        if lines[-1] and width(lines[-1] + token) > _ROOM:
            lines.append("")
        lines[-1] += token
    return [line.rstrip() for line in lines]
