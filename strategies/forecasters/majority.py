"""Forecasters of yes or no, who count mistakes."""

import dataclasses
import math
from typing import Annotated

import numpy as np

from ..bayes.updates import LARGEST_PROVEN_PENALTY, mistake_bound, penalise, vote
from ..core import Range, Unset
from ..maths import Mask, Matrix, Vector, assign, jit
from .advice import VOTES
from .contest import Claim, Contest, forecaster
from .exponential_weights import hedge

Epsilon = Annotated[float | None, Range(above=0, below=1), Unset("tuned")]


@forecaster()
def halving(contest: Contest) -> Claim:
    """Follow the majority of the experts who are left.

    Rule: a tie predicts 1. After a mistake, those who were wrong are dropped. Once none is left, all vote.

    Bound: log₂ N mistakes, while some expert has never been wrong.

    Littlestone, Learning quickly when irrelevant attributes abound, Machine Learning 2, 1988.
    """
    _follow_majority(contest, -math.inf)
    bound = np.where(contest.least == 0, math.log2(contest.experts), np.inf)
    if contest.least[-1] == 0:
        return Claim(bound, "mistakes")
    fell = contest.when(np.argmax(contest.least > 0))
    note = f"The premise failed: no expert is always right, the last erring {fell}. Try weighted-majority."
    return Claim(bound, "mistakes", note=note)


@forecaster()
def weighted_majority(contest: Contest, epsilon: Epsilon = 0.25) -> Claim:
    """Follow the weighted vote, and trust less those who led it astray.

    Rule: predict 1 if those who say 1 hold at least half the weight. After a mistake, wrong experts shrink
    by 1-ε.

    Bound: 2 ln N / ε + 2 (1+ε) m* mistakes for ε ≤ 1/2, where the best expert makes m*.

    epsilon: the share of its weight that a wrong expert loses. `tuned` is min(√(ln N / T), 1/2).

    Littlestone and Warmuth, The weighted majority algorithm, Information and Computation 108, 1994.
    """
    epsilon = epsilon or _tuned(contest)
    _follow_majority(contest, math.log1p(-epsilon))
    return _claim(mistake_bound(contest.experts, epsilon, contest.least), "mistakes", epsilon)


@forecaster()
def randomized_weighted_majority(
    contest: Contest, epsilon: Epsilon = 0.25, seed: Annotated[int, Range(least=0)] = 0
) -> Claim:
    """Follow one expert, drawn by weight. The loss is the expected number of mistakes.

    Rule: wrong experts shrink by 1-ε in every round.

    Bound: ln N / ε + (1+ε) m* expected mistakes for ε ≤ 1/2, half of weighted majority's.

    epsilon: as for weighted majority.
    seed: fixes the draws.

    Littlestone and Warmuth, The weighted majority algorithm, Information and Computation 108, 1994.
    """
    epsilon = epsilon or _tuned(contest)
    log_weights, random = np.zeros(contest.experts), np.random.default_rng(seed)
    for stretch in contest.stretches(VOTES):
        wrong = stretch.mistakes()
        weights = hedge(log_weights, wrong, -math.log1p(-epsilon), len(stretch.advice))
        chances = stretch.mean(weights).clip(0, 1)  # That the expert who is drawn says 1.
        expected = abs(chances[: len(wrong)] - stretch.outcomes)
        contest.record(stretch, weights, random.random(len(chances)) < chances, expected, wrong)
    claim = _claim(mistake_bound(contest.experts, epsilon, contest.least) / 2, "expected mistakes", epsilon)
    drawn = int(np.sum(contest.predictions[: contest.rounds] != contest.advice.outcomes))
    return dataclasses.replace(claim, details={**claim.details, "drawn_mistakes": drawn})


def _tuned(contest: Contest) -> float:
    # A lone expert is followed whatever ε is, but ε = 0 would make the bound 0/0.
    return min(math.sqrt(math.log(max(contest.experts, 2)) / contest.rounds), LARGEST_PROVEN_PENALTY)


def _claim(bound: Vector, unit: str, epsilon: float) -> Claim:
    if epsilon <= LARGEST_PROVEN_PENALTY:
        return Claim(bound, unit, {"epsilon": epsilon})
    return Claim(bound + np.inf, unit, {"epsilon": epsilon}, "The bound needs an epsilon of at most 0.5.")


def _follow_majority(contest: Contest, log_kept: float) -> None:
    current, log_weights = np.ones(contest.experts), np.zeros(contest.experts)
    for stretch in contest.stretches(VOTES):
        weights = np.empty((len(stretch.advice) if stretch.watched else 0, contest.experts))
        votes = _vote(current, log_weights, stretch.advice, stretch.outcomes, log_kept, weights)
        mistakes = votes[: len(stretch.outcomes)] != stretch.outcomes
        contest.record(stretch, weights, votes, mistakes, stretch.mistakes())


@jit
def _vote(
    current: Vector, log_weights: Vector, advice: Mask, outcomes: Vector, log_kept: float, weights: Matrix
) -> Vector:
    votes = np.empty(len(advice))
    for t in range(len(advice)):
        if len(weights):
            assign(weights[t], current)
        votes[t] = vote(current, advice[t])
        if t < len(outcomes) and votes[t] != outcomes[t]:
            penalise(current, log_weights, advice[t], outcomes[t], log_kept)
    return votes
