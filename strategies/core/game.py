"""The game as a strategy sees it."""

import functools
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numba import types

from ...common import option, some, suggest
from ..maths import Matrix, Vector
from .arena import PANELS
from .errors import StrategyError, UnknownAsset
from .state import (
    GameState,
    copy_history,
    held_at,
    hold,
    observed_at,
    play_all,
    play_one,
    signal_key,
    signal_rows,
)


@functools.cache
def _entry(function: Any, game: Any, *arguments: Any) -> Any:
    """A compiled function's direct entry, which takes the state's address for the game."""
    return function.compile((game, *arguments))


class _Calls(dict[Any, Any]):
    """The compiled functions that take only the game, each looked up once."""

    def __init__(self, state: GameState) -> None:
        self._state = state

    def __missing__(self, function: Any) -> Any:
        self[function] = functools.partial(_entry(function, self._state.type), self._state.address)
        return self[function]


class Game:
    """The online protocol: commit weights, and only then see the round.

    `names`, `date` and `prices` are for plain strategies; compiled ones have everything else.
    """

    def __init__(self, state: GameState) -> None:
        self._state, self._arena, self._calls = state, state.arena, _Calls(state)
        self._play_one = _entry(play_one, self._state.type, types.float64[::1])
        self.assets: int = state.arena.assets
        """How many assets there are, listed or not."""
        self.names: tuple[str, ...] = state.arena.names

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"A game has no {name}.{suggest(name, dir(self))}")

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in PANELS or len(self._arena.panels[name])]

    def rounds(self) -> range:
        """One for each round of the market, and one more for tomorrow."""
        return range(self._arena.rounds + 1)

    def play(self, weights: Any) -> Vector:
        """Commit weights (an array, or a Series or dict by name), and get the round's price relatives."""
        if type(weights) is not np.ndarray:
            weights = self._in_order(weights)
        weights = np.ascontiguousarray(weights, np.float64)
        if weights.ndim == 1:
            return self._play_one(self._state.address, weights)
        if weights.ndim == 2 and len(weights) == len(self._state.weights):
            return _entry(play_all, self._state.type, types.float64[:, ::1])(self._state.address, weights)
        raise StrategyError(f"the weights have shape {weights.shape}; play one weight for each asset")

    def hold(self) -> Vector:
        """Play the round without trading, and get its price relatives."""
        return self._calls[hold]()

    def signal(self, name: str, window: int | None = None) -> Matrix:
        """The latest known value for each asset, or the last `window` rows of them. NaN before the first."""
        if name not in (known := self._arena.signals):
            others = suggest(str(name), known) or f" It has {some(list(known)) or 'none'}."
            adding = option("signal", f"{name}=FILE", python="market.with_signal")
            raise StrategyError(f"the market has no signal {name!r}.{others} Add it with {adding}.")
        read = _entry(signal_rows, self._state.type, types.int64, types.int64)
        rows = read(self._state.address, signal_key(name), 1 if window is None else operator.index(window))
        return rows[0] if window is None else rows

    @property
    def observed(self) -> Vector:
        """The real relatives of the round just played, members or not. NaN where an asset had no price."""
        return self._calls[observed_at]()

    @property
    def history(self) -> Matrix:
        """The relatives of the rounds played, oldest first."""
        played = self._state.history[: self._calls[copy_history]()]
        played.flags.writeable = False
        return played

    @property
    def held(self) -> Vector:
        """The weights of the last due close, drifted since. Zeros before the first purchase."""
        return self._calls[held_at]()

    @property
    def date(self) -> Any:
        """The last close seen, at which the coming weights are traded. A number in a market without dates."""
        return self._arena.closes[self._played]

    def prices(self, window: int | None = None) -> pd.DataFrame:
        """The last `window` closes up to `date`, or all since the first.

        An asset shows NaN before its first price, and for as long as it has not come or has left.
        """
        if window is not None and window < 1:
            raise StrategyError(f"game.prices needs a window of at least 1, not {window}")
        whole = self._arena.whole
        earlier = whole.rounds - self._arena.rounds
        end = earlier + self._played + 1
        first = earlier if window is None else max(0, end - window)
        prices, closes = whole.prices[first:end].copy(), whole.closes[first:end]
        if whole.gaps and len(out := np.flatnonzero(~whole.listed[end - 1])):
            # Its last price is that of the close at which it was sold.
            listed = whole.listed[np.maximum(np.arange(first, end) - 1, 0)[::-1, None], out]
            prices[:, out] = np.where(np.logical_or.accumulate(listed)[::-1], prices[:, out], np.nan)
        if not isinstance(closes, pd.DatetimeIndex):
            closes = pd.RangeIndex(self.date + 1 - len(closes), self.date + 1)
        return pd.DataFrame(prices, closes.copy(deep=True), self._columns.view(), copy=False)

    @property
    def _played(self) -> int:
        return min(self._state.round, self._arena.rounds)

    @functools.cached_property
    def _columns(self) -> pd.Index:
        return pd.Index(self.names)

    def _in_order(self, weights: Any) -> Any:
        """Labelled weights in the order of the assets, with 0 for those left out."""
        if isinstance(weights, pd.DataFrame):
            return [self._in_order(row) for _, row in weights.iterrows()]
        if isinstance(weights, pd.Series):
            labels, amounts = weights.index.tolist(), weights.to_numpy(float, na_value=np.nan)
            if isinstance(weights.index, pd.RangeIndex) and labels and "0" not in self.names:
                return weights.sort_index().to_numpy(float, na_value=np.nan)
        elif isinstance(weights, Mapping):
            labels, amounts = list(weights), list(weights.values())
        elif weights is None:
            raise StrategyError("it played None instead of weights.")
        else:
            return weights
        places = np.array([self._arena.index.position(label, UnknownAsset) for label in labels], np.intp)
        return np.bincount(places, np.asarray(amounts, np.float64), self.assets)


# The panels that `Arena` declares, such as `listed`, `due` and `cost`, at the last close seen.
for _name in PANELS:
    setattr(Game, _name, property(lambda game, name=_name: game._state.panel(name)))
