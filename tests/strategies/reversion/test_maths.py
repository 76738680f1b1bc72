from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logwealth.strategies.maths.simplex import move, project
from logwealth.strategies.maths.windows import slide_products, slide_sum, sum_trail
from logwealth.strategies.reversion.rmr import column_medians, l1_median


def exact_projection(v):
    ordered = sorted(v, reverse=True)
    level = max((sum(ordered[:k]) - 1) / k for k in range(1, len(v) + 1))
    return [float(max(entry - level, 0)) for entry in v]


@given(
    st.lists(st.floats(-2, 2) | st.sampled_from([0, 0.5, 1, -1, 1e300, -1e300]), min_size=1, max_size=40),
    st.sampled_from([0.0, 1e6, -1e15]),
)
def test_the_projection_agrees_with_exact_arithmetic(entries, offset):
    v = np.array(entries) + offset
    expected = exact_projection([Fraction(entry) for entry in v])
    project(v)
    assert v == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("step", [1e3, 1e20, np.inf])
def test_a_huge_step_keeps_the_differences_between_tied_assets(step):
    weights = np.array([0.5, 0.1, 0.4])
    move(weights, np.array([1.1, 1.1, 0.9]), step)
    assert weights == pytest.approx([0.7, 0.3, 0], abs=1e-15)


@pytest.mark.parametrize("window", [1, 2, 3, 7, 50])
def test_sliding_sums_keep_no_trace_of_what_has_left(window):
    values = np.random.default_rng(0).normal(size=(40, 3))
    values[4, 0], values[9, 1] = 1e30, -np.inf
    sums, trail = np.empty(3), sum_trail(window, 40, 3)
    for t in range(40):
        slide_sum(sums, trail, values[t], t)
        assert sums == pytest.approx(values[max(0, t + 1 - window) : t + 1].sum(axis=0), rel=1e-12)


@pytest.mark.parametrize(("window", "lag"), [(1, 0), (4, 0), (4, 4)])
def test_sliding_products(window, lag):
    values = np.random.default_rng(0).normal(size=(30, 3))
    products, ring = np.zeros((3, 3)), np.zeros((window + lag + 1, 3))
    for t in range(30):
        ring[t % len(ring)] = values[t]
        slide_products(products, ring, t, window, lag)
        rounds = np.arange(max(lag, t + 1 - window), t + 1)
        assert products == pytest.approx(values[rounds - lag].T @ values[rounds], abs=1e-12)


@pytest.mark.parametrize(
    ("points", "median"),
    [
        ([[0, 0], [2, 0], [0, 2]], [1 - 3**-0.5] * 2),  # The Fermat point, where the guess is a corner.
        ([[0, 0], [5, 1], [-5, 1]], [0, 0]),  # An angle above 120°.
        ([[0, 0], [4, 0], [3, 3], [0, 2]], [4 / 3, 4 / 3]),  # Where the diagonals cross.
        ([[1, 1], [1, 1], [1, 1], [9, 0], [8, 7]], [1, 1]),
        ([[2, 3], [2, 3]], [2, 3]),
    ],
)
def test_medians_known_from_geometry(points, median):
    points = np.array(points, float)
    count, guess = len(points), np.empty(2)
    column_medians(guess, points, np.empty_like(points))
    assert guess == pytest.approx(np.median(points, axis=0))
    shares = ((points - guess) ** 2).sum(axis=1)
    l1_median(shares, ((points[:, None] - points) ** 2).sum(axis=2), np.empty((count + 1, count)))
    assert shares @ points == pytest.approx(median, abs=1e-4)
