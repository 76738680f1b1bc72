"""Overlays: strategies that reshape what the one before them in a chain proposes."""

from .exposure import cap, leverage, long_short, smooth
from .timing import trend_filter, vol_target

__all__ = ["cap", "leverage", "long_short", "smooth", "trend_filter", "vol_target"]
