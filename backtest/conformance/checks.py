"""One strategy under examination, and the checks of its conduct.

Each check returns what it established, or raises `Failed` or `Skipped`.
"""

import contextlib
import pickle
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...common import Executor
from ...data import DataError, Market
from ...strategies import Arena, Record, StrategyError
from ...strategies.core import TOLERANCE, Rule, UnknownAsset
from ..frictions import Frictions
from ..simulator import Simulator, arena_of
from .markets import ADVERSE, AWKWARD, changing, invent, redrawn
from .memory import Memory


class Failed(Exception):
    """The check found a fault, which the message describes."""


class Skipped(Exception):
    """The check does not apply, for the reason that the message gives."""


class Trial:
    def __init__(self, rule: Rule, market: Market, frictions: Frictions) -> None:
        self.rule, self.market, self.frictions = rule, market, frictions
        self.memory = Memory(rule)
        self.records: dict[str, Record] = {}
        """By the name of the market, for the guarantee to be checked on each."""

    @cached_property
    def real(self) -> Record:
        """Its play on the real market."""
        return self.records.setdefault(self.market.source, self.play(self.market))

    def play(self, market: Market | Arena) -> Record:
        """Play as if for the first time, so that a strategy which keeps state fails one check, not all."""
        with self.memory.wiped():
            return self.play_on(arena_of(market, self.frictions) if isinstance(market, Market) else market)

    def redrawn(self, market: Market, since: int) -> Arena:
        return redrawn(market, since, self.frictions)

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
            key = cause.args[0] if isinstance(cause, KeyError) and cause.args else None
            if isinstance(key, pd.Timestamp) and key in arena.closes[self.market.rounds + 1 :]:
                raise Skipped("it looks up dates, and this market runs past the last of yours.") from None
            if isinstance(cause, UnknownAsset | KeyError) and set(self.market.assets) - set(arena.names):
                raise Skipped("it asks by name for assets that this market lacks.") from None
            raise
        # The game has seen each move of a single strategy, but not a blend or a hindsight solution.
        whole = record.weights.sum(axis=1)
        valid = (record.weights >= 0).all(axis=1) & ((abs(whole - 1) <= TOLERANCE) | (whole == 0))
        if record.margin and not self.rule.hindsight:
            valid = np.isfinite(whole)
        if not valid.all():
            raise Failed(f"its weights are no portfolio {arena.when(int(valid.argmin()))}.")
        return record


def first_difference(one: Record, other: Record, rows: int | None = None) -> str | None:
    """When two plays first part, in words, if they do so within the first `rows`."""
    differs = (one.weights[:rows] != other.weights[:rows]).any(axis=1)
    return one.arena.when(int(differs.argmax())) if differs.any() else None


_COST_BPS = 10
_FUTURE_ROUNDS = 10
_LISTING_CUTS = [30, 150, 270]
_ROUNDING = 1e-9
_GRACE = 10
_SPAN = 1000
"""The most rounds for a check that plays the same prices several times."""


def valid_weights(trial: Trial) -> str:
    return f"one portfolio in each of {trial.real.rounds:,} rounds, and tomorrow"


def inputs_untouched(trial: Trial) -> str:
    arena = arena_of(invent(trial.market), trial.frictions)
    inputs = {"the relatives": arena.relatives, "the listings": arena.listed, "the prices": arena.prices}
    inputs |= {f"the signal {name}": values for name, values in arena.signals.items()}
    inputs |= {f"its parameter {name}": value for name, value in trial.rule.values.items()}
    before = {name: _contents(value) for name, value in inputs.items()}
    trial.play(arena)
    if changed := [name for name, value in inputs.items() if _contents(value) != before[name]]:
        raise Failed(f"it changed {' and '.join(changed)}. Work on a copy.")
    return ""


def _contents(value: Any) -> bytes | None:
    if isinstance(value, pd.DataFrame | pd.Series):
        value = [list(axis) for axis in value.axes], value.to_numpy().tolist()
    with contextlib.suppress(pickle.PicklingError, TypeError, AttributeError):
        return pickle.dumps(value)
    return None


def repeatable(trial: Trial) -> str:
    market = trial.market.head(_SPAN)
    if when := first_difference(trial.play(market), trial.play(market)):
        raise Failed(
            f"a second run on the same prices played other weights {when}. Seed random numbers inside the "
            "function, and keep its state in local variables."
        )
    return ""


def no_state(trial: Trial) -> str:
    market = trial.market.head(_SPAN)
    alone = trial.play(market)
    with trial.memory.wiped():
        trial.play_on(trial.redrawn(market, 0))
        after_another = trial.play_on(arena_of(market, trial.frictions))
    if when := first_difference(alone, after_another):
        raise Failed(
            f"after a run on other prices it played other weights {when}. Keep its state in local variables, "
            "not in globals, caches or parameters."
        )
    return ""


def _cuts(trial: Trial) -> list[int]:
    rounds = min(trial.market.rounds, _SPAN)
    return sorted({rounds // 9, rounds // 3, rounds * 9 // 10})


def no_look_ahead(trial: Trial) -> str:
    for cut in _cuts(trial):
        market = trial.market.head(cut + _FUTURE_ROUNDS)
        if when := first_difference(trial.play(market), trial.play(trial.redrawn(market, cut)), cut + 1):
            raise Failed(
                f"its weights {when} changed when later prices or signals did. Learn only from what "
                "the game returns."
            )
    return f"later prices{' and signals' * bool(trial.market.signals)} do not change earlier weights"


def any_horizon(trial: Trial) -> str:
    for cut in filter(None, _cuts(trial)):
        if when := first_difference(trial.real, trial.play(trial.market.head(cut)), cut + 1):
            raise Failed(
                f"its weights {when} depend on where the market ends, so live weights would not be those of "
                "the backtest. Use len(game.rounds()) only to size a buffer."
            )
    return "tomorrow's weights are those of a longer backtest"


def no_future_listing(trial: Trial) -> str:
    """Cut as a user cuts, which drops the assets that have not listed yet."""
    invented, real = changing(trial.market), trial.market
    cuts = [(invented, trial.play(invented), _LISTING_CUTS)]
    if not real.listed[0].all():  # A gap that is still open at a cut cannot be told from a halt.
        last = int(real.listed.argmax(axis=0).max())
        gaps = (real.listed & ~real.quoted)[:last].any(axis=1) | _just_left(real)[:last]
        cuts.append((real, trial.real, np.flatnonzero(~gaps)[1:][-1:].tolist()))
    compared = 0
    for market, longer, closes in cuts:
        for close in closes:
            with contextlib.suppress(Skipped, DataError):
                shorter = market.between(None, market.closes[close])
                weights = np.zeros((close + 1, len(market.assets)))
                weights[:, [market.assets.index(name) for name in shorter.assets]] = trial.play(
                    shorter
                ).weights
                differs = (abs(weights - longer.weights[: close + 1]) > _ROUNDING).any(axis=1)
                compared += 1
                if differs.any():
                    raise Failed(
                        f"its weights {longer.arena.when(int(differs.argmax()))} depend on assets that list "
                        "only later, so live weights would not be those of the backtest. Rank, count and "
                        "solve over game.listed."
                    )
    if not compared:
        raise Skipped("its settings do not fit a market with fewer assets.")
    return "assets that list later do not change earlier weights"


def _just_left(market: Market) -> np.ndarray:
    """The closes so soon after a last price that more prices could yet have come."""
    left = np.r_[False, (market.priced[:-1] & ~market.priced[1:]).any(axis=1)]
    return np.convolve(left, np.ones(_GRACE))[: len(left)] > 0


def under_a_calendar(trial: Trial) -> str:
    market, monthly = changing(trial.market), Frictions(_COST_BPS, "monthly")
    record = trial.play(arena_of(market, monthly))
    if not trial.rule.hindsight:
        shorter = trial.play(arena_of(market.head(market.rounds - 25), monthly))
        if when := first_difference(record, shorter, len(shorter.weights)):
            raise Failed(f"rebalanced monthly, its weights {when} depend on where the market ends.")
    return _sound(record, market, monthly)


def sound_on(name: str, trial: Trial) -> str:
    market, frictions = AWKWARD[name](trial.market), replace(trial.frictions, cost_bps=_COST_BPS)
    trial.records[name] = trial.play(arena_of(market, frictions))
    return _sound(trial.records[name], market, frictions)


def _sound(record: Record, market: Market, frictions: Frictions) -> str:
    finite = np.isfinite(Simulator(market, frictions).execute(record).growth)
    if not finite.all():
        raise Failed(f"its wealth is not a number {record.arena.when(int(finite.argmin()))}.")
    return ""


def guarantee(trial: Trial) -> str:
    if not (getattr(trial.rule, "promise", "") or trial.rule.check(trial.real)):
        raise Skipped("it declares none.")
    for name, build in ADVERSE.items():
        with contextlib.suppress(Skipped):
            trial.records[name] = trial.play(build(trial.market))
    claims = {name: claim for name, record in trial.records.items() if (claim := trial.rule.check(record))}
    for name, claim in claims.items():
        if not claim.held:
            t = int(np.argmin(claim.slack >= -claim.rounding))
            raise Failed(
                f"on {name}, regret to {claim.against} is {claim.regret[t]:.6g} {claim.unit}, over the bound "
                f"of {claim.bound[t]:.6g}, {trial.records[name].arena.when(t)}."
            )
    if not claims:
        raise Skipped("its premise holds on none of the markets.")
    return f"held in every round of {len(claims)} markets"
