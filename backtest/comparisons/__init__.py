"""Many strategies on many markets."""

from .outcome import FEW_MARKETS, METRICS, Comparison, check_metric
from .runner import compare

__all__ = ["FEW_MARKETS", "METRICS", "Comparison", "check_metric", "compare"]
