"""Each rule against the same rule written from its definition, with SciPy as the solver."""

import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from markets import random_market
from scipy.optimize import minimize

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import StrategyError, corn, follow_the_leader, mixture
from logwealth.strategies.patterns.corn import corn_expert

MARKET = random_market(rounds=50, assets=3, seed=4, volatility=0.3)
X = MARKET.relatives


def best_crp(x):
    uniform = np.full(x.shape[1], 1 / x.shape[1])
    if len(x) == 0:
        return uniform
    return minimize(
        lambda w: -np.log(x @ w).sum(),
        uniform,
        jac=lambda w: -(x / (x @ w)[:, None]).sum(axis=0),
        method="SLSQP",
        bounds=[(0, 1)] * len(uniform),
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        options={"ftol": 1e-15, "maxiter": 500},
    ).x


def matching(window, pick):
    """`pick` gets the latest window, the earlier ones by the round that followed, and the rounds seen."""
    weights = []
    for n in range(len(X)):
        past = {t: X[t - window : t].ravel() for t in range(window, n)}
        rows = pick(X[n - window : n].ravel(), past, n) if n > window + 1 else []
        weights.append(best_crp(X[rows]))
    return np.array(weights)


def naive_corn(window, rho):
    return matching(window, lambda now, past, n: [t for t in past if np.corrcoef(now, past[t])[0, 1] >= rho])


def naive_bk(window, radius):
    return matching(window, lambda now, past, n: [t for t in past if math.dist(now, past[t]) <= radius])


def naive_bnn(window, share):
    return matching(
        window, lambda now, past, n: sorted(past, key=lambda t: math.dist(now, past[t]))[: int(share * n)]
    )


def naive_leader(window=None):
    return np.array([best_crp(X[:n][-(window or n) :] if n > 1 else X[:0]) for n in range(len(X))])


def by_wealth(experts, top=None):
    wealth, weights = np.ones(len(experts)), []
    for x, choices in zip(X, np.stack(experts, axis=1), strict=True):
        chosen = np.argsort(-wealth.round(6), kind="stable")[:top]
        weights.append(wealth[chosen] @ choices[chosen] / wealth[chosen].sum())
        wealth *= choices @ x
    return np.array(weights)


SHARES = [Fraction(2, 100), Fraction(27, 100), Fraction(52, 100)]
NAIVE = {
    "corn": lambda: naive_corn(5, 0.1),
    "corn:window=1,rho=-0.5": lambda: naive_corn(1, -0.5),
    "corn:window=12,rho=0": lambda: naive_corn(12, 0),
    "corn-u:windows=3,rho=0.3": lambda: by_wealth([naive_corn(k, 0.3) for k in (1, 2, 3)]),
    "corn-k:windows=2,thresholds=3,top=2": lambda: by_wealth(
        [naive_corn(k, step / 3) for k in (1, 2) for step in range(3)], top=2
    ),
    "bk:windows=2,radii=4,c=2": lambda: by_wealth(
        [*(naive_bk(k, 2 / step) for k in (1, 2) for step in (1, 2, 3, 4)), naive_leader()]
    ),
    "bnn:windows=2,sizes=3": lambda: by_wealth(
        [*(naive_bnn(k, share) for k in (1, 2) for share in SHARES), naive_leader()]
    ),
    "follow-the-leader": naive_leader,
    "follow-the-leader:window=7": lambda: naive_leader(7),
}


def weights_of(market, rule):
    return run(market, rule)[0].weights.to_numpy()


@pytest.mark.parametrize("spec", NAIVE)
def test_a_rule_plays_as_its_definition(spec):
    assert weights_of(MARKET, spec) == pytest.approx(NAIVE[spec](), abs=1e-5)


def test_a_panel_is_its_experts_played_apart():
    together = mixture([corn_expert(window=2, rho=(-0.2, 0.2, 0.6))])
    apart = mixture([corn(window=2, rho=rho) for rho in (-0.2, 0.2, 0.6)])
    assert weights_of(MARKET, together) == pytest.approx(weights_of(MARKET, apart), abs=1e-8)


@pytest.mark.parametrize("spec", ["corn:window=2,rho=1", "corn-u", "corn-k", "bk", "bnn"])
def test_a_repeating_market_is_learned(spec):
    cycle = np.where(np.eye(3) == 1, 1.3, 0.8)
    assert weights_of(Market.from_relatives(np.tile(cycle, (30, 1))), spec)[-3:] == pytest.approx(
        np.eye(3), abs=1e-4
    )


@pytest.mark.parametrize(("rho", "expected"), [(0, [1, 0, 0]), (0.01, [1 / 3] * 3)])
def test_a_flat_window_has_no_correlation(rho, expected):
    market = Market.from_relatives(np.array([[1.1] * 3, [1.2, 1, 1]] * 4 + [[1.1] * 3] * 2))
    assert weights_of(market, corn(window=1, rho=rho))[-1] == pytest.approx(expected)


def test_a_window_longer_than_the_market_costs_nothing():
    assert weights_of(MARKET, corn(window=10**15)) == pytest.approx(1 / 3)
    assert np.array_equal(
        weights_of(MARKET, follow_the_leader(window=10**15)), weights_of(MARKET, follow_the_leader)
    )


@pytest.mark.parametrize(
    "spec", ["corn:rho=1.5", "corn-u:windows=0", "corn-k:top=0", "bk:c=0", "bnn:sizes=2.5"]
)
def test_a_parameter_out_of_range_is_refused_by_name(spec):
    with pytest.raises(StrategyError, match=spec.split(":")[1].split("=")[0] + " must be"):
        run(MARKET, spec)


@pytest.mark.parametrize("spec", ["corn", "bk:windows=1,radii=2", "bnn:windows=1,sizes=2"])
def test_memory_grows_with_the_rounds_and_not_with_their_square(spec):
    def peak(rounds):
        market = random_market(rounds, assets=2)
        tracemalloc.start()
        run(market, spec)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    run(MARKET, spec)
    assert peak(1600) < 5 * peak(400)
