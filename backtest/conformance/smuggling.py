"""Catches a strategy that loads the real prices itself.

It plays a decoy: the real names and dates, with random returns. Whatever it learns from that game is
independent of the real returns, however well it would have predicted them from their own past. So weights
that still foresee them got their knowledge elsewhere.
"""

import numpy as np
import pandas as pd

from ...data import Market
from ...strategies import Record, StrategyError
from ...strategies.maths import Matrix, Vector
from .checks import Failed, Skipped, Trial
from .markets import redrawn

ALARM = 6.0
"""In standard errors."""
_ECHO = 0.5
"""Outside data may rightly hold past returns, and where returns repeat or reverse, the past echoes in the
future. That echo is faint beside its source, while a leaked round counts about as much as a past one."""
_LEADS = 5
_HABIT_ROUNDS = 60
_FEWEST_ROUNDS = 60
_ODDS_OF_LUCK = 1e-5
_MEND = "Take prices from the game alone. In outside data, a row must be known by the close that it is dated."


def no_smuggling(trial: Trial) -> str:
    market = trial.market
    if market.rounds < _FEWEST_ROUNDS or len(market.assets) < 2:
        raise Skipped(f"this needs two assets and {_FEWEST_ROUNDS} rounds.")
    decoy = trial.play(redrawn(market, 0))
    scores = abs(leaning(decoy.weights[:-1], market.relatives, range(-_LEADS, _LEADS)))
    past, future = scores[:_LEADS], scores[_LEADS:]
    lead = int(future.argmax())
    if future[lead] > max(ALARM, _ECHO * past.max()):
        which = f"{lead + 1} rounds ahead" if lead else "of the coming round"
        raise Failed(
            f"shown random prices, its weights still follow the real returns {which}, by "
            f"{future[lead]:.0f} standard errors. {_MEND}"
        )
    if winners := _winners_picked(trial, decoy):
        raise Failed(
            f"shown random prices, it still favours the asset that really ends richest: {winners[0]}, and as "
            f"each is taken away, {', '.join(winners[1:])}. {_MEND}"
        )
    return f"it does not foresee the returns of {market.source}"


def leaning(weights: Matrix, relatives: Matrix, leads: range) -> Vector:
    """How far weights lean to the winners of the round so many after their own, in standard errors."""
    ranks = pd.DataFrame(relatives).rank(axis=1).to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    # Measured from a mean over all time, slow weights would seem to foresee their own way back to it.
    tilts = weights - pd.DataFrame(weights).ewm(span=_HABIT_ROUNDS).mean().to_numpy()
    scores = np.zeros(len(leads))
    if abs(tilts).max() > 1e-9:
        for k, lead in enumerate(leads):
            rows = np.arange(max(0, -lead), len(tilts) - max(0, lead))
            gains = np.einsum("ti,ti->t", tilts[rows], ranks[rows + lead])
            # Scaled by its own squares, a sum of fair gains has tails no heavier than a normal one's.
            scores[k] = gains.sum() / (np.sqrt(gains @ gains) or 1.0)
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
            decoy = trial.play(redrawn(market, 0))
        except (Skipped, StrategyError):
            break
    return []


def _winner(market: Market) -> int:
    with np.errstate(divide="ignore"):
        return int(np.log(market.relatives).sum(axis=0).argmax())
