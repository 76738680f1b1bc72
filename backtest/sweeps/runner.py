"""A sweep, from its grid to its outcome."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, overload

from ...common import Crashed, Executor, LogwealthError, Progress, aside, reporting
from ..errors import BacktestError
from ..executors import crashed, executor_for, report_failures
from ..frictions import Frictions
from ..markets import ManyMarkets, Markets, OneMarket, is_several
from ..runner import Player, rules_of
from .grid import Subsets, costs_of, refuse_too_many, settings_of, subsets_of
from .outcome import Sweep, Sweeps
from .totals import Totals
from .trials import Trials, WalkForward

# Finished batches wait for their turn to be added up to about this size.
_WAITING_BYTES = 256 * 2**20

_Batch = tuple[int, range]
"""A market's place, and some of its trials."""
_Strategies = Iterable[Player] | Player
_Grid = Mapping[str, Any] | None


@overload
def sweep(market: OneMarket, strategies: _Strategies, grid: _Grid = None, **options: Any) -> Sweep: ...  # pyright: ignore[reportOverlappingOverload]
@overload
def sweep(market: ManyMarkets, strategies: _Strategies, grid: _Grid = None, **options: Any) -> Sweeps: ...
def sweep(
    market: OneMarket | ManyMarkets,
    strategies: _Strategies,
    grid: _Grid = None,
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
) -> Sweep | Sweeps:
    """Try many settings, and find what could have been earned without knowing the best of them.

    market: one, or several by name or in a list. Several give `Sweeps`, with a sweep for each.
    grid: for each parameter, its values: any iterable, or text such as "1,2,5" or "0:1:0.1". A key applies to
        every strategy that has such a parameter, unless it is written like "olmar.window".
        The key "cost_bps" measures every trial at those costs too, and also gives `Sweeps`.
    subsets: try each setting on "pairs", on every subset of this size, or on each of these lists of assets.
    draws: take only this many of the subsets of a size, at random.
    frictions, its fields as keywords, progress: as for `run`.
    refit: how often the walk-forward choice is made: daily, weekly, monthly, quarterly or yearly.
    lookback: the rounds by which that choice is made. By default, all so far.
    seed: for the draws and the bootstrap.
    workers: how many cores to use. By default, all.
    scheduler: a Dask client, or the address of a Dask scheduler, to play the trials there.
    """
    markets, rules = Markets(market), rules_of(strategies)
    if not (isinstance(seed, Integral) and seed >= 0):
        raise BacktestError(f"The seed must be a whole number, 0 or more; not {seed!r}.")
    grid, costs = costs_of(rules, {} if grid is None else grid)
    frictions, walk = Frictions.of(None, frictions, **options), WalkForward(refit, lookback)
    settings = settings_of(rules, grid)
    subsets = list(subsets) if isinstance(subsets, Iterator) else subsets

    several, each = is_several(market), []
    for name, own in markets.items():
        try:
            chosen = subsets_of(own, subsets, draws, seed)
            each.append(Trials(own, Frictions.of(own, frictions), settings, chosen, walk, seed, costs))
            each[-1].check()
        except LogwealthError as error:
            raise type(error)(f"On {name}: " * several + str(error)) from None
    refuse_too_many(sum(map(len, each)) * max(len(costs), 1))
    batches = [(place, batch) for place, trials in enumerate(each) for batch in trials.batches]
    executor = executor_for(all(setting.compiled for setting in settings), len(batches), workers, scheduler)
    names, sweeps, lost, failures = list(markets), {}, {}, []
    with reporting("Sweeping", progress):
        for place, totals in _play(each, batches, executor):
            name = names[place]
            failures += [f"On {name}: " * several + why for why in totals.failures.values()]
            if totals.best is None:
                lost[name] = next(iter(totals.failures.values()))
            else:
                with aside():
                    sweeps[name] = Sweep(each[place], totals)
    report_failures(failures, sum(map(len, each)), "trial")
    return Sweeps(sweeps, lost, frictions) if several or costs else sweeps[names[0]]


def _play(each: Sequence[Trials], batches: list[_Batch], executor: Executor) -> Iterator[tuple[int, Totals]]:
    """The totals of one market after another."""

    def one_by_one(batch: _Batch, alone: Callable[[_Batch], Totals]) -> Totals:
        place, trials = batch[0], each[batch[0]]
        totals = trials.totals(batch[1])
        for trial in batch[1]:
            try:
                totals.add(alone((place, range(trial, trial + 1))), trials.refits)
            except Crashed:
                totals.failures[trial] = crashed(trials.setting(trial))
        return totals

    room = _WAITING_BYTES // (3 * max(trials.market.relatives.nbytes for trials in each))
    ahead = max(executor.workers + 1, min(room, 8 * executor.workers))
    sizes = [each[place].market.relatives.size * len(batch) for place, batch in batches]
    played = executor.map(partial(_play_batch, each), batches, sizes=sizes, ahead=ahead, recover=one_by_one)
    for place, own in itertools.groupby(zip(batches, played, strict=True), lambda pair: pair[0][0]):
        whole = each[place].totals(range(len(each[place])))
        for _, totals in own:
            whole.add(totals, each[place].refits)
        yield place, whole


def _play_batch(each: Sequence[Trials], batch: _Batch) -> Totals:
    return each[batch[0]].play(batch[1])
