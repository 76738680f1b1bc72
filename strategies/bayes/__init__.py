"""Strategies that treat each asset as an expert, and its price relative as a likelihood."""

from .adahedge import adahedge
from .adaptive_share import adaptive_share
from .buy_and_hold import buy_and_hold
from .expert_weighted import expert_weighted
from .fixed_share import fixed_share
from .m0 import m0
from .majority_vote import majority_vote

__all__ = [
    "adahedge", "adaptive_share", "buy_and_hold", "expert_weighted", "fixed_share", "m0", "majority_vote",
]  # fmt: skip
