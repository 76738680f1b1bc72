"""What to buy and sell, given what is held."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...common import CASH, AssetIndex, option, printable, some, suggest
from ...data import DAY, Market
from ...strategies.maths import Mask, Vector
from ..errors import BacktestError
from ..ledger import Ledger

Holdings = Mapping[str, float] | pd.Series
Costs = Callable[[Vector], Vector]

_CRYPTO = re.compile(r".+[-/](USD[TC]?|EUR|GBP|JPY|CAD|AUD|CHF|INR|KRW|CNY|BTC|ETH)", re.IGNORECASE)
_COARSE = 0.01
"""A part of the portfolio that is too large to lose in rounding."""


@dataclass(frozen=True, eq=False)
class Orders:
    table: pd.DataFrame
    """A row for each asset held or wanted: price, held, order (negative to sell), value, after, weight."""
    cash_before: float
    costs: float
    cash_after: float
    notes: tuple[str, ...]
    distance: float
    """The part of the portfolio that was elsewhere than its target, before these orders."""


@dataclass(eq=False)
class Portfolio:
    """Someone's shares and money at a market's last close."""

    market: Market
    shares: Vector
    cash: float
    prices: Vector
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def of(holdings: Holdings, market: Market) -> "Portfolio":
        if market.share_prices is None:
            raise BacktestError("Orders need share prices, and this market has only returns. Give prices.")
        shares, money, outside, notes = np.zeros(len(market.assets)), [], [], []
        amounts = [(printable(name), _amount(name, amount)) for name, amount in holdings.items()]
        index, tickers = AssetIndex(market.assets), set(market.assets) - {market.cash}
        dashed = AssetIndex([_dashed(asset) for asset in market.assets])
        for name, amount in amounts:
            if name.lower() == CASH and name not in tickers:
                money.append(amount)
            elif (asset := index.find(name)) is not None:
                shares[asset] += amount
            elif (asset := dashed.find(_dashed(name))) is not None:
                shares[asset] += amount
                notes.append(f"{name} in the holdings is taken for {market.assets[asset]}.")
            elif amount:
                outside.append(name)
        if not money and any(name.lower() == CASH for name, _ in amounts):
            raise BacktestError(
                "The market has a ticker like cash. Put money in a row of its own, named Cash."
            )
        if outside:
            unheld = [asset for asset, held in zip(market.assets, shares, strict=True) if not held]
            hint = next(filter(None, (suggest(name, unheld) for name in outside)), "")
            notes.append(f"Left alone and not counted, since the market lacks them: {some(outside)}.{hint}")
        if not money:
            notes.append("The holdings have no row named cash, so there is none.")
        if market.cash:
            shares[market.assets.index(market.cash)] = 0
        return Portfolio(market, shares, float(sum(money)), market.share_prices.to_numpy(), notes)

    def worth(self, shares: Vector) -> Vector:
        return np.where(self.market.priced[-1], shares * self.prices, 0.0)

    @property
    def value(self) -> float:
        return self.cash + float(self.worth(self.shares).sum())

    @property
    def is_cash(self) -> Mask:
        return np.array(self.market.assets, object) == self.market.cash

    @property
    def weights(self) -> Vector:
        money = self.worth(self.shares) + self.cash * self.is_cash
        return money / self.value if self.value > 0 else 0 * money

    @property
    def former_members(self) -> Mask:
        """What may no longer be held, and can be sold."""
        return self.market.priced[-1] & self.market.quoted[-1] & ~self.market.listed[-1] & (self.shares != 0)

    def orders(self, target: Vector, ledger: Ledger, *, trade: bool, fractional: bool) -> Orders:
        """The orders that reach `target`. Without `trade` there are none, and a note says what is missed."""
        names, prices, notes = np.array(self.market.assets, object), self.prices, list(self.notes)
        free = (ledger.tradable | self.former_members) & ~self.is_cash
        stuck = ~free & ~self.is_cash & ((self.shares != 0) | (target != 0))
        cost, lots = ledger.order_costs(free), self._lots(free, fractional)
        frozen = float(target[stuck].sum()), float(self.worth(self.shares)[stuck].sum())
        orders = np.zeros(len(names))
        orders[free] = shares_to_trade(
            target[free], self.shares[free], prices[free], self.cash, cost, lots, frozen
        )
        distance = _distance(self.weights, target)
        if not trade:
            mend = f" {option('catch_up', True)} gives the orders that close the gap." * bool(orders.any())
            notes.append(f"No orders are due. The holdings are {distance:.1%} away from the target.{mend}")
            orders[:] = 0
        money = np.where(free, orders * prices, 0.0)
        costs = float(cost(money[free]).sum())
        left, worth = self.cash - float(money.sum()) - costs, self.worth(self.shares + orders)
        if left < 0 and orders.any() and (_is_long_only(target) or self.value <= 0):
            raise BacktestError(
                f"Selling all that can be sold would leave {left:,.2f} in cash. Check the holdings."
            )
        if not (value := worth.sum() + left) > 0:
            mend = "Add a row named cash with the money to invest."
            raise BacktestError(" ".join(["The holdings are worth nothing.", mend, *self.notes[:-1]]))
        if stuck.any():
            lack = "no price or no volume" if ledger.frictions.impact else "no price"
            waiting = min(frozen[0] * value - frozen[1], left) if trade else 0
            waits = f" {waiting:,.2f} waits in cash." if waiting >= 0.005 else ""
            notes.append(f"Not traded, with {lack} at the last close: {some(list(names[stuck]))}.{waits}")
        if (gone := stuck & ~self.market.priced[-1]).any():
            notes.append(f"Delisted, and not counted in the portfolio's value: {some(list(names[gone]))}.")
        rounded = abs(worth / value - target)[free][lots == 1]
        if trade and ((rounded > _COARSE) & (rounded * value < prices[free][lots == 1])).any():
            mend = f"{option('fractional', True)} allows fractions."
            notes.append(f"Whole shares miss a target by {rounded.max():.1%} of the portfolio. {mend}")
        whole = (orders == orders.round()).all() and abs(orders).max() < 2**53
        columns = {
            "price": prices,
            "held": self.shares,
            "order": orders.astype(np.int64) if whole else orders,
        }
        columns |= {"value": money, "after": self.shares + orders, "weight": worth / value}
        table = pd.DataFrame(columns, pd.Index(self.market.assets, name="asset"))
        shown = ~self.is_cash & ((self.shares != 0) | (target != 0))
        return Orders(table.loc[shown], self.cash, costs, left, tuple(notes), distance)

    def _lots(self, assets: Mask, fractional: bool) -> Vector:
        """The least that can be traded: a share, or a power of ten that is worth less than a cent."""
        # Someone who holds a fraction can trade one, and needs to if a share is much of the portfolio.
        divisible = (self.shares % 1 != 0) & (self.prices > _COARSE * self.value)
        divisible |= fractional | _is_crypto(self.market)
        least = min(0.01, 1e-6 * self.value) if self.value > 0 else 0.01
        digits = np.ceil(np.log10(self.prices[assets] / least)).clip(1)
        return np.where(divisible[assets], 10**-digits, 1.0)


def shares_to_trade(
    weights: Vector,
    held: Vector,
    prices: Vector,
    cash: float,
    cost: Costs,
    lots: Vector | float = 1.0,
    frozen: tuple[float, float] = (0.0, 0.0),
) -> Vector:
    """Whole numbers of lots to buy, or if negative to sell. What `weights` lack of 1 stays in cash.

    frozen: the target and the worth of what cannot be traded. Money that is meant for it stays in cash too.

    This is Webster's apportionment: each position is its part of a budget, to the nearest lot, and the budget
    rises towards the portfolio's value for as long as the money lasts, costs included. An asset whose next
    lot is too dear stops there, and the others go on. Shorts and debt are sized by the value after costs.
    """
    value = kept = max(0.0, cash + float(held @ prices) + frozen[1])
    long_only, reserve = (
        _is_long_only(np.r_[weights, frozen[0]]),
        round(1 - float(weights.sum()) - frozen[0], 9),
    )
    for _ in range(0 if long_only else 100):
        kept = max(0.0, value - float(cost(kept * weights - held * prices).sum()))
    closing, per_share = -np.where(lots == 1, np.trunc(held), held), np.round(1 / lots)
    least, most = np.where(weights < 0, -np.inf, closing), np.where(weights == 0, closing, np.inf)
    fee = cost(np.full(len(weights), 1e-300))

    def orders(budget: float) -> Vector:
        wanted = np.where(weights < 0, kept, budget) * weights / prices - held
        rounded = np.where(weights == 0, closing, np.ceil(wanted * per_share - 0.5) / per_share).clip(
            least, most
        )
        return np.where(abs(rounded) * prices > fee, rounded, 0.0)

    def spare(budget: float) -> float:
        money, size = orders(budget) * prices, budget if long_only else kept
        stays = reserve * size + max(frozen[0] * size - frozen[1], 0.0)
        return cash - float(money.sum() + cost(money).sum()) - stays

    low = 0.0
    while spare(value) < 0 <= spare(low):
        high = value
        for _ in range(50):
            middle = (low + high) / 2
            low, high = (middle, high) if spare(middle) >= 0 else (low, middle)
        paid, next_in_line = orders(low), np.flatnonzero(orders(high) > orders(low))
        if not len(next_in_line):
            break
        stopped = prices * lots - cost(prices * lots) + fee > spare(low)
        stopped[next_in_line[-1]] = True
        most[stopped] = paid[stopped]
    return orders(value if spare(value) >= 0 else low)


def figure(number: float, price: bool = False) -> str:
    """A number of shares or a price, with the digits that an order needs."""
    digits = 6 if price else 12
    if not 1e-9 <= abs(number) < math.inf:
        return f"{number:z.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(number))), 2)
    whole, _, fraction = f"{number:,.{decimals}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(2 * price, '0')}".rstrip(".")


def _is_long_only(weights: Vector) -> bool:
    return bool((weights >= 0).all() and weights.sum() <= 1 + 1e-9)


def _distance(weights: Vector, target: Vector) -> float:
    gaps = weights - target
    return float(abs(gaps).sum() + abs(gaps.sum())) / 2


def _is_crypto(market: Market) -> Mask:
    """Named as a pair, or with daily closes that move on both days of the weekend."""
    found = np.array([bool(_CRYPTO.fullmatch(asset)) for asset in market.assets])
    if isinstance(closes := market.closes[-15:], pd.DatetimeIndex):
        days, moved = pd.Series(closes), market.relatives[-14:] != 1
        weekday = days.dt.day_of_week.where(days.diff() <= DAY).to_numpy()[1:]
        found |= moved[weekday == 5].any(axis=0) & moved[weekday == 6].any(axis=0)
    return found


def _dashed(name: str) -> str:
    """Brokers write the class of BRK-B in several ways."""
    return re.sub("[./ _]", "-", name)


def _amount(name: object, amount: object) -> float:
    if isinstance(amount, int | float | np.number) and math.isfinite(number := float(amount)):
        return number
    raise BacktestError(f"The holding of {printable(name)} must be a number, not {amount!r}.")
