"""An expert is just an asset: any strategy can play the market of other strategies' growth."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...common import CASH, Executor, cores, portion
from ..maths import Matrix, Vector, log_wealth_of, shortfall, simd
from .arena import Arena
from .definition import Definition
from .errors import StrategyError, reserve_for
from .record import Guarantee, Record
from .rule import Construction, Rule
from .strategy import Promise, Strategy

# Experts' weights wait in memory for the master's verdict up to this size. The rest are played again.
MEMORY_BYTES = 256 * 2**20
# How many tables of rounds × experts are alive at once, while the master plays.
_TABLES_OF_EXPERTS = 8


LEDGER = "ledger"
"""Among what a record read: its decisions depend on every friction."""


class ExpertAccount(NamedTuple):
    """What a mixture needs to know of an expert, according to the run's ledger."""

    growth: Vector
    """Net, in each round."""
    kept: Vector
    """At each close, the fraction of its wealth that the trade there leaves."""
    weights: Matrix
    """At each close, the weights to blend."""
    margin: bool = False
    """Whether some row is not a long-only portfolio."""
    ruined: bool = False
    """Whether it may have lost more than it had."""

    @staticmethod
    def of(record: Record) -> "ExpertAccount":
        ledger = record.arena.ledger
        return ledger.expert(record) if ledger else ExpertAccount.on_paper(record)

    @staticmethod
    def on_paper(record: Record) -> "ExpertAccount":
        return ExpertAccount(record.growth, np.ones(len(record.weights)), record.weights, record.margin)


def mixture(experts: Iterable[Strategy | str], by: Strategy | str = "buy-and-hold") -> Strategy:
    """Play each expert, let `by` invest in them as if they were assets, and blend their weights.

    Experts are judged by the run's own ledger; the mixture pays only for the blended trade. With buy-and-hold
    as master this is the Bayes mixture, within ln K of the best of K experts after proportional costs.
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
        reserve_for("a mixture", _TABLES_OF_EXPERTS * sum(map(len, panels)) * arena.rounds)
        room = MEMORY_BYTES // arena.relatives.nbytes
        kept = sum(count <= room for count in itertools.accumulate(map(len, panels)))
        early, late = self.experts[:kept], self.experts[kept:]

        def each(
            work: Callable[[Strategy], list[Any]], experts: Sequence[Strategy], ahead: int | None = None
        ) -> Iterator[Any]:
            played = Executor().map(work, experts, ahead=ahead, here=lambda expert: not expert.compiled)
            return itertools.chain.from_iterable(played)

        reads, notes = {LEDGER}, {}

        def judge(expert: Strategy) -> list[ExpertAccount]:
            records = expert.play_experts(arena)
            reads.update(records[0].reads)
            notes[expert] = records[0].notes
            return [ExpertAccount.of(record) for record in records]

        def skim(expert: Strategy) -> list[ExpertAccount]:
            return [account._replace(weights=np.empty((0, 0))) for account in judge(expert)]

        def tables() -> Iterator[Matrix]:
            yield from (account.weights for account in accounts[:stored])
            again = each(judge, late, ahead=max(2, min(room, 2 * cores())))
            for k, account in enumerate(again, stored):
                if not np.array_equal(account.growth, accounts[k].growth):
                    raise StrategyError(
                        f"{names[k]} played differently a second time. Seed its random numbers."
                    )
                yield account.weights
            if master.arena.cash >= 0:
                yield np.tile(np.arange(arena.assets) == arena.cash, (arena.rounds + 1, 1)).astype(float)

        games = len(early) + 2 * len(late)
        with portion(0, len(early) / games):
            accounts = list(each(judge, early))
        stored, names = len(accounts), distinct(itertools.chain(*panels))
        with portion(len(early) / games, len(self.experts) / games):
            accounts += each(skim, late)
        master = self._play_master([account.growth for account in accounts], names, arena)
        with portion(len(self.experts) / games, 1):
            weights = _blend(_shares(master, accounts), tables(), arena)
        told = itertools.chain(*(notes[expert] for expert in self.experts), master.notes)
        facts = {"reads": master.reads | reads, "notes": tuple(dict.fromkeys(told)), "blended": True}
        margin = master.margin or any(account.margin for account in accounts)
        return [Record.of(arena, weights, master=master, margin=margin, **facts)]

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
        among, master = dataclasses.replace(among, against=against), record.master
        ruined = self.margin and not master.arena.relatives.all()
        return _inherited(among, record, master.log_wealth, _never_trades(master), ruined)

    def _identity(self) -> tuple[Any, ...]:
        return self.experts, self.by


def bayes_guarantee(
    record: Record, master_log_wealth: Vector, best: Vector, bound: float, ruined: bool = False
) -> Guarantee:
    """For a Bayes mixture that was blended elsewhere, from its experts' mean and best net log-wealth."""
    among = record.claim("best-expert", shortfall(best, master_log_wealth), bound)
    return _inherited(among, record, master_log_wealth, True, ruined)


def _inherited(among: Guarantee, record: Record, master: Vector, bayes: bool, ruined: bool) -> Guarantee:
    """A master's guarantee among the experts' accounts, for the blend whose record this is.

    Under proportional costs, one account for the sum of the experts' holdings is at most as dear as one for
    each. So a master that never moves money between them passes its guarantee on after costs.
    """
    ledger, caveat = record.arena.ledger, ""
    if ruined:
        caveat = "an expert on margin was ruined"
    elif ledger and not ledger.free(record):
        caveat = ledger.obstacle if bayes else "its master moves money between the experts"
    net, own = bayes and not caveat, master
    if net and ledger and not ledger.free(record):
        own = log_wealth_of(ledger.account(record).growth)
    elif not ruined and (not ledger or ledger.paper_covers(record)):
        own = record.log_wealth
    with np.errstate(invalid="ignore"):
        behind = shortfall(master, own) + (0.0 if among.behind is None else among.behind)
    return dataclasses.replace(among, behind=behind, net=net, caveat=caveat)


def _never_trades(master: Record) -> bool:
    alive = master.growth > 0
    drifted = (master.weights[:-1] * master.arena.relatives)[alive] / master.growth[alive, None]
    return not master.margin and np.allclose(master.weights[1:][alive], drifted, rtol=1e-9, atol=1e-200)


def _shares(master: Record, accounts: list[ExpertAccount]) -> Matrix:
    """Each expert's part of the money at each close, once it has paid for the trade there."""
    kept = np.ones(master.weights.shape)
    kept[:, : len(accounts)] = np.column_stack([account.kept for account in accounts])
    left = 1 - (master.weights * (1 - kept)).sum(axis=1, keepdims=True)
    return np.divide(master.weights * kept, left, out=master.weights.copy(), where=left > 0)


def _blend(shares: Matrix, tables: Iterable[Matrix], arena: Arena) -> Matrix:
    weights = np.zeros((arena.rounds + 1, arena.assets))
    for k, table in enumerate(tables):
        _add_share(weights, table, shares, k)
    return weights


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
    def leaves(self) -> tuple[Rule, ...]:
        return self.built.leaves

    @property
    def promise(self) -> str:
        return super().promise or self.built.promise

    def play_experts(self, arena: Arena) -> list[Record]:
        return self.built.named(self.name).play_experts(arena)

    def check(self, record: Record) -> Guarantee | None:
        if not self.definition.guarantee:
            return self.built.check(record)
        ledger = record.arena.ledger
        if record.master and ledger and not ledger.paper_covers(record):
            record = dataclasses.replace(record, growth=record.master.growth)
        return super().check(record)


def ensemble(guarantee: Promise | None = None) -> Callable[[Callable[..., Strategy]], Strategy]:
    """Make a strategy of a function that takes parameters and returns a strategy, usually a mixture.

    It has its master's guarantee unless it declares its own.
    """
    return lambda function: Ensemble(Definition(function, leading=0, guarantee=guarantee))
