"""An expert is just an asset: any strategy can play the market of other strategies' growth."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...common import CASH, Executor, cores
from ..maths import Matrix, Vector, shortfall, simd
from .arena import Arena
from .definition import Definition
from .errors import StrategyError
from .record import Guarantee, Record
from .rule import Construction, Rule
from .strategy import Promise, Strategy

# Experts' weights wait in memory for the master's verdict up to this size. The rest are played again.
MEMORY_BYTES = 256 * 2**20


class ExpertAccount(NamedTuple):
    """What a mixture needs to know of an expert, according to the run's ledger."""

    growth: Vector
    """Net, in each round."""
    kept: Vector
    """At each close, the fraction of its wealth that the trade there leaves."""
    weights: Matrix
    """At each close, the weights to blend."""

    @staticmethod
    def of(record: Record) -> "ExpertAccount":
        if ledger := record.arena.ledger:
            return ledger(record)
        return ExpertAccount(record.growth, np.ones(len(record.weights)), record.weights)


def mixture(experts: Iterable[Strategy | str], by: Strategy | str = "buy-and-hold") -> Strategy:
    """Play each expert, let `by` invest in them as if they were assets, and blend their weights.

    Experts are judged net of their own trading costs; the mixture pays only for the blended trade.
    With buy-and-hold as master this is the Bayes mixture, within ln K of the best of K experts.
    """
    from ..catalogue import resolve  # The catalogue imports every built-in, and some of those are mixtures.

    listed = [experts] if isinstance(experts, str | Rule) else list(experts)
    if not listed:
        raise StrategyError("A mixture needs at least one expert.")
    *players, master = [_online(resolve(player)) for player in (*listed, by)]
    return Mixture(_MIXTURE, experts=tuple(players), by=master)


_MIXTURE = Definition(mixture, leading=2)


def _online(rule: Rule) -> Strategy:
    if not isinstance(rule, Strategy):
        raise StrategyError(f"{rule.name} uses hindsight, so it cannot take part in a mixture.")
    return rule


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    """Number the repeats of a name: a, a #2, a #3."""
    repeats: Counter[str] = Counter()
    taken: dict[str, None] = {}
    for name in names:
        numbered = name
        while numbered in taken:
            repeats[name] += 1
            numbered = f"{name} #{repeats[name] + 1}"
        taken[numbered] = None
    return tuple(taken)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Mixture(Strategy):
    experts: tuple[Strategy, ...]
    by: Strategy

    @property
    def name(self) -> str:
        return self.label or f"mixture:by={self.by.name}"

    @property
    def doc(self) -> str:
        return f"A mixture, by {self.by}, of {'; '.join(map(str, self.experts))}."

    @property
    def promise(self) -> str:
        return self.by.promise and f"That of {self.by}, with the experts as stocks. {self.by.promise}"

    @property
    def construction(self) -> Construction:
        return Construction("mixture", (self.experts,), {"by": self.by})

    def play_experts(self, arena: Arena) -> list[Record]:
        panels = [expert.expert_names for expert in self.experts]
        room = MEMORY_BYTES // arena.relatives.nbytes
        kept = sum(count <= room for count in itertools.accumulate(map(len, panels)))
        early, late = self.experts[:kept], self.experts[kept:]

        def each(
            work: Callable[[Strategy], list[Any]], experts: Sequence[Strategy], ahead: int | None = None
        ) -> Iterator[Any]:
            played = Executor().map(work, experts, ahead=ahead, here=lambda expert: not expert.compiled)
            return itertools.chain.from_iterable(played)

        def judge(expert: Strategy) -> list[tuple[Vector, Record]]:
            return [(ExpertAccount.of(record).growth, record) for record in expert.play_experts(arena)]

        def skim(expert: Strategy) -> list[tuple[Vector, Vector]]:
            return [(growth, record.growth) for growth, record in judge(expert)]

        first, rest = list(each(judge, early)), list(each(skim, late))
        names = distinct(itertools.chain(*panels))
        master = self._play_master([growth for growth, _ in first + rest], names, arena)

        def tables() -> Iterator[Matrix]:
            yield from (record.weights for _, record in first)
            again = each(
                lambda expert: expert.play_experts(arena), late, ahead=max(2, min(room, 2 * cores()))
            )
            for k, record in enumerate(again):
                if not np.array_equal(record.growth, rest[k][1]):
                    name = names[len(first) + k]
                    raise StrategyError(f"{name} played differently a second time. Seed its random numbers.")
                yield record.weights
            if master.arena.cash >= 0:
                yield np.tile(np.arange(arena.assets) == arena.cash, (arena.rounds + 1, 1)).astype(float)

        return [blend(master, tables(), arena)]

    def _play_master(self, growth: list[Vector], names: tuple[str, ...], arena: Arena) -> Record:
        """The experts are its assets. The market's cash joins them if the master asks for cash."""
        try:
            master = self.by.play(arena.with_assets(np.column_stack(growth), names))
            if arena.cash < 0 or "cash" not in master.reads:
                return master
        except StrategyError:
            if arena.cash < 0:
                raise
        with_cash = np.column_stack([*growth, arena.relatives[:, arena.cash]])
        return self.by.play(arena.with_assets(with_cash, distinct([*names, CASH]), cash=len(names)))

    def check(self, record: Record) -> Guarantee | None:
        """The master's guarantee among the experts, applied to what the blended weights really earned."""
        assert record.master is not None
        among = self.by.check(record.master)
        if among is None or among.unit != "nats":
            return among
        against = "best-expert" if among.against == "best-stock" else f"{among.against} of experts"
        with np.errstate(invalid="ignore"):
            regret = among.regret + shortfall(record.master.log_wealth, record.log_wealth)
        regret = np.where(np.isnan(regret), among.regret, regret)
        return dataclasses.replace(among, against=against, regret=regret)

    def _identity(self) -> tuple[Any, ...]:
        return self.experts, self.by


def blend(master: Record, tables: Iterable[Matrix], arena: Arena) -> Record:
    """Add up the experts' tables of weights, each in the share that the master gave it."""
    weights = np.zeros((arena.rounds + 1, arena.assets))
    for k, table in enumerate(tables):
        _add_share(weights, table, master.weights, k)
    return Record.of(arena, weights, master=master)


@simd
def _add_share(blended: Matrix, table: Matrix, shares: Matrix, expert: int) -> None:
    for t in range(len(blended)):
        share = shares[t, expert]
        for i in range(blended.shape[1]):
            blended[t, i] += share * table[t, i]


class Ensemble(Strategy):
    """A named strategy with parameters, whose function builds a mixture or configures another strategy."""

    @property
    def built(self) -> Strategy:
        return self.definition.function(**self.values)

    @property
    def compiled(self) -> bool:
        return self.built.compiled

    @property
    def promise(self) -> str:
        return super().promise or self.built.promise

    def play_experts(self, arena: Arena) -> list[Record]:
        return self.built.play_experts(arena)

    def check(self, record: Record) -> Guarantee | None:
        return super().check(record) if self.definition.guarantee else self.built.check(record)


def ensemble(guarantee: Promise | None = None) -> Callable[[Callable[..., Strategy]], Strategy]:
    """Make a strategy of a function that takes parameters and returns a strategy, usually a mixture.

    It has its master's guarantee unless it declares its own.
    """
    return lambda function: Ensemble(Definition(function, leading=0, guarantee=guarantee))
