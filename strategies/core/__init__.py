"""What every strategy stands on: the game, the decorators, guarantees and mixtures."""

from .arena import Arena, Once
from .chain import chain
from .definition import Configurable, Definition
from .errors import NothingProposed, StrategyError, UnknownAsset, blame, reserve, reserve_for
from .game import Game
from .hindsight import Hindsight, Solution, hindsight
from .mixture import LEDGER, ExpertAccount, bayes_guarantee, distinct, ensemble, mixture
from .parameters import UNIFORM, Count, Fraction, NonNegative, Parameter, Positive, Range, Unset, Weights
from .record import Guarantee, Record
from .rule import Rule
from .state import TOLERANCE
from .strategy import Strategy, strategy

__all__ = [
    "LEDGER", "TOLERANCE", "UNIFORM", "Arena", "Configurable", "Count", "Definition", "ExpertAccount",
    "Fraction", "Game", "Guarantee", "Hindsight", "NonNegative", "NothingProposed", "Once", "Parameter",
    "Positive", "Range", "Record", "Rule", "Solution", "Strategy", "StrategyError", "UnknownAsset", "Unset",
    "Weights", "bayes_guarantee", "blame", "chain", "distinct", "ensemble", "hindsight", "mixture",
    "reserve", "reserve_for", "strategy",
]  # fmt: skip
