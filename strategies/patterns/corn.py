from typing import Annotated

import numpy as np

from ..core import Count, Game, Range, Strategy, ensemble, mixture, strategy
from ..listed import equal_weights
from ..maths import Vector, add_logs, assign, jit, largest, softmax
from .matching import Experts, best_on, correlations, narrow, new_past, play_experts

Correlation = Annotated[float, Range(least=-1, most=1)]

# A correlation that equals ρ, as 0 and ±1 often do in small markets, must count despite rounding.
_ROUNDING = 1e-10
# Experts that made the same choices can differ in log-wealth by rounding, which must not rank them.
_SAME_WEALTH = 1e-12


@strategy(compiled=True, panel="rho")
def corn_expert(game: Game, window: Count, rho: tuple[Correlation, ...]) -> None:
    """`corn` for one window and rising thresholds, each of which narrows the last one's rounds."""
    past, (assets, _) = new_past(game, window), equal_weights(game, window)
    means, spreads = np.empty(len(game.rounds())), np.empty(len(game.rounds()))
    weights = np.empty((len(rho), game.assets))
    for seen in game.rounds():
        likeness = correlations(game, past, seen, means, spreads)
        rows = np.arange(window, window + len(likeness))
        for level in range(len(rho)):
            rows = narrow(rows, likeness, rho[level] - _ROUNDING, np.inf, window)
            if level:
                assign(weights[level], weights[level - 1])
            best_on(game, past, rows, weights[level], assets)
        assets = play_experts(game, assets, weights, past, seen)


@ensemble()
def corn(window: Count = 5, rho: Correlation = 0.1) -> Strategy:
    """Correlation-driven pattern matching: learn from the past windows that moved like the latest.

    Rule: play the best CRP of the rounds that followed a window whose correlation with the latest is at
    least ρ, and uniform weights if there is none. A flat window has correlation 0.

    window: the rounds in a window.
    rho: the least correlation, ρ.

    Li, Hoi and Gopalkrishnan, CORN: correlation-driven nonparametric learning approach for portfolio
    selection, ACM Transactions on Intelligent Systems and Technology 2, 2011.
    """
    return corn_expert(window=window, rho=rho)


@ensemble()
def corn_u(windows: Experts = 5, rho: Correlation = 0.1) -> Strategy:
    """CORN without a choice of window.

    Rule: mix `corn` over windows by wealth.

    windows: the window runs from 1 to this.
    rho: the least correlation, ρ.

    Li, Hoi and Gopalkrishnan, CORN: correlation-driven nonparametric learning approach for portfolio
    selection, ACM Transactions on Intelligent Systems and Technology 2, 2011.
    """
    return mixture(corn(window=k, rho=rho) for k in range(1, windows + 1))


@ensemble()
def corn_k(windows: Experts = 5, thresholds: Experts = 10, top: Count = 5) -> Strategy:
    """CORN with the windows and thresholds that have earned most.

    Rule: run `corn` for every window and ρ, and mix the richest few by wealth.

    windows: the window runs from 1 to this.
    thresholds: P, for ρ = 0, 1/P, …, (P-1)/P.
    top: how many experts are followed.

    Li, Hoi and Gopalkrishnan, CORN: correlation-driven nonparametric learning approach for portfolio
    selection, ACM Transactions on Intelligent Systems and Technology 2, 2011.
    """
    rho = [step / thresholds for step in range(thresholds)]
    return mixture((corn_expert(window=k, rho=rho) for k in range(1, windows + 1)), by=richest(top=top))


@strategy(compiled=True)
def richest(game: Game, top: Count) -> None:
    """The master of `corn-k`: hold the `top` assets that have grown most, in proportion to their growth."""
    log_wealth = np.zeros(game.assets)
    for _ in game.rounds():
        x = game.play(softmax(_leaders(log_wealth, top)))
        add_logs(log_wealth, x, 1.0)


@jit
def _leaders(log_wealth: Vector, top: int) -> Vector:
    """The same with all but the `top` highest ruled out. Among equals the first is kept."""
    rest, kept = np.empty(len(log_wealth)), np.empty(len(log_wealth))
    assign(rest, log_wealth)
    for _ in range(min(top, len(rest))):
        enough, i = largest(rest) - _SAME_WEALTH, 0
        while rest[i] < enough:
            i += 1
        rest[i] = -np.inf
    for i in range(len(rest)):
        kept[i] = log_wealth[i] if rest[i] == -np.inf else -np.inf
    return kept
