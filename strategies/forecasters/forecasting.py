"""`forecast`, what it returns, and the forecasters by name."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...common import suggest
from ..catalogue import read_spec
from ..core import StrategyError
from ..maths import Matrix
from .advice import Advice, AdviceError, gather
from .bayes import bayes
from .contest import Claim, Contest, Forecaster, Observer
from .exponential_weights import exponential_weights
from .fixed_share import fixed_share
from .laplace import laplace
from .majority import halving, randomized_weighted_majority, weighted_majority
from .second_order import boa, ml_poly

_ROUNDING = 1e-10


class Forecast:
    def __init__(self, forecaster: Forecaster, advice: Advice, contest: Contest, claim: Claim) -> None:
        self.forecaster, self._advice, self._contest = forecaster, advice, contest
        self.name: str = forecaster.name
        self.unit: str = claim.unit
        self.experts: pd.Index = advice.experts
        self.details: Mapping[str, float] = claim.details
        """The rate that was used, and other figures that only this forecaster has."""
        self.note: str = claim.note
        """Why the theorem is silent, if it is."""
        best_expert, least = claim.rival or (advice.experts[int(contest.scores.argmax())], contest.least)
        self.best_expert: Any = best_expert if least[-1] < math.inf else None
        """Its label; None if every expert's loss is infinite."""
        losses = {"loss": np.cumsum(contest.losses), "best_expert_loss": least, "bound": claim.bound}
        self.history = pd.DataFrame(losses, advice.index[: contest.rounds])
        """`loss`, `best_expert_loss` and `bound` after each round that has an outcome."""
        self.loss, self.best_expert_loss, self.bound = (float(curve[-1]) for curve in losses.values())
        broken = not np.all(losses["loss"] <= claim.bound + _ROUNDING * (1 + claim.bound))
        self.held: bool | None = False if broken else True if math.isfinite(self.bound) else None
        """Whether the loss kept within the bound in every round; None if the theorem's premise failed."""

    def __repr__(self) -> str:
        figures = f"loss {self.loss:.6g}, best expert {self.best_expert_loss:.6g}, bound {self.bound:.6g}"
        return f"<Forecast {self.name}: {figures}>"

    def to_dict(self) -> dict[str, Any]:
        keys = "name", "loss", "best_expert_loss", "bound", "held", "unit", "bits", "best_expert", "note"
        figures = {key: getattr(self, key) for key in keys} | {"details": dict(self.details)}
        return figures | {"open_predictions": self._contest.predictions[len(self.history) :].tolist()}

    @property
    def regret(self) -> float:
        return 0.0 if self.loss == self.best_expert_loss else self.loss - self.best_expert_loss

    @property
    def bits(self) -> float | None:
        """Under log loss, the length of the outcomes when they are coded with these predictions."""
        return self.loss / math.log(2) if self.unit == "nats" else None

    @property
    def predictions(self) -> pd.Series | pd.DataFrame:
        """One for each round, open ones included. Distributions have a column for each symbol."""
        predictions, advice = self._contest.predictions, self._advice
        if advice.symbols is None:
            return pd.Series(predictions, advice.index, name=self.name)
        return pd.DataFrame(predictions, advice.index, advice.symbols)

    @property
    def next_weights(self) -> pd.Series:
        """The experts' weights after the last round."""
        return pd.Series(self._contest.next_weights, self.experts, name=self.name)

    @cached_property
    def weights(self) -> pd.DataFrame:
        """Rounds × experts, as used for each prediction. Built on first use, at 8 bytes a cell."""
        return self._weights_of(slice(None))

    def leading_weights(self, count: int) -> pd.DataFrame:
        """The columns of `weights` with the highest means, without building the others."""
        sums = np.zeros(len(self.experts))

        def add(_: slice, weights: Matrix) -> None:
            sums[:] += np.einsum("t,ti->i", 1 / weights.sum(axis=1), weights)

        self._replay(add)
        return self._weights_of(np.argsort(-sums, kind="stable")[:count])

    def _weights_of(self, columns: slice | np.ndarray) -> pd.DataFrame:
        experts = self.experts[columns]
        table = np.empty((len(self._advice.index), len(experts)))

        def keep(rounds: slice, weights: Matrix) -> None:
            np.divide(weights[:, columns], weights.sum(axis=1, keepdims=True), out=table[rounds])

        self._replay(keep)
        return pd.DataFrame(table, self._advice.index, experts, copy=False)

    def _replay(self, observer: Observer) -> None:
        again, _ = self.forecaster.compete(self._advice, observer)
        first = self._contest
        if not (np.array_equal(again.scores, first.scores) and np.array_equal(again.losses, first.losses)):
            raise AdviceError("The advice has changed since the forecast was made. Call `forecast` again.")


_VOTERS = halving, weighted_majority, randomized_weighted_majority
_AVERAGERS = exponential_weights, boa, ml_poly
FORECASTERS = {rule.name: rule for rule in (*_VOTERS, *_AVERAGERS, bayes, laplace, fixed_share)}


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
