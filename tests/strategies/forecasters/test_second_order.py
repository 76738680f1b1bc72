import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from markets import changing_markets, hostile_markets, random_market

from logwealth import strategies
from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies.forecasters import boa, forecast, ml_poly

# From opera 1.2.2: the mean squared error, and the weights after the last round.
OPERA = [
    (boa, 0.00692017012503659, [0.554163588721, 0.171448073708, 0.208934392134, 0.0654539454377]),
    (
        boa(gradient=False),
        0.0154582129566067,
        [0.385377463293, 0.257139169462, 0.263093670462, 0.0943896967821],
    ),
    (ml_poly, 0.00727859141865629, [0.598227733823, 0.123241317362, 0.205695709376, 0.072835239439]),
    (ml_poly(gradient=False), 0.0504578125298383, [1, 0, 0, 0]),
]


@pytest.mark.parametrize(("rule", "error", "weights"), OPERA)
def test_the_figures_of_opera(rule, error, weights):
    t, k = np.arange(1, 501)[:, None], np.arange(1, 5)
    y = np.sin(t / 10) + 0.5 * np.cos(t / 37)
    advice = y + 0.1 * k * np.sin(t * (0.7 + 0.31 * k) + k) + 0.3 * np.cos(t / 80 + 2 * k)
    result = forecast(advice, y[:, 0], rule)
    assert result.loss / 500 == pytest.approx(error, rel=1e-9)
    assert result.next_weights.to_numpy() == pytest.approx(weights, abs=1e-9)
    assert result.held is (None if "boa" in rule.name else True)


NUMBERS = st.sampled_from([0.0, 1.0, -1e3]) | st.floats(-5, 5)


@given(arrays(float, st.tuples(st.integers(1, 40), st.integers(2, 6)), elements=NUMBERS), st.booleans())
def test_the_forecaster_keeps_its_bound(table, gradient):
    assert forecast(table[:, 1:], table[:, 0], ml_poly(gradient=gradient)).held


@given(hostile_markets() | changing_markets())
def test_the_strategy_keeps_its_bound(market):
    claim = run(market, strategies.ml_poly)[0].guarantee
    assert claim.against == "best-crp" and claim.held and claim.slack.min() >= -1e-9


def test_a_player_that_learns_nothing_would_be_caught():
    lazy = run(Market.from_relatives(np.tile([1.02, 1], (500, 1))), "uniform-crp")[0].record
    assert not strategies.ml_poly.check(lazy).held


@pytest.mark.parametrize("name", ["boa", "ml-poly"])
def test_the_strategies_equal_their_formulas(name):
    market = random_market(60)
    sums, squares, widest, w = np.zeros(4), np.zeros(4), 0, np.full(4, 0.25)
    for x, played in zip(market.relatives, run(market, name)[0].record.weights, strict=False):
        assert played == pytest.approx(w, abs=1e-9)
        r = x / (w @ x) - 1
        squares, widest = squares + r**2, max(widest, *r**2)
        eta = (2.2 * squares) ** -0.5
        sums += r - eta * r**2 if name == "boa" else r
        w = eta * np.exp(eta * sums) if name == "boa" else np.maximum(sums, 0) / (squares + widest)
        w /= w.sum()


def test_an_expert_who_says_the_mean_keeps_its_share():
    assert forecast([[0.1, 0.2, 0.3]], [1], boa).next_weights[1] == pytest.approx(1 / 3)
    market = Market.from_relatives([[1.1, 1.2, 1.3]])
    assert run(market, "boa")[0].record.weights[1, 1] == pytest.approx(1 / 3)
