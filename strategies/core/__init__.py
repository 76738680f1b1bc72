"""What every strategy stands on: the game, the decorators, guarantees and mixtures."""

from .arena import Arena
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
    "TOLERANCE", "UNIFORM", "Arena", "Configurable", "Count", "Definition", "ExpertAccount",
    "LEDGER", "bayes_guarantee", "Fraction",
    "Game", "Guarantee", "Hindsight", "NonNegative", "NothingProposed", "Parameter", "Positive", "Range",
    "Record", "Rule", "Solution", "Strategy", "StrategyError", "UnknownAsset", "Unset", "Weights", "blame",
    "chain", "distinct", "ensemble", "hindsight", "mixture", "reserve", "reserve_for", "strategy",
]  # fmt: skip
