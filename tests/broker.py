"""A broker who counts shares and money, and shares no code with the ledger."""

import numpy as np
from scipy.optimize import brentq

from logwealth.strategies import strategy


def scripted(table):
    @strategy
    def script(game):
        for t in game.rounds():
            game.play(table[min(t, len(table) - 1)])

    return script


def lives(prices):
    """Who can be held from each close on, worked out from the prices alone."""
    listed = np.zeros(prices.shape, bool)
    for i, column in enumerate(prices.T):
        priced = np.flatnonzero(~np.isnan(column))
        only_late = column[priced[-1]] > 0 and priced[-1] >= len(column) - 6
        listed[priced[0] : len(column) if only_late else priced[-1], i] = True
    return listed


def broker(table, targets, cost, rebalance, delay):
    """Wealth after each round, and the weights held in it."""
    prices, marks = table.to_numpy(), table.ffill().fillna(1).to_numpy()
    listed = lives(prices)
    periods = table.index.to_period({"daily": "D", "weekly": "W", "monthly": "M"}[rebalance])
    shares, cash, wealth, weights = np.zeros(prices.shape[1]), 1.0, [], []

    def moves(t):
        ratio = marks[t + 1] / np.where(listed[t], marks[t], 1)
        return np.where(listed[t], ratio, ratio[listed[t]].mean())

    for t in range(len(prices) - 1):
        value, wish = shares * marks[t], None
        if t == 0:
            wish = targets[0]
        elif periods[t] != periods[t - 1]:
            decided = max(t - delay, 0)
            wish = targets[decided] * np.prod([moves(s) for s in range(decided, t)], axis=0)
            wish = wish / wish.sum() * (value.sum() + cash) if wish.sum() else None
        if wish is not None:
            loose = wish[~listed[t]].sum()
        elif cash or value[~listed[t]].any():
            wish, loose = value, value[~listed[t]].sum() + cash
        if wish is not None:
            frozen = listed[t] & np.isnan(prices[t])
            free = listed[t] & ~frozen
            wish = np.where(free, wish + loose / listed[t].sum(), 0)
            if not wish.any() and free.any():
                wish = np.where(free, value + (value[~listed[t]].sum() + cash) / free.sum(), 0)
            wish = wish / wish.sum() if wish.any() else wish
            mine = np.where(frozen, 0, value)
            budget = mine.sum() + cash

            def overspend(spent, wish=wish, mine=mine, budget=budget):
                return spent + cost * np.abs(spent * wish - mine).sum() - budget

            spent = brentq(overspend, 0, 2 * budget, xtol=1e-300, rtol=1e-15) if budget else 0
            shares = np.where(frozen, shares, spent * wish / np.where(free, marks[t], 1))
            cash = 0.0 if wish.any() else spent
        worth = shares @ marks[t] + cash
        weights.append(shares * marks[t] / worth if worth else 0 * shares)
        wealth.append(shares @ marks[t + 1] + cash)
    return np.array(wealth), np.array(weights)
