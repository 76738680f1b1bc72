"""Constant rebalanced portfolios, and the strategies that compete with the best of them."""

from .crp import crp, uniform_crp
from .eg import eg
from .ons import ons
from .second_order import boa, ml_poly
from .soft_bayes import soft_bayes
from .universal import universal

__all__ = ["boa", "crp", "eg", "ml_poly", "ons", "soft_bayes", "uniform_crp", "universal"]
