"""One forecaster's run. Rounds come a stretch at a time, so memory does not grow as rounds × experts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...common import AssetIndex
from ..core import Configurable, Definition
from ..maths import Mask, Matrix, Vector, jit, largest
from .advice import EVENTS, FRACTIONS, Advice, AdviceError, Domain, when

# Small enough for a stretch and its weights to stay in the processor's cache.
STRETCH_CELLS = 2**15

Observer = Callable[[slice, Matrix], None]
"""Called with some rounds and their weights, which need not add up to 1."""


@dataclass(frozen=True)
class Stretch:
    rounds: slice
    advice: np.ndarray
    outcomes: Vector
    """Shorter than the advice if it ends in rounds that are still open."""
    watched: bool
    """Whether anyone will look at its weights."""

    @property
    def judged(self) -> np.ndarray:
        """The advice of the rounds that have an outcome."""
        return self.advice[: len(self.outcomes)]

    def likelihoods(self) -> Matrix:
        """The probability that each expert gave to what happened."""
        if self.advice.ndim == 3:
            return np.ascontiguousarray(
                self.advice[np.arange(len(self.outcomes)), :, self.outcomes.astype(int)]
            )
        return _chances_of(self.outcomes, self.judged)

    def mistakes(self) -> Mask:
        return self.judged != (self.outcomes == 1)[:, None]

    def mean(self, weights: Matrix) -> np.ndarray:
        return np.einsum("ti,ti...->t...", weights, self.advice)


@dataclass(frozen=True)
class Claim:
    """What the theorem says of a finished run."""

    bound: Vector
    """The most loss allowed after each round; infinite where the theorem is silent."""
    unit: str
    details: Mapping[str, float] = field(default_factory=dict)
    note: str = ""
    rival: tuple[str, Vector] | None = None
    """The best expert's name and its loss after each round, if it is none of the columns."""


class Contest:
    def __init__(self, advice: Advice, observer: Observer | None = None) -> None:
        self.advice, self._observer = advice, observer
        self.experts, self.rounds = len(advice.experts), len(advice.outcomes)
        self.predictions = np.empty((len(advice.values), *advice.values.shape[2:]))
        self.losses = np.empty(self.rounds)
        """The forecaster's, in each round."""
        self.least = np.empty(self.rounds)
        """After each round, the loss so far of the expert who leads then."""
        self.scores = np.zeros(self.experts)
        """Minus each expert's loss so far."""
        self.next_weights = np.empty(0)

    def stretches(self, advice: Domain, outcomes: Domain = EVENTS) -> Iterator[Stretch]:
        """The rounds in order. One more, never judged, draws out the weights after the last."""
        if self.advice.symbols is not None:
            raise AdviceError("only bayes and fixed-share take distributions. Give one column for an expert.")
        self.advice.check_outcomes(outcomes)
        return self._stretches(advice)

    def distributions(self) -> Iterator[Stretch]:
        """The same for advice that is the chance of a 1, or a chance for each symbol."""
        return self.stretches(FRACTIONS) if self.advice.symbols is None else self._stretches(FRACTIONS)

    def _stretches(self, domain: Domain) -> Iterator[Stretch]:
        values = self.advice.values
        step = max(1, STRETCH_CELLS // values[0].size)
        for start in range(0, len(values), step):
            rounds = slice(start, min(start + step, len(values)))
            advice, outcomes = self.advice.rows(rounds, domain), self.advice.outcomes[rounds]
            yield Stretch(rounds, advice, outcomes, watched=self._observer is not None)
        yield Stretch(slice(0, 0), np.zeros((1, *values.shape[1:]), domain.kind), np.empty(0), watched=True)

    def record(
        self, stretch: Stretch, weights: Matrix, predictions: Any, own: Any, experts: np.ndarray
    ) -> None:
        """Enter a stretch's weights and predictions, and the losses of the forecaster and of the experts."""
        rounds = stretch.rounds
        if not rounds.stop:
            self.next_weights = weights[0] / weights[0].sum()
            return
        self.predictions[rounds], self.losses[rounds] = predictions, own
        self.least[rounds] = race(self.scores, experts)
        if self._observer:
            self._observer(rounds, weights)

    def when(self, t: Any) -> str:
        return when(self.advice.index, int(t))


@jit
def race(scores: Vector, losses: np.ndarray) -> Vector:
    """Take each round's losses from the scores, and return minus the highest score after each."""
    least = np.empty(len(losses))
    for t in range(len(losses)):
        for i in range(len(scores)):
            scores[i] -= losses[t, i]
        least[t] = 0.0 - largest(scores)
    return least


@jit
def _chances_of(outcomes: Vector, advice: Matrix) -> Matrix:
    chances = np.empty(advice.shape)
    for t in range(len(advice)):
        for i in range(advice.shape[1]):
            chances[t, i] = advice[t, i] if outcomes[t] else 1 - advice[t, i]
    return chances


@dataclass(frozen=True, eq=False, repr=False)
class Forecaster(Configurable):
    advised: bool = True
    """False if it learns from the outcomes alone."""

    @property
    def promise(self) -> str:
        """The bound in words: that paragraph of the docstring."""
        return " ".join(next(part for part in self.doc.split("\n\n") if part.startswith("Bound:")).split())

    def compete(self, advice: Advice, observer: Observer | None = None) -> tuple[Contest, Claim]:
        arguments = self.arguments_among(AssetIndex(advice.experts, "expert"))
        contest = Contest(advice, observer)
        return contest, self.definition.function(contest, **arguments)

    def __repr__(self) -> str:
        return f"<forecaster {self.name}>"


def forecaster(*, advised: bool = True) -> Callable[[Callable[..., Claim]], Forecaster]:
    """Make a forecaster of a function that takes a `Contest` and then its parameters."""
    return lambda function: Forecaster(Definition(function), advised=advised)
