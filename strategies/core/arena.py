"""The whole market as a game is played on it. Online strategies never see this; they get a `Game`."""

import functools
import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ...common import AssetIndex
from ..maths import Mask, Matrix, Vector, jit

Value = TypeVar("Value")


class Once(dict[Hashable, Any]):
    """Computes each thing a single time, however many threads ask for it."""

    def __call__(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self.setdefault((key, "lock"), threading.Lock()):
            if key not in self:
                self[key] = compute()
        return self[key]

    def __reduce__(self) -> tuple[Any, ...]:
        """Locks cannot be pickled, and everything else can be worked out again."""
        return Once, ()


class Panel(NamedTuple):
    """Something known at each close, which plain and compiled games show under the name of its field.

    It has a row for each close, or one for them all. Reading one without rows is an error.
    """

    dtype: type
    by_asset: bool = False


_MASK, _FLAG = {Panel: Panel(np.bool_, by_asset=True)}, {Panel: Panel(np.bool_)}
_NUMBER, _WEIGHTS = {Panel: Panel(np.float64)}, {Panel: Panel(np.float64, by_asset=True)}


@dataclass(frozen=True, eq=False)
class Arena:
    relatives: Matrix
    """Rounds × assets, contiguous and read-only. 1 where an asset has no price."""
    names: tuple[str, ...]
    closes: pd.Index
    """One label more than there are rounds."""
    listed: Mask = field(metadata=_MASK)
    """Which assets can be held in the coming round."""
    priced: Mask = field(metadata=_MASK)
    """Which have a price in it, members of the market or not."""
    seen: Mask = field(init=False, metadata=_MASK)
    """Which are listed, or have been."""
    ragged: Mask = field(init=False, metadata=_FLAG)
    """Whether some asset is not listed, or has not been at an earlier close."""
    due: Mask | bool = field(default=True, metadata=_FLAG)
    """Whether the calendar trades at this close."""
    elapsed: Matrix | float = field(default=0.0, metadata=_NUMBER)
    """Years since the first close."""
    proposed: Matrix | tuple[()] = field(default=(), metadata=_WEIGHTS)
    """In a chain, the weights that the strategy before wants for the coming round."""
    cost: Matrix | float = field(default=0.0, metadata=_NUMBER)
    """The cost of each unit bought or sold, as a rate."""
    cash: int = field(default=-1, metadata={Panel: Panel(np.int64)})
    """The position of the cash asset, or -1 if the market has none."""
    signals: Mapping[str, Matrix] = field(default_factory=dict)
    """By name: a column for each asset or one for all, and a row for each close, earlier ones included."""
    load_prices: Callable[[], pd.DataFrame] | None = None
    load_whole: "Callable[[], Arena] | None" = None
    """Gives the arena that begins at the earliest close that the market remembers."""
    ledger: Any = None
    """The run's own, by which a mixture judges its experts. None where trading is free."""
    once: Once = field(default_factory=Once, init=False, repr=False)

    def __post_init__(self) -> None:
        full = np.asarray(self.listed.all(axis=1))
        if full.all():
            listed = self.listed[:1]
            vars(self).update(listed=listed, priced=listed, seen=listed, ragged=np.zeros(1, np.bool_))
        else:
            seen = _so_far(np.ascontiguousarray(self.listed).view(np.uint8)).view(np.bool_)
            vars(self).update(seen=seen, ragged=np.logical_or.accumulate(~full))

    def with_assets(self, relatives: Matrix, names: tuple[str, ...], **changes: Any) -> "Arena":
        """The same closes with other assets, all of them always listed."""
        relatives = np.ascontiguousarray(relatives).view()
        listed = np.ones((1, len(names)), np.bool_)
        relatives.flags.writeable = listed.flags.writeable = False
        signals = {name: rows for name, rows in self.signals.items() if rows.shape[1] == 1}
        own = {"listed": listed, "priced": listed, "cash": -1, "proposed": (), "signals": signals}
        own |= {"load_prices": None, "load_whole": None, "ledger": None} | changes
        return replace(self, relatives=relatives, names=names, **own)

    def with_warm_up(self, rounds: int) -> "Arena":
        """Begun that many rounds earlier, or as many as the market remembers. None of them is due."""
        whole = self.whole
        if not (extra := min(rounds, whole.rounds - self.rounds)):
            return self
        first = whole.rounds - self.rounds - extra
        dated = isinstance(self.closes, pd.DatetimeIndex)

        def own(panel: np.ndarray) -> np.ndarray:
            return panel[first:] if len(panel) > 1 else panel

        return replace(
            self,
            relatives=whole.relatives[first:],
            closes=whole.closes[first:] if dated else pd.RangeIndex(-extra, self.rounds + 1),
            listed=own(whole.listed),
            priced=own(whole.priced),
            elapsed=own(whole.panels["elapsed"]) - whole.panels["elapsed"][first + extra],
            due=np.r_[np.zeros(extra, np.bool_), np.broadcast_to(self.due, self.rounds + 1)],
            proposed=np.pad(self.proposed, ((extra, 0), (0, 0)), "edge") if len(self.proposed) else (),
            cost=np.pad(self.cost, (extra, 0), "edge") if np.ndim(self.cost) else self.cost,
            ledger=None,
            load_whole=lambda: whole,
        )

    @property
    def whole(self) -> "Arena":
        return self.once("whole", self.load_whole) if self.load_whole else self

    @property
    def gaps(self) -> bool:
        """Whether any asset is ever not listed."""
        return bool(self.ragged[-1])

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
            return np.ascontiguousarray(self.load_prices().ffill())
        return np.cumprod(np.vstack([np.ones(self.assets), self.relatives]), axis=0, dtype=np.float64)

    def shown_to(self, growth: Vector) -> Matrix:
        """The relatives as the game shows them: an asset that is not listed has the player's own growth."""
        if not self.gaps:
            return self.relatives
        shown = np.where(self.listed[:-1], self.relatives, np.where(growth > 0, growth, 1.0)[:, None])
        shown.flags.writeable = False
        return shown

    def when(self, t: int) -> str:
        """Round t, counted from 0, in words."""
        t = min(t, self.rounds)
        if not isinstance(self.closes, pd.DatetimeIndex):
            return f"in round {self.closes[t] + 1}" if t < self.rounds else "after the last round"
        last = f"{self.closes[t]:%Y-%m-%d}"
        if t == self.rounds:
            return f"after the last close, {last}"
        return f"in the round of {self.closes[t + 1]:%Y-%m-%d} (last close seen: {last})"


@jit
def _so_far(listed: np.ndarray) -> np.ndarray:
    """On bytes, which are vectorised where booleans are not."""
    seen, ever = np.empty(listed.shape, np.uint8), np.zeros(listed.shape[1], np.uint8)
    for t in range(len(listed)):
        now, row = listed[t], seen[t]
        for i in range(len(ever)):
            ever[i] |= now[i]
        for i in range(len(ever)):
            row[i] = ever[i]
    return seen


PANELS: dict[str, Panel] = {one.name: one.metadata[Panel] for one in fields(Arena) if one.metadata}
