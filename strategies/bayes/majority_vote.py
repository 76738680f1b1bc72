import math
from typing import NamedTuple

import numpy as np

from ..core import Count, Game, Guarantee, Record, reserve, strategy
from ..listed import play_real
from ..maths import Mask, Matrix, Vector, jit, ln, total, uniform
from .updates import LARGEST_PROVEN_PENALTY, Penalty, mistake_bound, penalise, proportions, vote

# A price that comes back to where it was differs from it by rounding, which is no rise and no fall.
_UNCHANGED = 1e-10


class _Polls(NamedTuple):
    """One weighted majority for each asset. Tables are assets × signals unless they say otherwise."""

    log_prices: Matrix
    """The latest closes × assets, in a ring."""
    advice: Mask
    weights: Matrix
    log_weights: Matrix
    votes: Vector


@jit
def _open(assets: int, windows: np.ndarray, rounds: int) -> _Polls:
    depth = 0
    for window in windows:
        depth = max(depth, min(window, rounds))
    shape = assets, 2 * len(windows)
    reserve(float(assets * (depth + 6 * len(windows))))
    ring = np.zeros((depth + 1, assets))
    return _Polls(ring, np.zeros(shape, np.bool_), np.ones(shape), np.zeros(shape), np.zeros(assets))


@jit
def _take_votes(polls: _Polls, windows: np.ndarray, t: int) -> Vector:
    ring, advice, weights, _, votes = polls
    now = t % len(ring)
    for k in range(len(windows)):
        then = max(t - windows[k], 0) % len(ring)
        for i in range(len(votes)):
            move = ring[now, i] - ring[then, i]
            advice[i, 2 * k], advice[i, 2 * k + 1] = move > _UNCHANGED, move < -_UNCHANGED
    for i in range(len(votes)):
        votes[i] = vote(weights[i], advice[i])
    return votes


@jit
def _learn(polls: _Polls, x: Vector, epsilon: float, t: int) -> None:
    ring, advice, weights, log_weights, votes = polls
    now, coming, log_kept = t % len(ring), (t + 1) % len(ring), math.log1p(-epsilon)
    for i in range(len(x)):
        ring[coming, i] = ring[now, i] + ln(max(x[i], 1e-300))  # A bankruptcy is a very large fall.
    for i in range(len(x)):
        up = 1.0 if x[i] > 1 else 0.0
        if votes[i] != up:
            penalise(weights[i], log_weights[i], advice[i], up, log_kept)


@jit
def _recount(relatives: Matrix, windows: np.ndarray, epsilon: float) -> tuple[Vector, Vector]:
    """After each round, for the asset with the least slack: the vote's mistakes, and its best signal's.

    The weights cannot stand in for the votes, since they are the same for all up and for none up.
    """
    rounds, assets = relatives.shape
    polls = _open(assets, windows, rounds)
    advice = polls.advice
    own, wrong = np.zeros(assets), np.zeros(advice.shape, np.int64)
    mistakes, fewest = np.empty(rounds), np.empty(rounds)
    for t in range(rounds):
        votes, worst = _take_votes(polls, windows, t), -np.inf
        for i in range(assets):
            up, least = 1.0 if relatives[t, i] > 1 else 0.0, rounds
            own[i] += votes[i] != up
            for k in range(advice.shape[1]):
                wrong[i, k] += advice[i, k] != (up == 1)
                least = min(least, wrong[i, k])
            excess = own[i] - 2 * (1 + epsilon) * least
            if excess > worst:
                worst, mistakes[t], fewest[t] = excess, own[i], least
        _learn(polls, relatives[t], epsilon, t)
    return mistakes, fewest


def _promise(record: Record, epsilon: float, windows: np.ndarray) -> Guarantee | None:
    """On each asset the vote errs at most 2 ln K / ε + 2 (1+ε) m* times, for ε ≤ 1/2, where m* counts the
    mistakes of the best of the K signals.

    It is measured as mistakes beyond m*, on the asset with the least slack. It says nothing about wealth.
    """
    if epsilon > LARGEST_PROVEN_PENALTY:
        return None
    mistakes, fewest = _recount(record.arena.relatives, windows, epsilon)
    bound = mistake_bound(2 * len(windows), epsilon, fewest)
    return Guarantee("best-signal", mistakes - fewest, bound - fewest, unit="mistakes")


@strategy(compiled=True, guarantee=_promise)
def majority_vote(
    game: Game, epsilon: Penalty = 0.25, windows: tuple[Count, ...] = (1, 5, 21, 63, 252)
) -> None:
    """Let trend and reversal signals vote on each asset, and hold those that are voted up.

    Rule: each window gives two signals. Trend says up if the price has risen over the window, and reversal
    if it has fallen. When an asset's weighted vote is wrong, its wrong signals shrink by 1-ε. The assets
    voted up are held equally, or all assets if there is none.

    epsilon: the share of its weight that a wrong signal loses.
    windows: how many rounds each pair of signals looks back.

    Littlestone and Warmuth, The weighted majority algorithm, Information and Computation 108, 1994.
    """
    lags = np.asarray(windows)
    polls = _open(game.assets, lags, len(game.rounds()))
    for t in game.rounds():
        votes = _take_votes(polls, lags, t)
        x = play_real(game, proportions(votes) if total(votes) else uniform(game.assets))
        _learn(polls, x, epsilon, t)
