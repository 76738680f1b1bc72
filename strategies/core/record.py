"""What one strategy did in one game, and a theorem measured on it."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from ..maths import Mask, Matrix, Vector, log_wealth_of, shortfall
from .arena import Arena
from .state import TOLERANCE

if TYPE_CHECKING:
    from .rule import Rule


class LazyRegret(Protocol):
    """Regret that is dear to work out. Indexing gives it exactly, for those rounds alone."""

    def __getitem__(self, rounds: Any) -> Vector: ...

    @functools.cached_property
    def ceiling(self) -> Vector:
        """A cheap upper bound in every round."""
        ...

    def tighten(self, t: int) -> None:
        """Lower the ceiling, in round t to the regret itself."""


@dataclass(frozen=True, eq=False)
class Guarantee:
    """Regret to a comparator beside its bound, one entry a round. It is on paper, unless `net`.

    The bound is infinite in rounds of which the theorem says nothing.
    """

    against: str
    measured: Vector | LazyRegret
    bound: Vector
    unit: str = "nats"
    rounding: float = 1e-9
    """How far floating-point error alone can carry the regret over a bound that it touches."""
    net: bool = False
    """Whether the regret is that of net wealth, after the run's frictions, to a comparator that pays them."""
    caveat: str = ""
    """For a mixture whose guarantee is on paper alone: why."""
    behind: Vector | None = None
    """For a mixture: how far it trails its master, whose regret is the one measured."""

    @functools.cached_property
    def regret(self) -> Vector:
        return self.regret_at(slice(None))

    def regret_at(self, rounds: Any) -> Any:
        """`regret[rounds]`. Against the best CRP, a few rounds take far less time than all."""
        return self._own(self.measured[rounds], rounds)[()]

    @property
    def slack(self) -> Vector:
        """Bound less regret in each round."""
        return self.slack_at(slice(None))

    def slack_at(self, rounds: Any) -> Any:
        return self._slack(self.measured[rounds], rounds)[()]

    @property
    def lazy(self) -> bool:
        """Whether each round's regret is worked out only when it is asked for."""
        return not isinstance(self.measured, np.ndarray)

    @property
    def held(self) -> bool:
        return self._tightest(-self.rounding)[1] >= -self.rounding

    @property
    def closest(self) -> int:
        """The round, counted from 0, with the least slack."""
        return self._tightest(np.inf)[0]

    @property
    def least_slack(self) -> float:
        return float(self.slack_at(self.closest))

    def _tightest(self, enough: float) -> tuple[int, float]:
        """The round with the least slack, and that slack. The search ends once all have `enough`."""
        measured, solved = self.measured, set()
        while True:
            floor = self._slack(
                measured if isinstance(measured, np.ndarray) else measured.ceiling, slice(None)
            )
            t = int(floor.argmin())
            if isinstance(measured, np.ndarray) or floor[t] >= enough or t in solved:
                return t, float(floor[t])
            measured.tighten(t)
            solved.add(t)
            if self._slack(measured.ceiling[t], t) <= floor[t] + self.rounding / 10:
                return t, float(floor[t])

    def _own(self, measured: Any, rounds: Any) -> np.ndarray:
        if self.behind is None:
            return np.asarray(measured)
        with np.errstate(invalid="ignore"):
            regret = measured + self.behind[rounds]
        return np.where(np.isnan(regret), measured, regret)

    def _slack(self, measured: Any, rounds: Any) -> np.ndarray:
        bound = self.bound[rounds]
        with np.errstate(invalid="ignore"):
            return np.where(bound == np.inf, np.inf, bound - self._own(measured, rounds))

    @property
    def rounds_checked(self) -> int:
        """Of how many rounds the theorem speaks."""
        return int(np.count_nonzero(self.bound != np.inf))

    def is_ln_n(self, assets: int) -> bool:
        """Whether the bound is ln N to the best stock. A lower one may owe that to this market."""
        return self.against == "best-stock" and bool(np.all(np.abs(self.bound - np.log(assets)) < 1e-12))


@dataclass(frozen=True, eq=False)
class Record:
    arena: Arena
    weights: Matrix
    """As committed: one row a round, and a last row for tomorrow. 0 on what is not listed."""
    growth: Vector
    """w·x in each round, with what is missing from 1 kept as money."""
    master: "Record | None" = None
    """For a mixture: how its master played the market of experts."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """For a hindsight benchmark: what it chose."""
    reads: frozenset[str] = frozenset()
    """The panels that the strategy looked at. A change to any other leaves its weights as they are."""
    margin: bool = False
    """Whether some row goes short, borrows or keeps money out of the market."""
    holds: Mask | None = None
    """The closes at which it chose not to trade, if there are any."""
    notes: tuple[str, ...] = ()
    blended: bool = False
    """Whether it blends experts' holdings, and so follows them when an asset leaves off the calendar."""

    @classmethod
    def of(cls, arena: Arena, weights: Matrix, **more: Any) -> Self:
        """For weights that were put together outside a game."""
        growth = np.einsum("ti,ti->t", weights[:-1], arena.relatives)
        if arena.gaps or more.get("margin"):
            cash = 1 - weights.sum(axis=1)
            cash[abs(cash) <= TOLERANCE] = 0
            growth, more["margin"] = np.maximum(growth + cash[:-1], 0), bool(more.get("margin") or cash.any())
        return cls(arena, weights, growth, **more)

    def release(self, rule: "Rule | None" = None) -> None:
        """Free the tables that can be made again. With the rule that played, those include the weights."""
        vars(self).pop("relatives", None)
        if rule:
            vars(self)["_rule"] = rule
            vars(self).pop("weights", None)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Matrix:
            """Released weights are played again, and only the last such table stays."""
            if name != "weights" or "_rule" not in vars(self):
                raise AttributeError(f"A record has no {name}.")
            last = self.arena.once("released", dict)
            if (weights := last.get(self._rule)) is None:
                last.clear()
                weights = last[self._rule] = self._rule.play(self.arena).weights
            return weights

    @functools.cached_property
    def relatives(self) -> Matrix:
        """As the game showed them: an asset that is not listed has the strategy's own growth."""
        return self.arena.shown_to(self.growth)

    @property
    def assets(self) -> int:
        return self.arena.assets

    @property
    def rounds(self) -> int:
        return self.arena.rounds

    @functools.cached_property
    def log_wealth(self) -> Vector:
        """On paper, after each round."""
        return log_wealth_of(self.growth)

    def guarantee(self, against: "Rule", bound: ArrayLike) -> Guarantee:
        """Claim that regret to `against` stays within `bound`: one number, or one for each round."""
        return self.claim(against.name, against.regret(self.arena, self.growth), bound)

    def measure(self, against: str, comparator: Vector, bound: ArrayLike) -> Guarantee:
        """The same claim, against a comparator given as its log-wealth after each round."""
        return self.claim(against, shortfall(comparator, self.log_wealth), bound)

    def claim(self, against: str, regret: Vector | LazyRegret, bound: ArrayLike) -> Guarantee:
        """The same claim, of a regret that has been worked out."""
        size = np.max(np.abs(self.log_wealth), where=np.isfinite(self.log_wealth), initial=0.0)
        bounds = np.broadcast_to(np.asarray(bound, np.float64), self.rounds)
        return Guarantee(against, regret, bounds, rounding=1e-9 + 1e-12 * float(size))
