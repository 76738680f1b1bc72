import itertools

import numpy as np
import pytest

from logwealth.strategies.maths.quadratic import add_outer, descend, face_of, minimise_quadratic


def minimum(a, b, start=None):
    weights = np.zeros(len(b)) if start is None else start.copy()
    minimise_quadratic(a, b, weights)
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1, abs=1e-12)
    return weights


def gap(a, b, weights):
    """By convexity, no portfolio is better by more than this."""
    slopes = a @ weights - b
    return slopes @ weights - slopes.min()


def by_every_support(a, b):
    found = []
    for mask in itertools.product([False, True], repeat=len(b)):
        held = np.flatnonzero(mask)
        if len(held):
            ones = np.ones((len(held), 1))
            system = np.block([[a[np.ix_(held, held)], ones], [ones.T, 0]])
            weights = np.zeros(len(b))
            weights[held] = np.linalg.solve(system, [*b[held], 1])[:-1]
            found += [weights] * bool(weights.min() >= 0)
    return min(found, key=lambda w: w @ a @ w / 2 - b @ w)


@pytest.mark.parametrize("seed", range(20))
def test_it_equals_the_best_of_every_support(seed):
    rng = np.random.default_rng(seed)
    root, b = rng.normal(size=(9, 6)), rng.normal(size=6) * (seed % 4)
    a = root.T @ root
    for start in (None, rng.dirichlet(np.ones(6))):
        assert minimum(a, b, start) == pytest.approx(by_every_support(a, b), abs=1e-11)


@pytest.mark.parametrize("flaw", ["none", "twins", "riskless", "nearly riskless", "scales", "zero"])
def test_singular_and_badly_scaled_problems_reach_the_optimum(flaw):
    rng = np.random.default_rng(0)
    for _ in range(300):
        size = rng.integers(1, 40)
        root = rng.normal(size=(rng.integers(1, 50), size))
        if flaw == "twins":
            root = root[:, rng.integers(0, size // 2 + 1, size)]
        root[:, :2] *= {"riskless": 0, "nearly riskless": 1e-16}.get(flaw, 1)
        root *= {"scales": 10 ** rng.uniform(-4, 4, size), "zero": 0}.get(flaw, 1)
        scale = 10 ** rng.uniform(-12, 12)
        a, b = scale * root.T @ root, scale * rng.choice([0, 1e-6, 1, 100]) * rng.normal(size=size)
        for start in (None, rng.dirichlet(np.ones(size))):
            weights = minimum(a, b, start)
            assert gap(a, b, weights) <= 1e-11 * (np.abs(a) @ weights + np.abs(b)).max() + 1e-30 * scale


def test_a_start_that_is_already_best_stays():
    start = np.array([0.2, 0.3, 0.5])
    assert minimum(np.ones((3, 3)), np.zeros(3), start).tolist() == start.tolist()


def test_a_face_carried_through_changes_agrees_with_fresh_solutions():
    rng = np.random.default_rng(1)
    a, b, weights = np.eye(25), np.zeros(25), np.full(25, 1 / 25)
    face = face_of(a, weights)
    for _ in range(400):
        add_outer(a, rng.normal(size=25), face)
        b += 3 * rng.normal(size=25)
        descend(a, b, weights, face)
        assert weights == pytest.approx(minimum(a, b), abs=1e-10)
        anchor, count = face.state
        trades = np.eye(25)[face.others[:count]] - np.eye(25)[anchor]
        factor = np.triu(face.factor[:count, :count])
        np.testing.assert_allclose(factor.T @ factor, trades @ a @ trades.T, atol=1e-8)


@pytest.mark.parametrize("rank", [2, 40])
def test_under_a_limit_no_trade_between_two_assets_gains(rank):
    rng = np.random.default_rng(rank)
    for _ in range(400):
        size = rng.integers(2, 25)
        root, b = rng.normal(size=(rank, size)), rng.normal(size=size) * rng.choice([0, 1, 100])
        most = rng.choice([1 / rng.integers(1, size + 1), rng.uniform(1 / size, 1)])
        for weights in (np.zeros(size), rng.dirichlet(np.ones(size))):
            minimise_quadratic(root.T @ root, b, weights, most)
            assert 0 <= weights.min() <= weights.max() <= most and weights.sum() == pytest.approx(
                1, abs=1e-11
            )
            slopes = root.T @ root @ weights - b
            assert slopes[weights > 0].max() <= slopes[weights < most].min(initial=np.inf) + 1e-8
