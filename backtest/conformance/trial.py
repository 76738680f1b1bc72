"""One strategy under examination: plays it, and remembers what it did."""

from functools import cached_property

import numpy as np

from ...common import Executor
from ...data import Market
from ...strategies import Arena, Record, StrategyError
from ...strategies.core import TOLERANCE, Rule, UnknownAsset
from ..stage import arena_of
from .memory import Memory


class Failed(Exception):
    """The check found a fault, which the message describes."""


class Skipped(Exception):
    """The check does not apply, for the reason that the message gives."""


class Trial:
    def __init__(self, rule: Rule, market: Market) -> None:
        self.rule, self.market = rule, market
        self.memory = Memory(rule)
        self.records: dict[str, Record] = {}
        """By the name of the market, for the guarantee to be checked on each."""

    @cached_property
    def real(self) -> Record:
        """Its play on the real market."""
        return self.records.setdefault(self.market.source, self.play(arena_of(self.market)))

    def play(self, arena: Arena) -> Record:
        """Play as if for the first time, so that a strategy which keeps state fails one check, not all."""
        with self.memory.wiped():
            return self.play_on(arena)

    def play_on(self, arena: Arena) -> Record:
        """Play with whatever earlier games have left behind."""
        try:
            self.rule.arguments(arena)
        except StrategyError as error:
            raise Skipped(f"its settings do not fit this market. {error}") from None
        try:
            with np.errstate(all="ignore"):
                (record,) = Executor().map(self.rule.play, [arena], here=lambda _: not self.rule.compiled)
        except StrategyError as error:
            cause = error.__cause__
            if isinstance(cause, UnknownAsset | KeyError) and set(self.market.assets) - set(arena.names):
                raise Skipped("it asks by name for assets that this market lacks.") from None
            raise
        # The game has seen each move of a single strategy, but not a blend or a hindsight solution.
        valid = (record.weights >= 0).all(axis=1) & (abs(record.weights.sum(axis=1) - 1) <= TOLERANCE)
        if not valid.all():
            raise Failed(f"its weights are no portfolio {arena.when(int(valid.argmin()))}.")
        return record


def first_difference(one: Record, other: Record, rows: int | None = None) -> str | None:
    """When two plays first part, in words, if they do so within the first `rows`."""
    differs = (one.weights[:rows] != other.weights[:rows]).any(axis=1)
    return one.arena.when(int(differs.argmax())) if differs.any() else None
