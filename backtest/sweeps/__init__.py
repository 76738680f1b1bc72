"""Many settings at once, judged without hindsight."""

from .grid import COST
from .outcome import Sweep, Sweeps
from .runner import sweep

__all__ = ["COST", "Sweep", "Sweeps", "sweep"]
