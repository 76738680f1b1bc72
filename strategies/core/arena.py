"""The whole market as a game is played on it. Online strategies never see this; they get a `Game`."""

import functools
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ...common import AssetIndex
from ..maths import Mask, Matrix

Value = TypeVar("Value")


class _Known(dict[Hashable, Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        """Locks cannot be pickled, and everything else can be worked out again."""
        return _Known, ()


class Panel(NamedTuple):
    """Something known at each close, which plain and compiled games show under the name of its field.

    It has a row for each close, or one for them all.
    """

    dtype: type
    by_asset: bool = False


@dataclass(frozen=True, eq=False)
class Arena:
    relatives: Matrix
    """Rounds × assets: dense, contiguous and read-only."""
    names: tuple[str, ...]
    closes: pd.Index
    """One label more than there are rounds."""
    listed: Mask = field(metadata={Panel: Panel(np.bool_, by_asset=True)})
    """Which assets can be held in the coming round."""
    cost: float = field(default=0.0, metadata={Panel: Panel(np.float64)})
    """The cost of each unit bought or sold, as a rate."""
    cash: int = field(default=-1, metadata={Panel: Panel(np.int64)})
    """The position of the cash asset, or -1 if the market has none."""
    load_prices: Callable[[], pd.DataFrame] | None = None
    ledger: Callable[..., Any] | None = None
    """Executes an expert's `Record` for a mixture, and gives its `ExpertAccount`. None: trading is free."""
    _known: _Known = field(default_factory=_Known, init=False, repr=False)

    def with_assets(self, relatives: Matrix, names: tuple[str, ...], **changes: Any) -> "Arena":
        """The same closes with other assets, all of them always listed."""
        relatives = np.ascontiguousarray(relatives).view()
        listed = np.ones((1, len(names)), np.bool_)
        relatives.flags.writeable = listed.flags.writeable = False
        own = {"listed": listed, "cash": -1, "load_prices": None, "ledger": None} | changes
        return replace(self, relatives=relatives, names=names, **own)

    @property
    def rounds(self) -> int:
        return self.relatives.shape[0]

    @property
    def assets(self) -> int:
        return self.relatives.shape[1]

    @functools.cached_property
    def index(self) -> AssetIndex:
        return AssetIndex(self.names)

    @functools.cached_property
    def panels(self) -> dict[str, np.ndarray]:
        """Each panel as rows by close, and columns by asset or a single one."""
        shaped = {}
        for name, panel in PANELS.items():
            values = np.ascontiguousarray(getattr(self, name), panel.dtype)
            shaped[name] = values.reshape(-1, self.assets if panel.by_asset else 1)
        return shaped

    @functools.cached_property
    def prices(self) -> Matrix:
        """The latest price known at each close, or growth from 1 where there are only relatives."""
        if self.load_prices:
            return self.load_prices().ffill().to_numpy()
        return np.cumprod(np.vstack([np.ones(self.assets), self.relatives]), axis=0, dtype=np.float64)

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Compute something about this market a single time, however many threads ask for it."""
        with self._known.setdefault((key, "lock"), threading.Lock()):
            if key not in self._known:
                self._known[key] = compute()
        return self._known[key]

    def when(self, t: int) -> str:
        """Round t, counted from 0, in words."""
        t = min(t, self.rounds)
        if not isinstance(self.closes, pd.DatetimeIndex):
            return f"in round {t + 1}" if t < self.rounds else "after the last round"
        last = f"{self.closes[t]:%Y-%m-%d}"
        if t == self.rounds:
            return f"after the last close, {last}"
        return f"in the round of {self.closes[t + 1]:%Y-%m-%d} (last close seen: {last})"


PANELS: dict[str, Panel] = {one.name: one.metadata[Panel] for one in fields(Arena) if one.metadata}
