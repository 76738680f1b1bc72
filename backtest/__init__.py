"""Plays strategies on a market, executes them in a ledger, and measures regret and risk."""

from . import comparisons, conformance, live, sweeps
from .capacity import Capacity, capacity
from .comparators import STALEST
from .comparisons import *  # noqa: F403
from .compiling import compile_all
from .conformance import *  # noqa: F403
from .errors import BacktestError
from .frictions import Frictions
from .ledger import Account, execute
from .live import *  # noqa: F403
from .metrics import NOISE
from .result import Result
from .results import Results, plain
from .risk import (
    contributions,
    cost_curve,
    held_log_wealth,
    log_wealth_under,
    monthly_returns,
    one_day_late,
    risk_of,
    risk_summary,
    rolling_beta,
    rolling_sharpe,
    trailing_returns,
    worst_drawdowns,
    yearly_returns,
)
from .runner import DEFAULT_STRATEGIES, run
from .sweeps import *  # noqa: F403

__all__ = [
    "DEFAULT_STRATEGIES", "NOISE", "STALEST", "Account", "BacktestError", "Capacity", "Frictions", "Result",
    "Results", "capacity", "compile_all", "cost_curve", "execute", "held_log_wealth", "log_wealth_under",
    "one_day_late", "plain", "risk_summary", "run", "yearly_returns",
    "contributions", "monthly_returns", "risk_of", "rolling_beta", "rolling_sharpe", "trailing_returns",
    "worst_drawdowns",
]  # fmt: skip
__all__ += comparisons.__all__
__all__ += conformance.__all__
__all__ += live.__all__
__all__ += sweeps.__all__
