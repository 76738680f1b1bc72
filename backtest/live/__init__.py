"""From a backtest to tomorrow: weights made elsewhere, targets and orders."""

from ...data import read_holdings
from .orders import Orders, figure
from .planning import Plan, plan, read_weights, refuse_hindsight

__all__ = ["Orders", "Plan", "figure", "plan", "read_holdings", "read_weights", "refuse_hindsight"]
