"""What practitioners compare with: rules on a rolling window."""

from .hrp import hrp
from .inverse_volatility import inverse_volatility
from .kelly import kelly
from .markowitz import max_diversification, mean_variance, min_variance
from .min_cvar import min_cvar
from .momentum import momentum
from .risk_parity import risk_parity

__all__ = [
    "hrp", "inverse_volatility", "kelly", "max_diversification", "mean_variance", "min_cvar", "min_variance",
    "momentum", "risk_parity",
]  # fmt: skip
