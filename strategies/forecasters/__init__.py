"""Prediction with expert advice: each round the experts advise, a forecaster predicts, and the outcome shows.

>>> forecast([[1, 0], [1, 1], [0, 1]], [0, 1, 1], weighted_majority).loss
1.0
"""

from .advice import AdviceError, when
from .bayes import bayes
from .contest import Forecaster
from .exponential_weights import exponential_weights
from .fixed_share import fixed_share
from .forecasting import FORECASTERS, Forecast, forecast, resolve
from .laplace import laplace
from .majority import halving, randomized_weighted_majority, weighted_majority
from .second_order import boa, ml_poly

__all__ = [
    "FORECASTERS", "AdviceError", "Forecast", "Forecaster", "bayes", "exponential_weights", "fixed_share",
    "forecast", "halving", "laplace", "randomized_weighted_majority", "resolve", "weighted_majority",
    "boa", "ml_poly", "when",
]  # fmt: skip
