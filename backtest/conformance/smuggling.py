"""Catches a strategy that loads the real prices itself, and a signal that knows them early.

It plays a decoy: the real names and dates, with random returns. Whatever it learns from that game is
independent of the real returns, however well it would have predicted them from their own past. So weights
that still foresee them got their knowledge elsewhere.
"""

import numpy as np
import pandas as pd

from ...common import some
from ...data import Market
from ...strategies import Record, StrategyError
from ...strategies.maths import Matrix, Vector
from .checks import Failed, Skipped, Trial

ALARM = 6.0
"""In standard errors."""
_ECHO = 0.5
"""Outside data may rightly hold past returns, and where returns repeat or reverse, the past echoes in the
future. That echo is faint beside its source, while a leaked round counts about as much as a past one."""
_LEADS = 5
_QUARTER = 63
"""A signal that holds the return of the next 21 rounds changes with the last of them alone."""
_FAINT = 0.05
"""Hits less misses, as a share of the changes. An honest signal may have such an edge, and not by luck."""
_HABIT_ROUNDS = 60
_FEWEST_ROUNDS = 60
_ODDS_OF_LUCK = 1e-5
_MEND = "Take prices from the game alone. In outside data, a row must be known by the close that it is dated."


def no_smuggling(trial: Trial) -> str:
    market = trial.market
    if market.rounds < _FEWEST_ROUNDS or len(market.assets) < 2:
        raise Skipped(f"this needs two assets and {_FEWEST_ROUNDS} rounds.")
    decoy = trial.play(trial.redrawn(market, 0))
    if foreseen := _foreseen(leaning(decoy.weights[:-1], market.relatives, range(-_LEADS, _LEADS))):
        raise Failed(f"shown random prices, its weights still follow the real returns {foreseen}. {_MEND}")
    if winners := _winners_picked(trial, decoy):
        raise Failed(
            f"shown random prices, it still favours the asset that really ends richest: {winners[0]}, and as "
            f"each is taken away, {', '.join(winners[1:])}. {_MEND}"
        )
    return f"it does not foresee the returns of {market.source}"


def honest_signals(trial: Trial) -> str:
    """A signal that moves with returns before they happen has been dated too early."""
    market = trial.market
    names = [name for name in market.signals if f"signal:{name}" in trial.real.reads]
    if names and market.rounds < _FEWEST_ROUNDS:
        raise Skipped(f"this needs {_FEWEST_ROUNDS} rounds.")
    for name in names:
        values = market.signals[name][:-1]
        changes = np.sign(np.nan_to_num(np.diff(values, axis=0, prepend=values[:1])))
        # A figure that stands for a month is also held against the month's return.
        updates = np.flatnonzero(changes.any(axis=1))
        spans = {"round": np.arange(market.rounds)}
        spans |= {"period": updates} if 0 < 2 * len(updates) < market.rounds else {}
        for unit, starts in spans.items():
            moves = np.sign(np.multiply.reduceat(market.relatives, starts) - 1)
            moves -= moves.mean(axis=0)
            tilts = np.broadcast_to(changes[starts], moves.shape)
            for outcomes in moves, moves - moves.mean(axis=1, keepdims=True):
                scores = _agreement(tilts, outcomes, range(-_QUARTER, _QUARTER), _FAINT)
                if foreseen := _foreseen(scores, unit):
                    raise Failed(
                        f"the signal {name} foresees the returns {foreseen}. Date each value by the day on "
                        "which it became known, or give it a lag: a shift may have been forgotten."
                    )
    return f"{some(names)}: no sign of later returns" if names else "it reads none"


def _foreseen(scores: Vector, unit: str = "round") -> str:
    """Which returns, and how surely, if the scores for the rounds to come are beyond luck and echo."""
    past, future = np.split(abs(scores), 2)
    lead = int(future.argmax())
    if not future[lead] > max(ALARM, _ECHO * past.max()):
        return ""
    which = f"{lead + 1} {unit}s ahead" if lead else f"of the coming {unit}"
    return f"{which}, by {future[lead]:.0f} standard errors"


def leaning(weights: Matrix, relatives: Matrix, leads: range) -> Vector:
    """How far weights lean to the winners of the round so many after their own, in standard errors."""
    ranks = pd.DataFrame(relatives).rank(axis=1).to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    # Measured from a mean over all time, slow weights would seem to foresee their own way back to it.
    tilts = weights - pd.DataFrame(weights).ewm(span=_HABIT_ROUNDS).mean().to_numpy()
    return _agreement(tilts, ranks, leads)


def _agreement(tilts: Matrix, ranks: Matrix, leads: range, faint: float = 0.0) -> Vector:
    scores, least = np.zeros(len(leads)), faint * abs(tilts).sum()
    if abs(tilts).max() > 1e-9:
        for k, lead in enumerate(leads):
            rows = max(0, len(tilts) - abs(lead))
            gains = np.einsum("ti,ti->t", tilts[max(0, -lead) :][:rows], ranks[max(0, lead) :][:rows])
            # Scaled by its own squares, a sum of fair gains has tails no heavier than a normal one's.
            scores[k] = gains.sum() / np.sqrt(gains @ gains) if abs(gains.sum()) > least else 0.0
    return scores


def _winners_picked(trial: Trial, decoy: Record) -> list[str]:
    """Take its favourite away for as long as that is the real winner. Empty unless luck is ruled out."""
    market, odds, winners = trial.market, 1.0, []
    while len(market.assets) > 2:
        winner, stakes = _winner(market), decoy.weights.mean(axis=0)
        if (stakes >= stakes[winner] - 1e-9).sum() > 1:
            break
        odds /= len(market.assets)
        winners.append(market.assets[winner])
        if odds < _ODDS_OF_LUCK:
            return winners
        market = market.select([name for name in market.assets if name != winners[-1]])
        try:
            decoy = trial.play(trial.redrawn(market, 0))
        except (Skipped, StrategyError):
            break
    return []


def _winner(market: Market) -> int:
    with np.errstate(divide="ignore"):
        return int(
            np.log(market.relatives, where=market.listed[:-1], out=np.zeros(market.relatives.shape))
            .sum(axis=0)
            .argmax()
        )
