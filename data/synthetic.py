"""Invented markets for experiments. The same arguments and seed give the same market.

They have no dates, and 252 rounds a year. Means and volatilities are of the logarithm of a round's relative.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..common import recorded
from .errors import DataError
from .frames import check_size
from .listings import Listings
from .market import Market

__all__ = ["Paths", "bootstrap", "cover", "horse_race", "iid", "mean_reverting", "paths", "regimes"]

ByAsset = float | Sequence[float] | np.ndarray


@recorded
def iid(
    rounds: int = 1000,
    assets: int = 5,
    *,
    mean: ByAsset = 0.0,
    volatility: ByAsset = 0.02,
    correlation: float = 0.0,
    seed: int = 0,
) -> Market:
    """Independent lognormal rounds. Every pair of assets has the same `correlation`."""
    logs = _shocks(_random(seed), rounds, assets, volatility, correlation)
    if (means := _numbers("mean", mean, assets)).any():
        logs += means
    return _of_logs(logs, f"iid, seed {seed}")


@recorded
def regimes(
    rounds: int = 1000,
    assets: int = 5,
    *,
    length: float = 250,
    lead: float = 0.005,
    volatility: ByAsset = 0.02,
    seed: int = 0,
) -> Market:
    """One asset has the mean `lead`, and the others 0. A lead lasts `length` rounds on average."""
    random = _random(seed)
    logs = _shocks(random, rounds, assets, volatility)
    switches = random.random(rounds) < 1 / _numbers("length", length, least=1)
    steps = switches * random.integers(1, max(assets, 2), rounds)
    logs[np.arange(rounds), (random.integers(assets) + steps.cumsum()) % assets] += _numbers("lead", lead)
    return _of_logs(logs, f"regimes, seed {seed}")


@recorded
def mean_reverting(
    rounds: int = 1000, assets: int = 5, *, half_life: float = 5, volatility: ByAsset = 0.02, seed: int = 0
) -> Market:
    """Each log-price is an AR(1) process from 0: half of a shock is undone in `half_life` rounds."""
    levels = _shocks(_random(seed), rounds, assets, volatility)
    kept, span = 0.5 ** (1 / _numbers("half_life", half_life, least=1e-9)), 1
    while span < rounds and kept > 1e-17:  # Each pass doubles the number of past shocks in a level.
        levels[span:] += kept * levels[:-span]
        kept, span = kept**2, 2 * span
    return _of_logs(np.diff(levels, axis=0, prepend=0.0), f"mean-reverting, seed {seed}")


@recorded
def horse_race(
    rounds: int = 1000,
    assets: int | None = None,
    *,
    probabilities: Sequence[float] | np.ndarray | None = None,
    odds: ByAsset | None = None,
    seed: int = 0,
) -> Market:
    """Kelly's race: the winner pays its `odds` for 1, and the rest pay nothing.

    By default two horses are equally likely, and the odds are the number of horses.
    """
    if assets is None:
        assets = max(np.size(probabilities), np.size(odds), 2)  # pyright: ignore[reportArgumentType]
    _check_shape(rounds, assets)
    chances = _numbers("probabilities", 1 / assets if probabilities is None else probabilities, assets, 0)
    if abs(chances.sum() - 1) > 1e-9:
        raise DataError(f"The probabilities must add up to 1, not {chances.sum():g}.")
    pays = _numbers("odds", assets if odds is None else odds, assets, 1e-9)
    winners = _random(seed).choice(assets, rounds, p=chances / chances.sum())
    relatives = np.zeros((rounds, assets))
    relatives[np.arange(rounds), winners] = pays[winners]
    return _market(relatives, f"horse race, seed {seed}")


@recorded
def cover(rounds: int = 1000, *, factor: float = 2.0) -> Market:
    """Cover's two stocks: one stands still, and one doubles and halves in turn. Neither gains anything."""
    _check_shape(rounds, 2)
    relatives = np.ones((rounds, 2))
    relatives[::2, 1] = _numbers("factor", factor, least=1e-9)
    relatives[1::2, 1] = 1 / factor
    return _market(relatives, "Cover's two stocks")


@recorded
def bootstrap(market: Market, rounds: int | None = None, *, block: int = 21, seed: int = 0) -> Market:
    """Runs of `block` rounds from a real market, each from a random place, wrapping around at its end.

    Each round keeps its listings and its risk-free rate. Halts, dates and signals are not kept.
    """
    if not isinstance(market, Market):
        raise DataError(f"bootstrap needs a Market, not {type(market).__name__}.")
    rounds = market.rounds if rounds is None else rounds
    _check_shape(rounds, len(market.assets))
    if _whole("block", block, 1) > market.rounds:
        raise DataError(f"block must be at most the market's {market.rounds:,} rounds, not {block:,}.")
    starts = _random(seed).integers(market.rounds, size=rounds // block + 1)
    rows = (starts[:, None] + np.arange(block)).ravel()[: rounds + 1] % market.rounds
    drawn = _market(market.relatives.take(rows[:-1], axis=0), f"{market.source} resampled, seed {seed}")
    return replace(
        drawn,
        assets=market.assets,
        _listings=drawn._listings._replace(members=market.listed[rows] if market.ragged else None),
        _risk_free=None if market.risk_free is None else market.risk_free[rows[:-1]],
        _rounds_per_year=market.rounds_per_year,
        delay=market.delay,
        currency=market.currency,
        cash=market.cash,
    )


@dataclass(frozen=True, eq=False)
class Paths(Sequence[Market]):
    """A market for each seed, made when it is asked for and not kept."""

    make: Callable[..., Market]
    seeds: range
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return replace(self, seeds=self.seeds[index])
        return self.make(*self.arguments, seed=self.seeds[index], **self.keywords)


def paths(make: Callable[..., Market], count: int, *arguments: Any, seed: int = 0, **keywords: Any) -> Paths:
    """`make(*arguments, **keywords)` for `count` seeds from `seed` on, in the memory of one market."""
    try:
        inspect.signature(make).bind(*arguments, seed=seed, **keywords)
    except TypeError as error:
        raise DataError(f"paths needs a function with a seed, such as synthetic.iid: {error}.") from None
    found = Paths(make, range(_whole("seed", seed, 0), seed + _whole("count", count, 1)), arguments, keywords)
    found[0]  # A mistaken argument is refused now, and not in the middle of long work.
    return found


def _whole(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise DataError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    return int(value)


def _numbers(name: str, value: Any, count: int | None = None, least: float = -np.inf) -> Any:
    """One finite number, or with `count` one for each asset."""
    try:
        numbers = np.broadcast_to(np.asarray(value, float), () if count is None else count)
    except (TypeError, ValueError):
        each = "" if count is None else f", or one for each of the {count} assets"
        raise DataError(f"{name} must be a number{each}, not {value!r}.") from None
    if not (np.isfinite(numbers) & (numbers >= least)).all():
        limit = "" if least < 0 else " and positive" if 0 < least < 1 else f" and {least:g} or more"
        raise DataError(f"{name} must be finite{limit}, not {value!r}.")
    return numbers


def _check_shape(rounds: int, assets: int) -> None:
    check_size(_whole("rounds", rounds, 1), _whole("assets", assets, 1))


def _random(seed: int) -> np.random.Generator:
    return np.random.default_rng(_whole("seed", seed, 0))


def _shocks(
    random: np.random.Generator, rounds: int, assets: int, volatility: ByAsset, correlation: float = 0.0
) -> np.ndarray:
    _check_shape(rounds, assets)
    scale = _numbers("volatility", volatility, assets, 0)
    if not (lowest := -1 / max(assets - 1, 1)) <= _numbers("correlation", correlation) <= 1:
        raise DataError(f"correlation must lie between {lowest:.3g} and 1 here, not {correlation!r}.")
    shocks = random.standard_normal((rounds, assets))
    if correlation:  # The square root of the correlation matrix scales a row's mean, and the rest, apart.
        common = shocks.mean(axis=1, keepdims=True)
        shocks = np.sqrt(1 - correlation) * (shocks - common)
        shocks += np.sqrt(max(1 + (assets - 1) * correlation, 0)) * common
    shocks *= scale if np.ndim(volatility) else scale[0]
    return shocks


def _of_logs(logs: np.ndarray, source: str) -> Market:
    if max(logs.max(), -logs.min()) > 700:
        raise DataError("A round's growth is beyond a float's range. For 2% a round, write 0.02.")
    return _market(np.exp(logs, out=logs), source)


def _market(relatives: np.ndarray, source: str) -> Market:
    rounds, assets = relatives.shape
    names = tuple(f"asset{column}" for column in range(assets))
    listings = Listings.unbroken(rounds + 1, assets)
    return Market(relatives, names, pd.RangeIndex(rounds + 1), listings, source=source)
