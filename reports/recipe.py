"""How to repeat a run, as lines that fit the page and can be pasted."""

import contextlib
import json
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..backtest import Results
from ..common import when
from ..data import DataError, Market, dataset
from ..strategies import StrategyError, resolve
from ..strategies.core import Rule
from .formatting import without_folders
from .page import MEASURE
from .text import width

_ROOM = MEASURE - 0.6
_PIECE = 48
"""So many characters fit a line, however wide each is."""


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
    frictions, against = results.frictions, results.simulator.against
    if isinstance(against, Rule):
        comparator = _rule(against)
    else:  # Prices from outside the market are the user's to supply.
        comparator = _string(against.name) if against.name in results.market.assets else ["..."]
    call = [
        "results = run(market, [",
        *_listed([_rule(result.strategy) if result.strategy else ["..."] for result in results]),
        "], ",
        f"cost_bps={float(frictions.cost_bps)!r}, ",
        f'rebalance="{frictions.rebalance}", ',
        f"delay={frictions.delay}, ",
        *_within("against=", comparator, ")"),
    ]
    market = _market(results.market)
    loader = market[0].partition("(")[0]
    imports = ["from logwealth.backtest import run"]
    if loader in ("dataset", "download"):
        imports.append(f"from logwealth.data import {loader}")
    rules = [r.strategy for r in results if r.strategy] + [against] * isinstance(against, Rule)
    if functions := {made.function for rule in _walk(rules) if (made := rule.construction)}:
        imports.append(f"from logwealth.strategies import {', '.join(sorted(functions))}")
    return [*imports, *_packed(["market = ", *market]), *_packed(call)]


def _walk(rules: Iterable[Any]) -> Iterator[Rule]:
    for rule in rules:
        yield from (rule, *_walk(rule.children))


def _market(market: Market) -> list[str]:
    assets = ["[", *_listed([_string(asset) for asset in market.assets]), "]"]
    dates = ", ".join(f'"{when(close)}"' for close in market.closes[[0, -1]])
    if market.source == "Yahoo" and not market.cash and market.rounds_per_year > 200:
        return [
            "download(",
            *assets,
            ", ",
            f"{dates}, ",
            "currency=",
            *_string(market.currency or "USD"),
            ")",
        ]
    with contextlib.suppress(DataError):
        found, steps = dataset(market.source, offline=True), [f'dataset("{market.source}")']
        if found.assets != market.assets:
            found, steps = found.select(market.assets), [steps[0] + ".select(", *assets[:-1], "])"]
        if found.dated and market.dated and found.rounds != market.rounds:
            found = found.between(*market.closes[[0, -1]])
            steps[-1] += f".between({dates})"
        if (found.fingerprint, found.years) == (market.fingerprint, market.years):
            return steps
    return [f"...  # the Market whose fingerprint is {market.fingerprint}"]


def _rule(rule: Rule | tuple[Rule, ...]) -> list[str]:
    """A built-in as its text form, and a user's own strategy as a call of its function."""
    if isinstance(rule, tuple):
        return ["[", *_listed([_rule(part) for part in rule]), "]"]
    if call := rule.construction:
        named = [_within(f"{name}=", _rule(part), "") for name, part in call.keywords.items()]
        return _within(f"{call.function}(", _listed([*map(_rule, call.arguments), *named]), ")")
    spec = rule.named("").name
    with contextlib.suppress(StrategyError):
        if resolve(spec) == rule:
            return _string(spec)
    settings = [[f"{name}=", *_string(rule.parameters[name].spell(value))] for name, value in rule.settings]
    function = rule.definition.function.__name__
    return [f"{function}(", *_listed(settings), ")"] if settings else [function]


def _string(text: str) -> list[str]:
    return [json.dumps(piece, ensure_ascii=False) for piece in _pieces(without_folders(text))]


def _pieces(text: str) -> list[str]:
    """A text in parts that each fit a line. Python and the shell both join quoted neighbours."""
    if width(text) < _ROOM - 0.5:
        return [text]
    return [text[start : start + _PIECE] for start in range(0, len(text), _PIECE)]


def _within(opening: str, tokens: Iterable[str], closing: str) -> list[str]:
    joined = [*tokens]
    joined[0] = opening + joined[0]
    joined[-1] += closing
    return joined


def _listed(items: Sequence[list[str]]) -> Iterator[str]:
    for k, (*first, last) in enumerate(items, 1):
        yield from (*first, last + ", " * (k < len(items)))


def _packed(tokens: Sequence[str]) -> list[str]:
    lines = [""]
    for token in tokens:
        if width(lines[-1] + token) > _ROOM:
            lines.append("")
        lines[-1] += token
    return [line.rstrip() for line in lines]
