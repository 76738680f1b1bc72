"""Each strategy against its paper's rule, written the slow and obvious way."""

import numpy as np
import pytest
from markets import random_market
from scipy.optimize import brentq, minimize

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import (
    anticor,
    anticor_window,
    cwmr,
    olmar,
    olmar_ema,
    pamr,
    ppt,
    rmr,
    rprt,
    tco,
    wmamr,
)

MARKET = random_market(90, 6, seed=3)


def played(rule, market=MARKET, **options):
    return run(market, rule, **options)[0].weights.to_numpy()


def follow(update, market=MARKET):
    """The weights of a rule that maps the last weights and all the relatives so far to the next weights."""
    rows = [np.full(len(market.assets), 1 / len(market.assets))]
    for n in range(1, market.rounds):
        rows.append(update(rows[-1], market.relatives[:n]))
    return np.array(rows)


def proj(v):
    ordered = np.sort(v)[::-1]
    return np.maximum(v - np.max((ordered.cumsum() - 1) / np.arange(1, len(v) + 1)), 0)


def toward(w, f, epsilon, scale=1):
    d = f - f.mean()
    return proj(w + max(0, epsilon - w @ f) / (d @ d) * scale * d)


def forecast(seen, window, centre=np.mean):
    prices = np.cumprod(seen / np.r_[seen[:1], np.ones_like(seen[1:])], axis=0)
    return seen[-1] if len(seen) <= window else centre(prices[-window:], axis=0) / prices[-1]


@pytest.mark.parametrize("variant", [0, 1, 2])
@pytest.mark.parametrize("epsilon", [0.5, 1.0])
def test_pamr(variant, epsilon):
    def update(w, seen):
        d, loss = seen[-1] - seen[-1].mean(), max(0, w @ seen[-1] - epsilon)
        return proj(w - [loss / (d @ d), min(3, loss / (d @ d)), loss / (d @ d + 1 / 6)][variant] * d)

    assert played(pamr(epsilon=epsilon, variant=variant, c=3)) == pytest.approx(follow(update), abs=1e-9)


@pytest.mark.parametrize("window", [1, 2, 5, 17, 10**12])
def test_wmamr(window):
    expected = follow(lambda w, seen: toward(w, -seen[-window:].mean(axis=0), -0.999))
    assert played(wmamr(window=window, epsilon=0.999)) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("window", [2, 3, 5, 17, 10**12])
@pytest.mark.parametrize("epsilon", [1.005, 10])
def test_olmar(window, epsilon):
    expected = follow(lambda w, seen: toward(w, forecast(seen, window), epsilon) if len(seen) > 1 else w)
    assert played(olmar(window=window, epsilon=epsilon)) == pytest.approx(expected, abs=1e-9)


def test_olmar_ema():
    def update(w, seen):
        average = 1
        for price in seen.cumprod(axis=0):
            average = 0.3 * price + 0.7 * average
        return toward(w, average / price, 1.005)

    assert played(olmar_ema(alpha=0.3, epsilon=1.005)) == pytest.approx(follow(update), abs=1e-9)


@pytest.mark.parametrize("window", [3, 5, 17])
def test_ppt(window):
    def update(w, seen):
        d = forecast(seen, window, np.max) - forecast(seen, window, np.max).mean()
        return proj(w + 0.2 * d / np.linalg.norm(d)) if d.any() else w

    assert played(ppt(window=window, epsilon=0.2)) == pytest.approx(follow(update), abs=1e-9)


def test_rprt():
    def update(w, seen):
        phi = 1
        for x in seen:
            gamma = 0.6 * x / (0.6 * x + phi)
            phi = gamma + (1 - gamma) * phi / x
        return toward(w, phi, 1.005, forecast(seen, 4))

    assert played(rprt(window=4, epsilon=1.005, theta=0.6)) == pytest.approx(follow(update), abs=1e-9)


@pytest.mark.parametrize("window", [1, 4])
@pytest.mark.parametrize("cost_bps", [0, 10])
def test_tco(window, cost_bps):
    def update(w, seen):
        held = w * seen[-1] / (w @ seen[-1])
        f = 1 / seen[-1] if window == 1 else forecast(seen, window)
        trade = (f - f.mean()) / (held @ f)
        return proj(held + 5 * np.sign(trade) * np.maximum(abs(trade) - 10 * cost_bps / 10_000, 0))

    assert played(tco(eta=5, window=window), cost_bps=cost_bps) == pytest.approx(follow(update), abs=1e-9)


@pytest.mark.parametrize(("rule", "wealth"), [(tco, 1.348524519320602e14), (wmamr, 1.799739812902573e13)])
def test_the_figures_of_universal_portfolios(classic, rule, wealth):
    assert run(classic("nyse-o"), rule)[0].final_wealth == pytest.approx(wealth, rel=1e-9)


def test_tco_trades_less_as_costs_rise():
    moved = [abs(np.diff(played(tco, cost_bps=bps), axis=0)).sum() for bps in (0, 10, 30)]
    assert moved[0] > moved[1] > moved[2]


@pytest.mark.parametrize("variant", ["var", "stdev"])
@pytest.mark.parametrize(("phi", "epsilon"), [(2, 0.5), (0.02, 1.0)])
def test_cwmr_has_the_step_that_a_root_finder_gives(variant, phi, epsilon):
    sigma = np.full(6, 1 / 36)

    def update(w, seen):
        x = seen[-1]
        v, d = sigma @ x**2, sigma * (x - sigma @ x / sigma.sum())

        def risk(step):
            if variant == "var":
                return v / (1 + 2 * step * phi * v)
            return 2 * v / (step * phi * v + np.sqrt((step * phi * v) ** 2 + 4 * v))

        def excess(step):
            return (w - step * d) @ x + phi * risk(step) - epsilon

        step = brentq(excess, 0, 1e12) if excess(0) > 0 else 0
        sigma[:] = 1 / (1 / sigma + step * phi * x**2 * (2 if variant == "var" else 1 / risk(step)))
        sigma[:] /= 6 * sigma.sum()
        return proj(w - step * d)

    assert played(cwmr(phi=phi, epsilon=epsilon, variant=variant)) == pytest.approx(follow(update), abs=1e-7)


@pytest.mark.parametrize("window", [2, 5, 12])
def test_rmr_moves_towards_the_median_that_a_general_solver_finds(window):
    def median(points, axis):
        def distance(y):
            lengths = np.linalg.norm(points - y, axis=1)
            return lengths.sum(), ((y - points) / lengths[:, None]).sum(axis)

        return minimize(distance, points.mean(axis), jac=True, options={"gtol": 1e-9}).x

    market = random_market(50, 6, seed=3)
    weights = played(rmr(window=window, epsilon=1.01), market)
    errors = [
        abs(toward(weights[n - 1], f, 1.01) - weights[n]).max()
        for n in range(1, market.rounds)
        if np.ptp(f := forecast(market.relatives[:n], window, median)) > 1e-3
    ]
    assert len(errors) > 45
    assert np.median(errors) < 1e-5
    assert max(errors) < 1e-2  # The iteration is cut short at 200 steps.


def test_rmr_ignores_an_outlier_that_misleads_olmar():
    prices = np.ones((12, 3))
    prices[8, 0], prices[10:, 1] = 3, 0.95
    market = Market.from_prices(prices)
    assert played(olmar, market)[-1] == pytest.approx([1, 0, 0])
    assert played(rmr, market)[-1] == pytest.approx([0, 1, 0])


def anticor_update(window, drifted):
    def update(w, seen):
        w = w * seen[-1] / (w @ seen[-1]) if drifted else w
        if len(seen) < 2 * window:
            return w
        earlier, later = np.log(seen[-2 * window : -window]), np.log(seen[-window:])
        with np.errstate(invalid="ignore"):
            cor = np.nan_to_num(np.corrcoef(earlier.T, later.T)[: len(w), len(w) :])
        mean, reversal = later.mean(axis=0), np.maximum(-cor.diagonal(), 0)
        claims = ((mean[:, None] >= mean) & (cor > 0)) * (cor + reversal[:, None] + reversal)
        claims += np.diag(claims.sum(axis=1) == 0)
        return w @ (claims / claims.sum(axis=1, keepdims=True))

    return update


@pytest.mark.parametrize("window", [2, 3, 10, 10**12])
@pytest.mark.parametrize("drifted", [False, True])
def test_anticor_window(window, drifted):
    market = MARKET.with_cash()
    expected = follow(anticor_update(window, drifted), market)
    assert played(anticor_window(window=window, drifted=drifted), market) == pytest.approx(expected, abs=1e-7)


def test_anticor_forgets_a_wild_round_once_it_has_left_both_windows():
    relatives = np.exp(np.random.default_rng(0).normal(0, 1e-6, (80, 4)))
    relatives[0], relatives[5] = [1e3, 1e-3, 1e2, 1e-2], [1e-3, 1e2, 1e3, 1e-2]
    weights = played(anticor_window(window=5), Market.from_relatives(relatives))
    for n in range(20, 80):
        assert weights[n] == pytest.approx(anticor_update(5, False)(weights[n - 1], relatives[:n]), abs=1e-9)


@pytest.mark.parametrize("compound", [False, True])
def test_anticor_is_a_mixture_of_its_windows(compound):
    def experts(market):
        tables = np.array([follow(anticor_update(window, compound), market) for window in range(2, 7)])
        return tables, np.einsum("kti,ti->tk", tables, market.relatives)

    def held(tables, growth):
        wealth = growth.cumprod(axis=0) / growth
        return np.einsum("tk,kti->ti", wealth / wealth.sum(axis=1, keepdims=True), tables)

    tables, growth = experts(MARKET)
    if compound:
        expected = np.einsum("tk,kti->ti", held(*experts(Market.from_relatives(growth))), tables)
    else:
        expected = held(tables, growth)
    assert played(anticor(window=6, compound=compound)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("window", "gamma", "volatility"), [(5, 0.025, 0.02), (2, 1e-4, 0.2), (12, 0, 0.1)])
def test_spolc_reaches_the_optimum_of_a_general_solver(window, gamma, volatility):
    market = random_market(40, 7, seed=2, volatility=volatility)
    weights = played(f"spolc:window={window},gamma={gamma}", market)
    for n in range(window + 1, market.rounds):
        x = market.relatives[n - window : n]
        _, values, vectors = np.linalg.svd(x)
        u = abs(vectors[0]) * np.sqrt(gamma * values[0] ** 2 / np.sqrt(x.var(axis=0, ddof=1).mean()))
        found = minimize(
            lambda v, u=u: (u @ v[:-1]) ** 2 - v[-1],
            np.r_[np.full(7, 1 / 7), 0],
            method="SLSQP",
            bounds=[(0, None)] * 8,
            constraints=[
                {"type": "eq", "fun": lambda v: v[:-1].sum() - 1},
                {"type": "ineq", "fun": lambda v, x=x: x @ v[:-1] - v[-1]},
            ],
            options={"ftol": 1e-12},
        )
        assert (u @ weights[n]) ** 2 - (x @ weights[n]).min() == pytest.approx(found.fun, abs=1e-6)
