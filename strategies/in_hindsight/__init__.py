"""Hindsight benchmarks."""

from .best_crp import best_crp
from .best_markowitz import best_markowitz
from .best_stock import best_stock
from .best_switching import best_switching

__all__ = ["best_crp", "best_markowitz", "best_stock", "best_switching"]
