import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logwealth.strategies.patterns.matching import correlations, nearest, new_gaps, squared_distances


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
def test_a_spike_leaves_no_trace_in_windows_that_do_not_hold_it(window, volatility):
    x = np.exp(np.random.default_rng(0).normal(0, volatility, (40, 4)))
    x[3, 1] = 1e6
    gaps, means, spreads = new_gaps(41, window), np.empty(41), np.empty(41)
    for seen in range(41):
        distances = squared_distances(x[:seen], gaps)
        likeness = correlations(x[:seen], window, distances, means, spreads)
    *past, latest = (x[s : s + window].ravel() for s in range(41 - window))
    assert distances == pytest.approx([np.sum((p - latest) ** 2) for p in past], rel=1e-12, abs=0)
    assert likeness[4:] == pytest.approx([np.corrcoef(p, latest)[0, 1] for p in past[4:]], abs=1e-9)
