from typing import Annotated

import numpy as np

from ..bayes.adahedge import adahedge_bound, follow_adahedge
from ..core import Game, Guarantee, Range, Record, Unset, strategy
from ..maths import Matrix, Vector, jit
from .gradient import against_crps, play_softmax

# Short enough that no sum of steps overflows.
_LONGEST_STEP = 1e290


def _promise(record: Record, eta: float | None) -> Guarantee | None:
    """Regret to any CRP after t rounds is at most ln N / η + (η/8) Σ_t (max_i g_ti - min_i g_ti)².

    With eta=tuned it is at most 2 √(V ln N) + S (2 + (4/3) ln N): `adahedge`'s bound, with g for ln x.
    """
    if eta is None:
        return against_crps(record, adahedge_bound(record, True))
    if eta == 0:
        return None
    spans = _squared_spans(record.relatives, record.growth)
    with np.errstate(over="ignore"):
        return against_crps(record, np.log(record.assets) / eta + eta * spans / 8)


@jit
def _squared_spans(relatives: Matrix, growth: Vector) -> Vector:
    sums, running = np.empty(len(growth)), 0.0
    for t in range(len(growth)):
        # Numbers that are not negative sort as their bits do, and only that comparison is vectorised.
        lowest = highest = np.float64(relatives[t, 0]).view(np.int64)
        for i in range(relatives.shape[1]):
            bits = np.float64(relatives[t, i]).view(np.int64)
            lowest, highest = min(lowest, bits), max(highest, bits)
        span = np.int64(highest).view(np.float64) - np.int64(lowest).view(np.float64)
        running += (span / growth[t]) ** 2 if growth[t] > 0 else np.inf
        sums[t] = running
    return sums


@jit
def _climb(log_weights: Vector, g: Vector, eta: float) -> None:
    # Taking 1 from every entry changes no weight, and keeps the sums small and precise.
    for i in range(len(g)):
        log_weights[i] += max(-_LONGEST_STEP, min(eta * (g[i] - 1), _LONGEST_STEP))


@strategy(compiled=True, guarantee=_promise)
def eg(game: Game, eta: Annotated[float | None, Range(least=0), Unset("tuned")] = 0.05) -> None:
    """Exponentiated gradient: edge towards what has just done well.

    Rule: w_i ∝ w_i exp(η g_i), with g = x / w·x.

    eta: the learning rate. 0 keeps equal weights. tuned plays w_i ∝ exp(η Σ g_i), and lowers η as
        `adahedge` does, which needs neither the horizon nor a limit on the moves.

    Helmbold, Schapire, Singer and Warmuth, On-line portfolio selection using multiplicative updates,
    Mathematical Finance 8, 1998.
    """
    if eta is None:
        follow_adahedge(game, True)
        return
    log_weights, g = np.zeros(game.assets), np.empty(game.assets)
    for _ in game.rounds():
        play_softmax(game, log_weights, g)
        _climb(log_weights, g, eta)
