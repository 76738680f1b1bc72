"""Compiling ahead of need: on a second core during a run, or all at once for an image."""

import contextlib
import multiprocessing
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from subprocess import DEVNULL

import numpy as np
import pandas as pd

from ..common import Progress, cores, reporting
from ..data import Market
from ..strategies import (
    Game,
    StrategyError,
    built_ins,
    chain,
    overlays,
    strategy,
    uniform_crp,
)
from ..strategies.core import Rule
from ..strategies.maths import BEFORE_COMPILING, is_ours
from .executors import executor_for
from .simulator import arena_of


def _small_market(ragged: bool = False) -> Market:
    prices = np.exp(np.random.default_rng(0).normal(0, 0.02, (41, 4)).cumsum(axis=0))
    if ragged:
        prices[:9, 1] = prices[25:, 2] = np.nan
    return Market.from_prices(pd.DataFrame(prices, pd.bdate_range("2020-01-01", periods=len(prices))))


@contextlib.contextmanager
def compiling_on_two_cores(rules: Sequence[Rule], ragged: bool) -> Iterator[None]:
    """Numba compiles one thing at a time in a process. So once the block has to, another process starts from
    the last of the rules, and what it has stored by the time that the block needs it is not compiled again.
    """
    other: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        BEFORE_COMPILING.remove(start)
        new = {leaf.definition: leaf for rule in rules for leaf in rule.leaves if _is_still_to_load(leaf)}
        if len(new) > 1 and cores() > 1 and not multiprocessing.parent_process():
            command = [sys.executable, "-P", "-c", f"import {__name__} as c; c.compile_piped()"]
            with contextlib.suppress(OSError), tempfile.TemporaryFile() as work:
                pickle.dump((list(new.values())[::-1], ragged), work)
                work.seek(0)
                other.append(subprocess.Popen(command, stdin=work, stdout=DEVNULL, stderr=DEVNULL))

    BEFORE_COMPILING.append(start)
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):
            BEFORE_COMPILING.remove(start)
        for process in other:
            process.kill()
            process.wait()


def _is_still_to_load(leaf: Rule) -> bool:
    own = leaf.definition
    return own.compiled and not leaf.hindsight and is_ours(own.function) and not own.kernel.overloads


def compile_piped() -> None:
    rules, ragged = pickle.load(sys.stdin.buffer)
    arena = arena_of(_small_market(ragged))
    for rule in rules:
        with contextlib.suppress(StrategyError):
            rule.check(rule.play_experts(arena)[0])


def compile_all(progress: Progress | None = None) -> int:
    """Fill the cache with every built-in at its defaults, on all cores. Returns how many there are."""
    names = [rule.name for rule in built_ins()]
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
