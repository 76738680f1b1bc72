"""A sweep, from its grid to its outcome."""

import logging
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ...common import Crashed, Executor, Progress, reporting
from ...data import Market
from ...strategies import resolve
from ...strategies.core import Rule
from ..errors import BacktestError
from ..executors import crashed, executor_for
from ..frictions import Frictions
from ..simulator import as_market
from .grid import Subsets, refuse_too_many, settings_of, subsets_of
from .outcome import Sweep
from .totals import Totals
from .trials import Trials, WalkForward

# Finished batches wait for their turn to be added up to about this size.
_WAITING_BYTES = 256 * 2**20


def sweep(
    market: Market | pd.DataFrame,
    strategies: Iterable[Rule | str] | Rule | str,
    grid: Mapping[str, Any] | None = None,
    *,
    subsets: Subsets = None,
    draws: int | None = None,
    frictions: Frictions | None = None,
    refit: str = "yearly",
    lookback: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """Try many settings, and find what could have been earned without knowing the best of them.

    grid: for each parameter, its values: any iterable, or text such as "1,2,5" or "0:1:0.1". A key applies to
        every strategy that has such a parameter, unless it is written like "olmar.window".
    subsets: try each setting on "pairs", on every subset of this size, or on each of these lists of assets.
    draws: take only this many of the subsets of a size, at random.
    frictions, its fields as keywords, progress: as for `run`.
    refit: how often the walk-forward choice is made: daily, weekly, monthly, quarterly or yearly.
    lookback: the rounds by which that choice is made. By default, all so far.
    seed: for the draws and the bootstrap.
    workers: how many cores to use. By default, all.
    scheduler: a Dask client, or the address of a Dask scheduler, to play the trials there.
    """
    market = as_market(market)
    frictions = Frictions.of(market, frictions, **options)
    several = isinstance(strategies, Iterable) and not isinstance(strategies, str)
    specs: Any = strategies if several else [strategies]
    rules = [resolve(spec) for spec in specs]
    if not rules:
        raise BacktestError("There is no strategy to sweep. Give at least one.")
    if not isinstance(grid, Mapping | None):
        raise BacktestError('The grid must map parameters to their values, such as {"window": [3, 5, 10]}.')
    if not (isinstance(seed, Integral) and seed >= 0):
        raise BacktestError(f"The seed must be a whole number, 0 or more; not {seed!r}.")
    settings, universes = settings_of(rules, grid or {}), subsets_of(market, subsets, draws, seed)
    trials = Trials(market, frictions, settings, universes, WalkForward(refit, lookback), seed)
    refuse_too_many(len(trials))
    compiled = all(setting.compiled for setting in trials.settings)
    with reporting("Sweeping", progress):
        totals = _play(trials, executor_for(compiled, len(trials.batches), workers, scheduler))
    first = next(iter(totals.failures.values()), "")
    if totals.best is None:
        raise BacktestError(f"Every trial failed. The first: {first}")
    if totals.failures:
        message = "%d of %d trials failed and were left out. The first: %s"
        logging.getLogger("logwealth").warning(message, len(totals.failures), len(trials), first)
    return Sweep(trials, totals)


def _play(trials: Trials, executor: Executor) -> Totals:
    everything = np.arange(len(trials.market.assets))

    def one_by_one(batch: range, alone: Callable[[range], Totals]) -> Totals:
        totals = trials.totals(everything)
        for trial in batch:
            try:
                totals.add(alone(range(trial, trial + 1)), trials.refits)
            except Crashed:
                totals.failures[trial] = crashed(trials.setting(trial))
        return totals

    room, total = _WAITING_BYTES // (3 * trials.market.relatives.nbytes), trials.totals(everything)
    ahead = max(executor.workers + 1, min(room, 8 * executor.workers))
    for totals in executor.map(trials.play, trials.batches, ahead=ahead, recover=one_by_one):
        total.add(totals, trials.refits)
    return total
