"""A broker who counts shares and money, and shares no code with the ledger."""

import math

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from logwealth.strategies import strategy

PERIODS = {"daily": "D", "weekly": "W", "monthly": "M", "week-end": "W", "month-end": "M"}
KINDS = ["spread", "impact", "fee", "borrow", "margin"]


def scripted(table, margin=False, holds=()):
    @strategy(margin=margin)
    def script(game):
        for t in game.rounds():
            if t in holds:
                game.hold()
            else:
                game.play(table[min(t, len(table) - 1)])

    return script


def lives(prices, members=None):
    """Who has a price life, and who can be held, from each close on."""
    priced = np.zeros(prices.shape, bool)
    for i, column in enumerate(prices.T):
        known = np.flatnonzero(~np.isnan(column))
        only_late = column[known[-1]] > 0 and known[-1] >= len(column) - 6
        priced[known[0] : len(column) if only_late else known[-1], i] = True
    listed = priced if members is None else priced & members
    for t in range(len(prices)):  # One that joins during a halt waits for its next price.
        listed[t] &= ~np.isnan(prices[t]) | (listed[t - 1] if t else False)
    return priced, listed


def handed_on(amounts, listed):
    """Longs that are not listed go to the other longs, or to all; shorts to the other shorts, or nowhere."""
    out = np.zeros(len(amounts))
    for side in np.maximum(amounts, 0), np.minimum(amounts, 0):
        if side[listed].any():
            out += side * listed * side.sum() / side[listed].sum()
        elif side.sum() > 0 and listed.any():
            out += listed * side.sum() / listed.sum()
    return out


def calendar(dates, name):
    changes = np.asarray(dates.to_period(PERIODS[name]))
    changes = changes[1:] != changes[:-1]
    return np.r_[True, changes[1:], False] if name.endswith("-end") else np.r_[True, changes]


def risk(marks, priced, t):
    sigma = np.full(marks.shape[1], 0.02)
    for i in range(marks.shape[1]):
        returns = [marks[s + 1, i] / marks[s, i] - 1 for s in range(t) if priced[s, i]][-252:]
        if len(returns) >= 20:
            sigma[i] = math.sqrt(np.mean(np.square(returns)))
    return sigma


def broker(
    table,
    targets,
    cost_bps=0,
    rebalance="daily",
    delay=0,
    *,
    band=0,
    capital=1.0,
    deposits=None,
    impact=0,
    fee=0,
    borrow_bps=0,
    margin_bps=0,
    rate=0,
    volume=None,
    members=None,
    holds=(),
):
    """The statement of each round in money, with time-weighted `wealth`, and the weights held in it.

    `cost_bps` is a number or an array like the prices, and `deposits` has an amount for each close.
    """
    prices, marks = table.to_numpy(), table.ffill().fillna(1).to_numpy()
    priced, listed = lives(prices, members)
    spreads = np.broadcast_to(cost_bps, prices.shape) / 1e4
    years = np.diff(table.index.to_numpy()) / np.timedelta64(1, "D") / 365.25
    due, assets = calendar(table.index, rebalance), prices.shape[1]
    targets = np.array([handed_on(row, inside) for row, inside in zip(targets, listed, strict=True)])

    def moved_on(amounts, t):
        return handed_on(amounts, listed[t]) if targets[t].any() else amounts * listed[t]

    def decision(made, t):
        amounts = targets[made]
        for s in range(made, t):
            money = (1 - amounts.sum()) * (1 + rate) ** years[s] * (abs(1 - amounts.sum()) > 1e-12)
            amounts = amounts * marks[s + 1] / np.where(listed[s], marks[s], 1)
            if amounts.sum() + money <= 0:
                return None
            amounts = moved_on(amounts / (amounts.sum() + money), s + 1)
        return amounts

    shares, cash, wealth, waiting, last, rows, weights = np.zeros(assets), capital, 1.0, False, 0, [], []
    for t in range(len(prices) - 1):
        held = shares * marks[t]
        start, deposit = held.sum() + cash, 0 if deposits is None else deposits[t]
        value, cash = start + deposit, cash + deposit
        row = dict.fromkeys(["gains", "interest", *KINDS], 0.0) | {"start": start, "deposits": deposit}

        made, wish = 0 if t == 0 else t - delay, None
        if (t == 0 or (made > 0 and due[made])) and made not in holds:
            wish, last = decision(made, t), made
        if wish is not None and band and held.any() and value > 0 and max(abs(held / value - wish)) <= band:
            wish = None
        if wish is None and (deposit or waiting or held[~listed[t]].any()):
            if waiting and not held.any():
                wish = decision(last, t)
            else:
                wish = moved_on(held / (held.sum() if waiting else start), t)

        if wish is not None:
            liquid = np.ones(assets, bool) if not impact else volume[t] > 0
            stuck = listed[t] & (np.isnan(prices[t]) | ~liquid)
            slopes = (
                impact * risk(marks, priced, t) / np.sqrt(np.where(liquid, volume[t], np.inf))
                if impact
                else 0
            )
            spare = (1 - wish.sum()) * (abs(1 - wish.sum()) > 1e-12)
            long_only = spare >= 0 and min(wish) >= 0 and min(held) >= 0
            mine, budget, parts = np.where(stuck, 0, held), value, np.where(stuck, 0, wish)
            if long_only and (held[stuck].any() or wish[stuck].any()):
                budget = mine.sum() + cash
                if parts.any() or spare:
                    parts = parts / (parts.sum() + spare)
                elif mine.any():
                    parts = handed_on(mine, listed[t] & ~stuck)
                    parts = parts / max(budget, parts.sum()) if parts.any() else parts

            def bill(spent, parts=parts, mine=mine, slopes=slopes, t=t, start=start):
                orders = abs(spent * parts - mine)
                return (
                    (spreads[t] * orders).sum(),
                    (slopes * orders**1.5).sum(),
                    fee * sum(orders > 1e-12 * start),
                )

            def overspend(spent, budget=budget):
                return spent + sum(bill(spent)) - budget

            if budget <= 0 or overspend(budget * 1e-9) >= 0:
                spent = 0
            elif overspend(budget) <= 1e-15 * budget:
                spent = budget
            else:
                spent = brentq(overspend, budget * 1e-9, budget, xtol=1e-300, rtol=1e-15, maxiter=500)
            paid = bill(spent)
            row |= zip(KINDS, paid, strict=False)
            if sum(paid) >= value:
                shortened = min(1, max(start, value) / max(sum(paid), 1e-300))
                row |= {kind: row[kind] * shortened for kind in KINDS}
                out = max(start - sum(paid), 0) if deposit < 0 else 0
                wealth *= out / start
                rows.append(
                    row | {"deposits": -out if deposit < 0 else deposit, "value": 0, "wealth": wealth}
                )
                break
            cash -= (spent * parts - mine).sum() + sum(paid)
            cash = cash if abs(cash) > 1e-12 * value else 0.0
            shares = np.where(stuck, shares, spent * parts / np.where(parts != 0, marks[t], 1))
            waiting = long_only and not spare and cash != 0

        held = shares * marks[t]
        weights.append(held / (held.sum() + cash))
        row["gains"] = shares @ (marks[t + 1] - marks[t])
        row["interest"] = cash * ((1 + rate) ** years[t] - 1)
        row["margin"] = max(-cash, 0) * ((1 + rate + margin_bps / 1e4) ** years[t] - (1 + rate) ** years[t])
        row["borrow"] = -held[held < 0].sum() * ((1 + borrow_bps / 1e4) ** years[t] - 1)
        cash += row["interest"] - row["margin"] - row["borrow"]
        worth = shares @ marks[t + 1] + cash
        row["gains"] -= min(worth, 0)
        paid = sum(row[kind] for kind in KINDS[:3])
        if deposit < 0:  # Sell, withdraw, and then hold: two periods.
            wealth *= (start - paid) / start * max(worth, 0) / (value - paid)
        else:
            wealth *= max(worth, 0) / value
        rows.append(row | {"value": max(worth, 0), "wealth": wealth})
        if worth <= 0:
            break

    rounds = range(len(prices) - 1)
    statement = pd.DataFrame(rows).reindex(rounds).fillna({"wealth": wealth}).fillna(0.0)
    return statement, pd.DataFrame(weights, columns=range(assets), dtype=float).reindex(rounds).fillna(
        0.0
    ).to_numpy()
