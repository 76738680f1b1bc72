"""A comparison plays every strategy on every market, and keeps a few figures of each game."""

import contextlib
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ...common import Crashed, LogwealthError, Progress, aside, reporting
from ...data import Market
from ...strategies import Rule, best_stock, distinct
from ..comparators import Against, comparator_of
from ..compiling import compiling_on_two_cores
from ..executors import crashed, each_alone, executor_for, report_failures
from ..frictions import Frictions
from ..markets import ManyMarkets, Markets, OneMarket
from ..result import Result
from ..runner import DEFAULT_STRATEGIES, Player, rules_of
from ..simulator import Simulator, arena_of, as_market
from .outcome import Cell, Comparison, cell_of

# This many markets keep any cluster busy with a market a batch, so that each is sent to one worker only.
_MANY_MARKETS = 64


def compare(
    markets: ManyMarkets | OneMarket,
    strategies: Iterable[Player] | Player = DEFAULT_STRATEGIES,
    *,
    frictions: Frictions | None = None,
    against: Against = best_stock,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Run every strategy on every market. A strategy that fails on one is reported, and the rest go on.

    markets: by name, or a list of them, such as simulated paths.
    strategies, frictions, its fields as keywords, against, progress: as for `run`.
    workers, scheduler: as for `sweep`.
    """
    named, rules = Markets(markets), rules_of(strategies)
    frictions = Frictions.of(None, frictions, **options)
    sent_once = len(named.stored) >= _MANY_MARKETS
    games = _Games(rules, frictions, against, [] if sent_once else named.sequence)
    size = len(rules) if len(named) >= _MANY_MARKETS else 1
    batches = [
        _Batch(market, range(first, first + size))
        for market in (named.sequence if sent_once else range(len(named)))
        for first in range(0, len(rules), size)
    ]

    def one_by_one(batch: _Batch, alone: Callable[[_Batch], list[Cell | str]]) -> list[Cell | str]:
        cells: list[Cell | str] = []
        for rule in batch.rules:
            try:
                cells += alone(_Batch(batch.market, range(rule, rule + 1)))
            except Crashed:
                cells.append(crashed(rules[rule]))
        return cells

    each = len(batches) // len(named)
    sizes = [market.relatives.size for market in named.stored for _ in range(each)]
    compiled = all(getattr(rule, "compiled", True) for rule in (*rules, against))
    executor = executor_for(compiled, len(batches), workers, scheduler)
    ragged = any(market.ragged for market in named.stored[:1])
    with reporting("Comparing", progress), compiling_on_two_cores(rules, ragged):
        played = executor.map(
            games.play, batches, sizes=sizes, ahead=64 * executor.workers, recover=one_by_one
        )
        cells = [cell for batch in played for cell in batch]
    names = dict(zip(distinct(rule.name for rule in rules), rules, strict=True))
    found = Comparison(named, names, frictions, cells)
    failures = [f"On {market}, {why}" for (_, market), why in found.failures.items()]
    report_failures(failures, len(cells), "run")
    return found


class _Batch(NamedTuple):
    market: Market | int
    """Or its place among those that every worker has."""
    rules: range


@dataclass(frozen=True, eq=False)
class _Games:
    rules: list[Rule]
    frictions: Frictions
    against: Against
    markets: Sequence[Market]
    _latest: dict[Market | int, Simulator] = field(default_factory=dict, init=False)
    _rehearsed: set[tuple[int, bool]] = field(default_factory=set, init=False)

    def play(self, batch: _Batch) -> list[Cell | str]:
        simulator = None

        def cell(number: int) -> Cell:
            nonlocal simulator
            rule, simulator = self.rules[number], simulator or self._simulator(batch.market)
            arena = simulator.arena
            if not rule.hindsight and (number, arena.gaps) not in self._rehearsed:
                _rehearse(rule, simulator)
                self._rehearsed.add((number, arena.gaps))
            began = time.perf_counter()
            record = rule.play(arena)
            seconds = time.perf_counter() - began
            return cell_of(Result.play(rule, simulator, record), seconds)

        return list(each_alone(cell, batch.rules, self.rules.__getitem__))

    def _simulator(self, key: Market | int) -> Simulator:
        """Batches of one market follow each other, and share its comparator and its benchmark."""
        if (simulator := self._latest.get(key)) is None:
            market = key if isinstance(key, Market) else as_market(self.markets[key])
            simulator = Simulator(
                market, Frictions.of(market, self.frictions), comparator_of(self.against, market)
            )
            self._latest.clear()
            self._latest[key] = simulator
        return simulator


def _rehearse(rule: Rule, simulator: Simulator) -> None:
    """Play one round of the same kind of game, so that compiling is no part of the run time."""
    with aside(), contextlib.suppress(LogwealthError):
        arena = arena_of(simulator.market.head(1))
        if simulator.arena.gaps and not arena.gaps:  # A game with gaps has code of its own, so one leaves.
            arena = replace(arena, listed=np.arange(arena.assets) >= np.array([[0], [1]]))
        rule.play(arena)
