"""Executes committed weights, and alone knows what trading and holding cost."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..common import Executor, aside, count, option, some, when
from ..data import Market
from ..strategies.core import TOLERANCE, ExpertAccount, Record
from ..strategies.maths import Mask, Matrix, Vector, log_wealth_of, reallocate_rows
from . import execution as ex
from .errors import BacktestError
from .frictions import FREE, Frictions
from .metrics import NOISE
from .terms import terms_of

COSTS = {"spread": ex.SPREAD, "impact": ex.IMPACT, "fee": ex.FEE, "borrow": ex.BORROW, "margin": ex.MARGIN}
LARGE = 4_000_000
"""Weights enough to be worth a second core."""

# What keeps a blend of experts from costing at most what they would cost apart.
_OBSTACLES = {
    "delay": "trades are delayed",
    "band": "a band holds trades back",
    "impact": "impact is not proportional",
    "fee": "a fee for each order is not proportional",
    "deposits": "deposits change the account's size",
}


@dataclass(frozen=True, eq=False)
class Account:
    """One entry a round. Unless it says money, it is a fraction of `opening`, the value before the trade."""

    figures: Matrix = field(repr=False)
    committed: Matrix = field(repr=False)
    """If asked for: the weights held after the trade at each close, the last included."""
    decided: np.ndarray = field(repr=False)
    """For each close: the close whose decision falls due there, or -1."""
    ended: int | None
    """The round in which the account was ruined or emptied. Nothing happens in it after that."""
    capital: float
    relatives: Matrix = field(repr=False)

    @property
    def grown(self) -> Vector:
        """The value after the round. 1 after the end."""
        return self.figures[ex.GROWTH, :-1]

    @cached_property
    def growth(self) -> Vector:
        """Time-weighted: net wealth after the round over wealth before it. 1 after the end."""
        if not (self.deposits < 0).any():
            return self.grown
        kept = self.kept
        return self.grown * np.divide(1 - self.charged, kept, out=np.ones(len(kept)), where=kept > 0)

    @property
    def charged(self) -> Vector:
        """The trade's costs, as a fraction of the value that bears them.

        Money is withdrawn after the sale that raises it, so that is the value before, and not what little may
        be left.
        """
        charged, out = 1 - self.kept, np.flatnonzero(self.deposits[: self.ended] < 0)
        charged[out] *= self.opening[out] / (self.opening[out] - self.deposits[out])
        return charged

    @property
    def traded(self) -> Vector:
        """Value bought plus value sold."""
        return self.figures[ex.TRADED, :-1]

    @property
    def turned_over(self) -> Vector:
        """What was traded beyond the first purchase, and beyond investing deposits or meeting withdrawals."""
        traded, flows = np.r_[0.0, self.traded[1:]], np.flatnonzero(self.deposits)
        if len(flows):
            traded[flows] -= abs(self.deposits[flows] / self.opening[flows] - 1 + self.kept[flows])
        return traded * (traded > NOISE)

    @property
    def lived(self) -> slice:
        """The rounds that yearly figures count: all, but for those after a withdrawal closed the account."""
        return slice(self.ended if self.ended and self.figures[ex.GROWTH, self.ended] > 0 else None)

    @property
    def costs(self) -> dict[str, Vector]:
        return {kind: self.figures[row, :-1] for kind, row in COSTS.items()}

    @property
    def interest(self) -> Vector:
        """At the risk-free rate: earned on cash, or if negative paid on debt."""
        return self.figures[ex.INTEREST, :-1]

    @property
    def gains(self) -> Vector:
        """From the prices of what was held. In a ruin, no more is lost than there was."""
        return self.grown - 1 + sum(self.costs.values()) - self.interest

    @property
    def kept(self) -> Vector:
        """What the trade's costs left."""
        return self.kept_by_close[:-1]

    @property
    def kept_by_close(self) -> Vector:
        return 1 - self.figures[ex.SPREAD : ex.FEE + 1].sum(axis=0)

    @property
    def due(self) -> Mask:
        """For each close: whether it traded to a target there, after calendar, delay, hold and band."""
        return self.figures[ex.DUE] > 0

    @property
    def deposits(self) -> Vector:
        """Money paid in at the close that starts the round, or if negative taken out."""
        return self.figures[ex.DEPOSIT, :-1]

    @cached_property
    def value(self) -> Vector:
        """Money after the round."""
        if self.deposits.any():
            return self.figures[ex.VALUE, :-1]
        with np.errstate(over="ignore"):
            return self.capital * np.exp(log_wealth_of(self.growth))

    @property
    def opening(self) -> Vector:
        """Money before the trade, with the deposit."""
        return self.figures[ex.OPENING, :-1] if self.deposits.any() else np.r_[self.capital, self.value[:-1]]

    @property
    def weights(self) -> Matrix:
        """If asked for: what was held, as fractions of the value after the trade. The rest of 1 is cash."""
        return self.committed[:-1]

    @cached_property
    def orders(self) -> Matrix:
        """If weights were asked for: value bought, or sold if negative."""
        kept, growth = self.kept, self.grown
        scale = np.divide(kept, growth, out=np.zeros(len(kept)), where=growth > 0)[:-1]
        if self.deposits.any():
            scale *= np.divide(self.value[:-1], self.opening[1:], out=0 * scale, where=self.opening[1:] > 0)
        orders = kept[:, None] * self.weights
        for start in range(0, len(scale), 256):  # In blocks, so that there is no second table.
            rows = slice(start, min(start + 256, len(scale)))
            orders[1:][rows] -= self.weights[rows] * self.relatives[rows] * scale[rows, None]
        orders[(self.traded <= NOISE)[:, None] | ((orders < NOISE) & (orders > -NOISE))] = 0
        return orders


class Ledger:
    """One market under one set of frictions. Making it checks that they fit."""

    def __init__(self, market: Market, frictions: Frictions = FREE) -> None:
        self.market, self.frictions, self.terms = market, frictions, terms_of(market, frictions)
        daily = frictions.rebalance == "daily"
        self.calendar = (
            np.ones(market.rounds + 1, np.bool_) if daily else market.calendar(frictions.rebalance)
        )
        # The first purchase is prompt. Each later decision is traded `delay` closes after its own.
        decisions = np.flatnonzero(self.calendar[: max(len(self.calendar) - frictions.delay, 0)])[1:]
        self._decided = np.full(market.rounds + 1, -1, np.int64)
        self._decided[0], self._decided[decisions + frictions.delay] = 0, decisions
        self._given = frictions.settings.keys() - {"capital", "borrow_bps", "margin_bps"}
        simple = self._given <= {"cost_bps", "rebalance", "delay"} and frictions.flat_cost_bps is not None
        self._plain = simple and not market.ragged

    def __reduce__(self) -> tuple[type, tuple[Market, Frictions]]:
        return Ledger, (self.market, self.frictions)

    def execute(
        self,
        targets: Matrix,
        *,
        by_asset: bool = False,
        margin: bool = True,
        holds: Mask | None = None,
        blended: bool = False,
    ) -> Account:
        """targets: the weights decided at each close, 0 on what is not listed. One row is bought and kept.

        by_asset: also keep the weights held, from which the orders follow.
        margin: false promises that every row is a long-only portfolio.
        holds: the closes whose decision is not to trade.
        blended: the targets are the experts' holdings, and so say where a leaver's proceeds go.
        """
        market, decided, targets = self.market, self._decided, np.ascontiguousarray(targets, np.float64)
        rounds, assets = market.relatives.shape
        if targets.shape not in ((rounds + 1, assets), (1, assets)):
            raise BacktestError(f"The targets must have shape {rounds + 1, assets}, not {targets.shape}.")
        if len(targets) == 1:
            decided = np.where(decided == 0, 0, -1)
        elif holds is not None:
            decided = np.where(holds[decided], -1, decided)
        if margin and market.risk_free is None:
            self._refuse_debt(targets)
        figures, weights = np.zeros((ex.FIGURES, rounds + 1)), np.zeros(((rounds + 1) * by_asset, assets))
        figures[ex.GROWTH], work = 1, np.zeros((3, assets))
        large = targets.size >= LARGE and not (by_asset or holds is not None or self._given - {"cost_bps"})
        if self._plain and not margin and large:
            ended = self._in_halves(targets, figures)
        elif self._plain and not margin:
            cost = self.terms.spreads[0, 0]
            ended = ex.execute_plain(targets, market.relatives, decided, cost, figures, weights, work)
        else:
            blended = blended and len(targets) > 1 and not self.frictions.delay
            ended = ex.execute_any(
                targets, market.relatives, decided, blended, self.terms, figures, weights, work
            )
        ended = None if ended < 0 else ended
        return Account(figures, weights, decided, ended, self.terms.capital, market.relatives)

    def _in_halves(self, targets: Matrix, figures: Matrix) -> int:
        """On two cores. Traded in every round, an account depends on nothing before its last target."""
        half, cost, assets = len(targets) // 2, self.terms.spreads[0, 0], targets.shape[1]

        def part(rows: slice) -> tuple[int, Matrix]:
            own, x = figures[:, rows].copy(), self.market.relatives[rows]
            unasked, work = np.zeros((0, assets)), np.zeros((3, assets))
            return ex.execute_plain(
                targets[rows], x[: own.shape[1] - 1], np.arange(own.shape[1]), cost, own, unasked, work
            ), own

        with aside():
            (first, early), (second, late) = Executor().map(part, [slice(half + 1), slice(half - 1, None)])
        figures[:, :half] = early[:, :half]
        if first >= 0:
            return first
        figures[:, half:] = late[:, 1:]
        return second if second < 0 else half - 1 + second

    def account(self, record: Record, by_asset: bool = False) -> Account:
        flags = {"margin": record.margin, "blended": record.blended}
        return self.execute(record.weights, by_asset=by_asset, holds=record.holds, **flags)

    def expert(self, record: Record, account: Account | None = None) -> ExpertAccount:
        """How a mixture judges and follows an expert. `account` is its own, if that is at hand."""
        if self.free(record):
            return ExpertAccount.on_paper(record)
        as_decided = self._given <= {"cost_bps"} and not self.halts and record.holds is None
        # A delayed mixture blends decisions, for its own trades are delayed in turn.
        by_asset = not (as_decided or self.frictions.delay)
        account = self.account(record, by_asset) if by_asset or account is None else account
        growth, kept = account.growth.copy(), account.kept_by_close
        weights = account.committed if by_asset else record.weights
        if (end := account.ended) is not None:  # A master may give it money again, which follows it on paper.
            growth[end + 1 :], kept[end:] = record.growth[end + 1 :], 1
            if by_asset:
                weights[end + 1 :] = record.weights[end + 1 :]
        margin = record.margin or (by_asset and bool(account.figures[ex.CASH].any()))
        return ExpertAccount(growth, kept, weights, margin, ruined=margin and end is not None)

    def free(self, record: Record) -> bool:
        """Whether net wealth is paper wealth."""
        return not (self._given or self.halts or record.margin)

    @cached_property
    def obstacle(self) -> str:
        """Why a Bayes mixture's guarantee does not hold after these costs. Empty if it does."""
        found = [words for name, words in _OBSTACLES.items() if name in self._given]
        return " and ".join(found + ["some assets are halted"] * self.halts)

    def paper_covers(self, record: Record) -> bool:
        """Whether a blend of experts earns on paper at least what its master does with their accounts."""
        earns = record.margin and bool(self.terms.interest.any())
        return not (earns or self._given & {"delay", "deposits"})

    @cached_property
    def halts(self) -> bool:
        """Whether a listed asset ever cannot be traded."""
        return bool((self.terms.listed > self.terms.tradable).any())

    @cached_property
    def cost(self) -> float | Vector:
        """The one rate that a game shows: at each close, the mean over the listed assets other than cash."""
        terms = self.terms
        if self.frictions.flat_cost_bps is not None:
            return float(terms.spreads[0, 0])
        counted = terms.listed & (np.arange(terms.listed.shape[1]) != terms.cash)
        if len(counted) == 1:
            return (terms.spreads @ counted[0])[terms.spread_row] / max(counted.sum(), 1)
        sums = [terms.spreads[row] @ mask for row, mask in zip(terms.spread_row, counted, strict=True)]
        return np.array(sums) / np.maximum(counted.sum(axis=1), 1)

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.frictions.impact:
            return ()
        dry = (self.market.listed & self.market.quoted & ~self.terms.tradable).sum(axis=0)
        names = [
            f"{self.market.assets[i]} ({count(int(dry[i]), 'close')})" for i in np.argsort(-dry) if dry[i]
        ]
        return (f"No volume, and so no trade: {some(names)}.",) if names else ()

    @property
    def tradable(self) -> Mask:
        """The listed assets that can be traded at the last close."""
        return self.terms.tradable[-1]

    def target(self, targets: Matrix, decided: int, close: int) -> Vector:
        """The decision of one close as it stands at a later one, fixed in shares. Zeros if it is ruined."""
        target, terms = np.empty(targets.shape[1]), self.terms
        if not 0 <= decided <= close <= self.market.rounds or len(targets) <= decided:
            raise BacktestError(f"There is no decision of close {decided} to trade at close {close}.")
        alive = ex.drifted(
            target, targets, self.market.relatives, terms.listed, terms.interest, decided, close
        )
        return target * alive

    def order_costs(self, assets: Mask) -> Callable[[Vector], Vector]:
        """What each order in these assets would cost at the last close. Orders and costs are in money."""
        terms = self.terms
        spreads = terms.spreads[terms.spread_row[-1], assets]
        impact = terms.impact * terms.illiquidity[-1, assets] if terms.impact else 0.0
        return lambda u: spreads * abs(u) + impact * abs(u) ** 1.5 + terms.fee * (u != 0)

    def _refuse_debt(self, targets: Matrix) -> None:
        sums = targets.sum(axis=1)
        for t in np.flatnonzero(sums > 1 + TOLERANCE)[:1]:
            mend = option("risk_free", 0.03, python="market.with_risk_free(0.03)")
            raise BacktestError(
                f"The weights of {when(self.market.closes[t])} sum to {sums[t]:.6g}, which borrows money. "
                f"State the rate, even 0, as in {mend}."
            )


def execute(targets: Matrix, market: Market, frictions: Frictions = FREE, by_asset: bool = False) -> Account:
    """The account of weights of any sign and sum, with a row for each close."""
    targets = np.array(targets, np.float64, order="C")
    if targets.shape != market.listed.shape or not np.isfinite(targets).all():
        raise BacktestError(f"The targets must be finite, and have the shape {market.listed.shape}.")
    reallocate_rows(targets, market.listed)
    return Ledger(market, Frictions.of(market, frictions)).execute(targets, by_asset=by_asset)
