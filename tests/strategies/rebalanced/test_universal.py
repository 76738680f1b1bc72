import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from markets import hostile_markets
from scipy.special import betaln, logsumexp
from scipy.stats import beta, kstest

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import best_crp, universal
from logwealth.strategies.rebalanced.grids import EXACT_ROUNDS, columns, grid_for

EXAMPLE = Path(__file__).parents[3] / "examples" / "cover.py"


def exact_log_wealth(relatives):
    """Expand Π (b x + (1-b) y) in powers b^k (1-b)^(t-k), whose integrals are beta functions."""
    terms = np.zeros(1)
    with np.errstate(divide="ignore"):
        for x, y in np.log(relatives):
            terms = np.logaddexp(np.append(-np.inf, terms + x), np.append(terms + y, -np.inf))
    k = np.arange(len(terms))
    return logsumexp(terms + betaln(k + 1, k[::-1] + 1))


def portfolios(assets, samples, seed=0):
    grid = grid_for(assets, samples, seed)
    return columns(grid) * grid.scales


@given(hostile_markets(max_assets=2).filter(lambda market: len(market.assets) == 2 and not market.ragged))
def test_two_assets_give_the_integral(market):
    result = run(market, universal(samples=1))[0]
    assert result.final_log_wealth == pytest.approx(exact_log_wealth(market.relatives), abs=1e-10)


def test_crps_that_fall_behind_by_more_than_a_float_holds_come_back():
    relatives = np.array([[1e3, 1e-3]] * 1500 + [[1e-3, 1e3]] * 1500)
    result = run(Market.from_relatives(relatives), universal)[0]
    assert result.final_log_wealth == pytest.approx(exact_log_wealth(relatives), abs=1e-8)


@pytest.mark.parametrize("wins", [0, 1, 1000, EXACT_ROUNDS // 2, EXACT_ROUNDS])
def test_the_quadrature_is_exact_for_as_long_as_it_claims(wins):
    """Every wealth is a positive sum of such terms, so none has a greater relative error."""
    first, second = np.log(portfolios(2, 1))
    log_prior = grid_for(2, 1, 0).log_prior
    integral = logsumexp(log_prior + wins * first + (EXACT_ROUNDS - wins) * second)
    log_binomial = math.fsum(np.log1p((EXACT_ROUNDS - wins) / np.arange(1, wins + 1)))
    assert integral == pytest.approx(-log_binomial - math.log1p(EXACT_ROUNDS), abs=1e-9)


@pytest.mark.parametrize(("samples", "volatility"), [(1, 0.1), (37, 0.02), (2500, 0.1), (2500, 2)])
def test_sampled_it_is_the_mean_of_its_crps_and_is_measured_against_the_richest(samples, volatility):
    market = Market.from_relatives(np.random.default_rng(0).lognormal(0, volatility, (70, 6)))
    result = run(market, universal(samples=samples, seed=3))[0]
    log_wealth = np.log(market.relatives @ portfolios(6, samples, 3)).cumsum(axis=0)
    mean = logsumexp(log_wealth, axis=1) - np.log(samples)
    assert result.record.log_wealth == pytest.approx(mean, abs=1e-10)
    assert result.guarantee.regret == pytest.approx(log_wealth[:, log_wealth[-1].argmax()] - mean, abs=1e-10)


def test_samples_are_uniform_on_the_simplex():
    for weights in portfolios(5, 20_000):
        assert kstest(weights, beta(1, 4).cdf).pvalue > 0.01


def test_samples_approach_the_integral_over_three_assets():
    """In a horse race with 5, 3 and 2 wins, it is the Dirichlet integral 2! 5! 3! 2! / 12!."""
    race = Market.from_relatives(np.repeat(np.eye(3), [5, 3, 2], axis=0) + 1e-12)
    results = run(race, [universal(samples=400_000, seed=seed) for seed in (0, 1)])
    assert [result.final_wealth for result in results] == pytest.approx([2880 / 479001600] * 2, rel=0.01)
    assert results[0].final_wealth != results[1].final_wealth


@pytest.mark.parametrize(
    ("pair", "wealth", "best"), [(["iroqu", "kinar"], 40.3065, 73.70), (["comme", "kinar"], 81.0672, 144.01)]
)
def test_covers_pairs(classic, pair, wealth, best):
    online, hindsight = run(classic("nyse-o").select(pair), [universal, best_crp])
    assert online.final_wealth == pytest.approx(wealth, abs=5e-5)
    assert hindsight.final_wealth == pytest.approx(best, abs=5e-3)


def test_the_example_on_covers_stocks(outside_data, monkeypatch, capsys):
    monkeypatch.setenv("LOGWEALTH_DATASETS", str(outside_data / "classic"))
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert {"40.31", "73.70"} <= set(capsys.readouterr().out.split())


def test_the_example_on_a_pair_with_a_known_answer(capsys):
    pair = Market.from_relatives(np.array([[1, 2], [1, 0.5]] * 20), assets=["cash", "seesaw"])
    runpy.run_path(str(EXAMPLE))["compare"](pair)
    out = capsys.readouterr().out
    assert f"{(9 / 8) ** 20:.2f}" in out and "50% seesaw" in out
