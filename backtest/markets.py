"""Several markets by name, as sweeps and comparisons take them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..common import some, suggest
from ..data import Market
from ..strategies import distinct
from .errors import BacktestError, UnknownResult
from .simulator import as_market

OneMarket = Market | pd.DataFrame
ManyMarkets = Mapping[Any, OneMarket] | Iterable[OneMarket]


def is_several(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, pd.DataFrame | pd.Series | str | np.ndarray)


class Markets(Mapping[str, Market]):
    """A sequence that is no list or tuple may make each market when it is asked, and is left to do so."""

    def __init__(self, given: Any) -> None:
        self.lazy = is_several(given) and isinstance(given, Sequence) and not isinstance(given, list | tuple)
        if self.lazy:
            self.sequence: Any = given
            names = [f"path {k}" for k in range(len(given))]
        elif isinstance(given, Mapping):
            self.sequence, names = [as_market(one) for one in given.values()], map(str, given)
        else:
            self.sequence = [as_market(one) for one in (given if is_several(given) else [given])]
            names = (market.source for market in self.sequence)
        self._places = {name: place for place, name in enumerate(distinct(names))}
        if not self._places:
            raise BacktestError("There is no market. Give at least one.")

    @property
    def stored(self) -> list[Market]:
        """Those that exist without being asked for."""
        return [] if self.lazy else self.sequence

    def __getitem__(self, name: str) -> Market:
        if name not in self._places:
            raise unknown_market(name, self)
        return as_market(self.sequence[self._places[name]])

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def unknown_market(name: object, known: Iterable[str]) -> UnknownResult:
    names = list(known)
    return UnknownResult(
        f"No market is called {name}.{suggest(str(name), names)} There are {some(names, 12)}."
    )
