from typing import Annotated

import numpy as np

from ..core import Game, Guarantee, Range, Record, reserve, strategy
from ..maths import dot, uniform
from .gradient import against_crps
from .posterior import EXACT_ROUNDS, Posterior


def _promise(record: Record) -> Guarantee | None:
    """Regret to any CRP after t rounds is at most ln C(t+N-1, N-1), which is below (N-1) ln(t+1).

    That is proved of the integral. The quadrature for two assets is exact for 500,000 rounds. With more
    assets, the run shows whether the draws have kept the bound. It ends if an asset lists after the start.
    """
    counts = record.arena.seen.sum(axis=1)[: record.rounds]
    if not (assets := counts[0]):
        return None
    t = np.arange(1, record.rounds + 1)
    covered = (counts == assets) & ((assets != 2) | (t <= EXACT_ROUNDS))
    return against_crps(record, np.where(covered, np.log1p((assets - 1) / t).cumsum(), np.inf))


@strategy(guarantee=_promise)
def universal(
    game: Game,
    samples: Annotated[int, Range(least=1, most=1_000_000)] = 1000,
    seed: Annotated[int, Range(least=0)] = 0,
) -> None:
    """Cover's universal portfolio: split the money among all constant rebalanced portfolios.

    Rule: w = ∫ p S(p) dp / ∫ S(p) dp over the simplex, where S(p) is the wealth so far of the CRP p.
    For two assets the integral is exact, by quadrature. For more it is a mean over drawn CRPs, which are
    resampled and moved as the wealth gathers in a few. A newcomer gets 1/N, with N those listed so far.

    samples: how many CRPs to draw, for three assets or more. A round takes time samples × N.
    seed: fixes the draws.

    Cover, Universal portfolios, Mathematical Finance 1, 1991. The bound: Cover and Ordentlich, Universal
    portfolios with side information, IEEE Transactions on Information Theory 42, 1996.
    """
    reserve(10.0 * samples * game.assets)
    posterior = Posterior(len(game.rounds()), game.assets, samples, seed)
    order = np.empty(0, np.int64)  # The assets as they have listed.
    for t in game.rounds():
        ragged = game.ragged
        if (ragged or t == 0) and np.count_nonzero(seen := game.seen) > len(order):
            order = np.r_[order, np.setdiff1d(np.flatnonzero(seen), order)]
            posterior.widen(len(order))
        if not ragged:
            posterior.learn(game.play(posterior.mean))
        elif (listed := game.listed[order]).any():
            weights, own = np.zeros(game.assets), posterior.mean * listed
            weights[order] = own = own / own.sum()
            x = game.play(weights)[order]
            # The game's figure for the unlisted is rounded in a way that depends on assets yet to come.
            posterior.learn(np.where(listed, x, dot(own, x)))
        else:
            game.play(uniform(game.assets))
