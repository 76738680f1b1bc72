"""Compiling ahead of need: on a second core during the first run ever, or all at once for an image."""

import contextlib
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..common import Progress, cores, reporting
from ..data import Market
from ..strategies import (
    Game,
    StrategyError,
    best_stock,
    built_ins,
    chain,
    fixed_share,
    overlays,
    strategy,
    uniform_crp,
)
from ..strategies.core import Rule
from ..strategies.maths import is_first_use, is_ours
from .executors import executor_for
from .frictions import FREE
from .result import Result
from .simulator import Simulator

_first_run = threading.Lock()
"""Taken for good by the first run of a process."""


def _small_market(ragged: bool = False) -> Market:
    prices = np.exp(np.random.default_rng(0).normal(0, 0.02, (41, 4)).cumsum(axis=0))
    if ragged:
        prices[:9, 1] = prices[25:, 2] = np.nan
    return Market.from_prices(pd.DataFrame(prices, pd.bdate_range("2020-01-01", periods=len(prices))))


def compile_on_two_cores(rules: Sequence[Rule], ragged: bool) -> None:
    """In the first run ever, a second process compiles the ledger and the guarantees, and this one the rules.

    Numba compiles one thing at a time in a process. Should the other fail, this one does its part later.
    """
    if not _first_run.acquire(blocking=False) or cores() < 2 or not is_first_use():
        return
    command = [sys.executable, "-P", "-c", f"import {__name__} as c; c.compile_ledger({ragged})"]
    quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with contextlib.suppress(OSError), subprocess.Popen(command, **quiet) as other:
        try:
            arena = Simulator(_small_market(), FREE).arena
            for rule in rules:
                if is_ours(rule.definition.function) and not (rule.hindsight or rule.children):
                    with contextlib.suppress(StrategyError):
                        rule.play(arena)
            other.wait()
        finally:
            other.kill()


def compile_ledger(ragged: bool) -> None:
    fixed_share.check(Result.play(best_stock, Simulator(_small_market(ragged), FREE)).record)


def compile_all(progress: Progress | None = None) -> int:
    """Fill the cache with every built-in at its defaults, on all cores. Returns how many there are."""
    names = [rule.name for rule in built_ins()]
    is_first_use()
    with reporting("Compiling", progress):
        list(executor_for(False, len(names), None, None).map(_compile, ["", *names]))
    return len(names)


def _compile(name: str) -> None:
    """A built-in, or with no name all that is not a strategy."""
    from ..strategies.forecasters import FORECASTERS, forecast
    from . import run, sweep

    for market in _small_market().with_risk_free(0), _small_market(ragged=True).with_cash():
        if name:
            is_overlay = name.replace("-", "_") in overlays.__all__
            run(market, chain(uniform_crp, name) if is_overlay else name, cost_bps=1).summary()
        else:
            run(
                market.with_signal("volume", 1e9 * market.prices), strategy(_plain), capital=1e6, impact=1.0
            ).summary()
            sweep(market, "fixed-share", {"alpha": [0.1, 0.2]}, refit="weekly", cost_bps=1)
    for forecaster in () if name else FORECASTERS.values():
        forecast([[1, 0], [1, 1], [1, 0]], [1, 1, 1], forecaster)


def _plain(game: Game) -> None:
    """Asks for all that a plain plugin can."""
    for _ in game.rounds():
        _ = game.signal("volume"), game.history, game.observed
        game.hold() if game.held.any() else game.play(game.listed / game.listed.sum())
