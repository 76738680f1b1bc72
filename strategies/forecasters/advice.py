"""What the experts said and what happened, and which values a forecaster can take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...common import LogwealthError
from ..maths import Mask, Vector


class AdviceError(LogwealthError):
    """Advice or outcomes that a forecaster cannot use. The message names the cell and the mend."""


class Domain(NamedTuple):
    words: str
    allows: Callable[[np.ndarray], Mask]
    mend: str = "Correct it."
    kind: type = np.float64


_OUTCOME_MEND = "Correct it, or use exponential-weights."
EVENTS = Domain("0 or 1", lambda values: (values == 0) | (values == 1), _OUTCOME_MEND)
VOTES = EVENTS._replace(
    mend="Correct it. For probabilities, use bayes or exponential-weights.", kind=np.bool_
)
FRACTIONS = Domain(
    "from 0 to 1", lambda values: (values >= 0) & (values <= 1), "Rescale it: 70 percent is 0.7."
)
NUMBERS = Domain("finite", np.isfinite)

_SUM_TOLERANCE = 1e-6


def when(index: pd.Index, t: int) -> str:
    """Round t, counted from 0, in words."""
    if isinstance(index, pd.DatetimeIndex):
        return f"on {str(index[t]).removesuffix(' 00:00:00')}"
    return f"in round {t + 1}"


@dataclass(frozen=True, eq=False)
class Advice:
    values: np.ndarray
    """Rounds × experts, or rounds × experts × symbols for distributions, in the type that it came in."""
    outcomes: Vector
    """One for each round but the last few, which may still be open. With symbols, their positions."""
    index: pd.Index
    experts: pd.Index
    symbols: pd.Index | None = None

    def check_outcomes(self, domain: Domain) -> None:
        allowed = domain.allows(self.outcomes)
        if not allowed.all():
            t = int(allowed.argmin())
            raise AdviceError(
                f"the outcome {when(self.index, t)} is {self.outcomes[t]:.15g}, but must be {domain.words}. "
                f"{domain.mend}"
            )

    def rows(self, rounds: slice, domain: Domain) -> np.ndarray:
        """The advice of some rounds, checked."""
        given = self.values[rounds]
        if given.dtype != bool and not (allowed := domain.allows(given)).all():
            cell = np.unravel_index(allowed.argmin(), allowed.shape)
            whose = self._whose(rounds.start + cell[0], cell[1])
            if np.isnan(given[cell]):
                raise AdviceError(f"{whose} is missing. Fill it in, or leave out that round or that expert.")
            raise AdviceError(f"{whose} is {given[cell]:.15g}, but must be {domain.words}. {domain.mend}")
        rows = np.require(given, domain.kind, ["C", "W"])
        if rows.ndim == 3:
            sums = rows.sum(axis=2)
            for t, expert in np.argwhere(abs(sums - 1) > _SUM_TOLERANCE)[:1]:
                whose = self._whose(rounds.start + t, expert)
                raise AdviceError(f"{whose} adds up to {sums[t, expert]:.9g}. Scale it to add up to 1.")
        return rows

    def _whose(self, t: int, expert: int | np.integer) -> str:
        name = self.experts[int(expert)]
        return f"the advice of {name if isinstance(name, str) else f'expert {name}'} {when(self.index, t)}"
