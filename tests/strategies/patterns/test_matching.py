from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logwealth.strategies.patterns.matching import Past, correlations, nearest, squared_distances


@given(
    st.lists(st.sampled_from([0, 1, 1 + 2e-16, 1e-300, np.inf]) | st.floats(0, 4).map(abs), max_size=200),
    st.lists(st.integers(0, 210), min_size=1, max_size=6),
)
def test_the_nearest_are_those_of_a_stable_sort(distances, counts):
    distances = np.array(distances, float)
    rows, expected = nearest(distances, np.array(counts), 3), np.argsort(distances, kind="stable") + 3
    for count in counts:
        assert sorted(rows[:count]) == sorted(expected[:count])


@pytest.mark.parametrize("window", [1, 2, 7])
@pytest.mark.parametrize("volatility", [1e-6, 0.02, 2])
@pytest.mark.parametrize("first_gap", [0, 38, 99])
def test_a_spike_leaves_no_trace_in_windows_that_do_not_hold_it(window, volatility, first_gap):
    x = np.exp(np.random.default_rng(0).normal(0, volatility, (40, 4)))
    x[3, 1] = 1e6
    memory = Past(x, np.ones(x.shape, bool), np.empty((window, 6, 41)), np.zeros(1, int))
    means, spreads = np.empty((2, 41))
    for seen in range(41):
        game = SimpleNamespace(ragged=seen >= first_gap)
        distances = squared_distances(game, memory, seen)
        likeness = correlations(game, memory, seen, means, spreads)
    *past, latest = (x[s : s + window].ravel() for s in range(41 - window))
    assert distances == pytest.approx([np.sum((p - latest) ** 2) for p in past], rel=1e-12, abs=0)
    assert likeness[4:] == pytest.approx([np.corrcoef(p, latest)[0, 1] for p in past[4:]], abs=1e-9)


def test_windows_are_compared_on_the_assets_listed_in_both():
    rng = np.random.default_rng(0)
    x, listed = np.exp(rng.normal(0, 0.02, (30, 9))), rng.random((30, 9)) < 0.7
    memory = Past(x, listed, np.empty((3, 6, 31)), np.zeros(1, int))
    game = SimpleNamespace(ragged=True)
    distances = squared_distances(game, memory, 30)
    likeness = correlations(game, memory, 30, *np.empty((2, 31)))
    assert len(distances) == 27
    for s in range(27):
        both = listed[s : s + 3] & listed[-3:]
        then, now = x[s : s + 3][both], x[-3:][both]
        assert distances[s] == pytest.approx(np.mean((then - now) ** 2) * listed[-3:].sum())
        assert likeness[s] == pytest.approx(np.corrcoef(then, now)[0, 1])
