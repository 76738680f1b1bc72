"""What stands between a strategy's weights and its money."""

from dataclasses import dataclass
from numbers import Integral, Real

from ..common import suggest
from .errors import BacktestError

CALENDARS = ("daily", "weekly", "monthly", "quarterly", "yearly")
BASIS_POINTS = 10_000


def check_calendar(setting: str, given: str) -> None:
    if given not in CALENDARS:
        hint = suggest(str(given), CALENDARS)
        raise BacktestError(f"{setting} must be {', '.join(CALENDARS)}; not {given!r}.{hint}")


@dataclass(frozen=True)
class Frictions:
    cost_bps: float = 0.0
    rebalance: str = "daily"
    delay: int = 0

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
