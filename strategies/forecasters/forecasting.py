"""`forecast`, and the forecasters by name."""

from typing import Any

from ...common import suggest
from ..catalogue import read_spec
from ..core import StrategyError
from .advice import AdviceError
from .bayes import bayes
from .contest import Forecaster
from .exponential_weights import exponential_weights
from .fixed_share import fixed_share
from .inputs import gather
from .laplace import laplace
from .majority import halving, randomized_weighted_majority, weighted_majority
from .result import Forecast

_VOTERS = halving, weighted_majority, randomized_weighted_majority
FORECASTERS = {rule.name: rule for rule in (*_VOTERS, exponential_weights, bayes, laplace, fixed_share)}


def forecast(advice: Any, outcomes: Any, by: Forecaster | str = exponential_weights) -> Forecast:
    """Predict each round's outcome from its advice and the rounds before, and check the bound in each.

    advice: rounds × experts, as an array or a DataFrame. For distributions over more than two symbols,
        rounds × experts × symbols, or columns headed (expert, symbol). `laplace` needs none.
    outcomes: one for each round, or the name of their column in the advice. The last may be NaN: such a
        round is predicted but not judged.
    by: a forecaster, or its text form.
    """
    rule = resolve(by)
    try:
        given = gather(advice, outcomes, advised=rule.advised)
        return Forecast(rule, given, *rule.compete(given))
    except AdviceError as error:
        raise AdviceError(f"{rule.definition.name}: {error}") from error.__cause__


def resolve(spec: Forecaster | str) -> Forecaster:
    if isinstance(spec, Forecaster):
        return spec
    if not isinstance(spec, str):
        raise StrategyError(f"{spec!r} is not a forecaster. Take one from logwealth.strategies.forecasters.")
    name, options = read_spec(spec)
    key = name.lower().replace("_", "-")
    if key not in FORECASTERS:
        hint = suggest(key, FORECASTERS)
        raise StrategyError(f"No forecaster is called {name!r}.{hint} Choose from {', '.join(FORECASTERS)}.")
    return FORECASTERS[key](**options)
