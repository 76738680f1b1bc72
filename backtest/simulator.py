"""What the results of one run have in common: a market, its frictions, and a comparator."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ..data import Market, market_of_prices
from ..strategies import Arena, Record, Strategy, best_stock, buy_and_hold
from ..strategies.core import LEDGER, Once, Rule
from ..strategies.maths import Vector, log_wealth_of, shortfall
from .comparators import Holding
from .errors import BacktestError
from .frictions import FREE, Frictions
from .ledger import Account, Ledger

# The panel through which a game can see each friction. A mixture sees them all.
_SHOWN_AS = {"cost_bps": "cost", "rebalance": "due"}

# A figure that takes many runs plays a strategy again up to this much work, in rounds × assets. It is counted
# rather than timed, so that a figure is the same on every machine.
_CHEAP, _PER_EXPERT, _IN_PYTHON = 10_000_000, 50, 2_000


def as_market(data: Any) -> Market:
    if isinstance(data, Market):
        return data
    if isinstance(data, pd.DataFrame):
        return market_of_prices(data)
    raise BacktestError(
        f"The market must be a Market or a DataFrame of prices, not {type(data).__name__}. "
        "Use read for a file, download for tickers, and Market.from_prices or from_relatives for an array."
    )


def arena_of(market: Market, frictions: Frictions = FREE) -> Arena:
    """The market as the game needs it."""
    return _arena(Ledger(market, frictions))


def _arena(ledger: Ledger) -> Arena:
    market = ledger.market
    return Arena(
        market.relatives,
        market.assets,
        market.closes,
        market.listed if market.ragged else market.listed[:1],
        market.priced if market.ragged else market.priced[:1],
        due=True if ledger.frictions.rebalance == "daily" else ledger.calendar,
        elapsed=np.r_[0.0, market.round_years.cumsum()],
        cost=ledger.cost,
        cash=ledger.terms.cash,
        signals=market.whole.signals,
        load_prices=partial(getattr, market, "prices"),
        load_whole=partial(arena_of, market.whole) if market.earlier else None,
        ledger=ledger,
    )


def depends_on(record: Record, *frictions: str) -> bool:
    """Whether a strategy read anything that these frictions change."""
    return any({LEDGER, _SHOWN_AS.get(name)} & record.reads for name in frictions)


def cheap_to_replay(rule: Rule | None, record: Record) -> bool:
    if rule is None:
        return False
    experts = record.master.assets if record.master else LEDGER in record.reads and 10
    work = record.rounds * record.assets * max(_PER_EXPERT * experts, 1)
    return work * (1 if rule.compiled else _IN_PYTHON) <= _CHEAP


@dataclass(frozen=True, eq=False)
class Simulator:
    market: Market
    frictions: Frictions
    against: Rule | Holding = best_stock
    origin: "Simulator | None" = None
    """The run of which this is a variant. They share what frictions do not change."""

    # A record refers to its arena, so there it would keep both in memory until the next collection.
    _once: Once = field(default_factory=Once, init=False, repr=False)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.market, self.frictions)

    @cached_property
    def arena(self) -> Arena:
        return _arena(self.ledger)

    @property
    def _first(self) -> "Simulator":
        return self.origin or self

    @property
    def risk_free(self) -> Vector | float:
        """The growth of money in each round."""
        growth = self._first.market.risk_free
        return 1.0 if growth is None else growth

    def under(self, **changes: Any) -> "Simulator":
        frictions = Frictions.of(self.market, self.frictions, **changes)
        return self if frictions == self.frictions else replace(self, frictions=frictions, origin=self._first)

    def select(self, assets: Any) -> "Simulator":
        """The same frictions on some of the assets."""
        return Simulator(self.market.select(assets), self.frictions)

    def play(self, rule: Rule) -> Record:
        """The benchmark's game is kept, for it may be asked for again."""
        if rule == self._rival:
            return self._once(rule, lambda: rule.play(self.arena))
        return rule.play(self.arena)

    def execute(self, record: Record, by_asset: bool = False) -> Account:
        return self.ledger.account(record, by_asset)

    @property
    def comparator(self) -> Vector:
        """Frictionless log-wealth after each round."""
        if isinstance(self.against, Holding):
            return self.against.log_wealth
        if isinstance(self.against, Strategy):
            return self._first.play(self.against).log_wealth
        return self.against.comparator(self._first.arena)

    def regret(self, growth: Vector, rounds: Any = slice(None)) -> Vector:
        """To the comparator, after each of these rounds, of someone whose wealth grew by `growth`."""
        if isinstance(self.against, Holding):
            return self.against.regret(growth)[rounds]
        if isinstance(self.against, Strategy):
            return shortfall(self.comparator, log_wealth_of(growth))[rounds]
        return self.against.regret(self._first.arena, growth)[rounds]

    @property
    def benchmark_growth(self) -> Vector:
        """The net growth in each round that strategies are asked to beat.

        That is the comparator's if it can be held, and otherwise buy-and-hold's.
        """
        return self._benchmark[0]

    @property
    def benchmark_lived(self) -> slice:
        return self._benchmark[1]

    def shared_rounds(self, account: Account) -> slice:
        """The rounds before withdrawals closed either this account or the benchmark's."""
        ends = (lived.stop for lived in (account.lived, self.benchmark_lived))
        return slice(min((end for end in ends if end is not None), default=None))

    @property
    def _benchmark(self) -> tuple[Vector, slice]:
        if isinstance(self.against, Holding):
            return self.against.growth, slice(None)

        def executed() -> tuple[Vector, slice]:
            account = self._benchmark_account()
            return account.growth.copy(), account.lived

        return self._first.arena.once(("benchmark", self.frictions), executed)

    def benchmark_keeps_decisions(self, friction: str) -> bool:
        if not isinstance(self.against, Strategy):
            return False
        record = self._first.play(self.against)
        return depends_on(record, friction) and not cheap_to_replay(self.against, record)

    @property
    def _rival(self) -> Rule:
        return self.against if isinstance(self.against, Strategy) else buy_and_hold

    def _benchmark_account(self) -> Account:
        rule, first, assets = self._rival, self._first, len(self.market.assets)
        if rule == buy_and_hold and not (self.market.ragged or self.ledger.halts):
            return self.ledger.execute(np.full((1, assets), 1 / assets), margin=False)
        record = first.play(rule)
        if depends_on(record, *self.frictions.changes_from(first.frictions)) and cheap_to_replay(
            rule, record
        ):
            record = self.play(rule)
        return self.execute(record)
