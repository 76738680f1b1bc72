"""What stands between a strategy's weights and its money."""

from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from ..common import suggest
from ..data import Market
from .errors import BacktestError

CALENDARS = ("daily", "weekly", "monthly", "quarterly", "yearly")
BASIS_POINTS = 10_000


def check_calendar(setting: str, given: str) -> None:
    if given not in CALENDARS:
        hint = suggest(str(given), CALENDARS)
        raise BacktestError(f"{setting} must be {', '.join(CALENDARS)}; not {given!r}.{hint}")


class _MarketsOwn(int):
    """A delay that was not stated: 0, unless the market brings its own."""


@dataclass(frozen=True)
class Frictions:
    cost_bps: float = 0.0
    rebalance: str = "daily"
    delay: int = _MarketsOwn()

    @staticmethod
    def of(market: Market | None, frictions: "Frictions | None" = None, /, **options: Any) -> "Frictions":
        """What `run` and its kin were given, as one object or as keywords, which win. None is not given."""
        if not isinstance(frictions, Frictions | None):
            raise BacktestError(f"frictions must be a Frictions, not {type(frictions).__name__}.")
        known = [field.name for field in fields(Frictions)]
        for name in sorted(options.keys() - known):
            hint = suggest(name, known) or f" The frictions are {', '.join(known)}."
            raise BacktestError(f"There is no argument {name}.{hint}")
        given = replace(frictions or FREE, **{key: one for key, one in options.items() if one is not None})
        return replace(given, delay=market.delay) if market and type(given.delay) is _MarketsOwn else given

    def __post_init__(self) -> None:
        if not (isinstance(self.cost_bps, Real) and 0 <= self.cost < 1):
            raise BacktestError(f"The cost must be at least 0 and below 10,000 bp, not {self.cost_bps!r}.")
        check_calendar("Rebalance", self.rebalance)
        if not (isinstance(self.delay, Integral) and 0 <= self.delay < 2**31):
            raise BacktestError(f"The delay must be a whole number of closes, 0 or more; not {self.delay!r}.")

    @property
    def cost(self) -> float:
        """As a rate."""
        return float(self.cost_bps) / BASIS_POINTS

    def __str__(self) -> str:
        calendar = "every round" if self.rebalance == "daily" else self.rebalance
        late = f", traded {self.delay} close{'s' * (self.delay > 1)} late" if self.delay else ""
        return f"costs {self.cost_bps:g} bp, rebalanced {calendar}{late}"


FREE = Frictions()
