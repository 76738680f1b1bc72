import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from markets import changing_markets, hostile_markets, random_prices
from scipy.special import betaln, logsumexp

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import StrategyError, best_crp, universal
from logwealth.strategies.rebalanced.posterior import EXACT_ROUNDS, fejer_rule

EXAMPLE = Path(__file__).parents[3] / "examples" / "cover.py"


def exact_log_wealth(relatives):
    """Expand Π (b x + (1-b) y) in powers b^k (1-b)^(t-k), whose integrals are beta functions."""
    terms = np.zeros(1)
    with np.errstate(divide="ignore"):
        for x, y in np.log(relatives):
            terms = np.logaddexp(np.append(-np.inf, terms + x), np.append(terms + y, -np.inf))
    k = np.arange(len(terms))
    return logsumexp(terms + betaln(k + 1, k[::-1] + 1))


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
    nodes, log_prior = fejer_rule()
    first, second = np.log(nodes)
    integral = logsumexp(log_prior + wins * first + (EXACT_ROUNDS - wins) * second)
    log_binomial = math.fsum(np.log1p((EXACT_ROUNDS - wins) / np.arange(1, wins + 1)))
    assert integral == pytest.approx(-log_binomial - math.log1p(EXACT_ROUNDS), abs=1e-9)


def two_groups(rows, counts, first, second):
    """A market of two kinds of asset, and its exact log-wealth: the first kind's share has a beta prior."""
    p = (np.arange(100_000) + 0.5) / 100_000
    log_prior = (first - 1) * np.log(p) + (second - 1) * np.log1p(-p)
    log_wealth = sum(k * np.log(p * x + (1 - p) * y) for (x, y), k in zip(rows, counts, strict=True))
    relatives = np.repeat(np.repeat(rows, counts, axis=0), [first, second], axis=1)
    return Market.from_relatives(relatives), logsumexp(log_prior + log_wealth) - logsumexp(log_prior)


@pytest.mark.parametrize(
    ("rows", "counts", "first", "second"),
    [
        pytest.param([[1.05, 1]], [5000], 1, 9, id="a corner"),
        pytest.param([[1.05, 1]], [2500], 1, 35, id="a corner of many"),
        pytest.param([[1.05, 1]], [3000], 2, 8, id="an edge"),
        pytest.param([[2, 1], [0.5, 1]] * 20, [25] * 40, 1, 19, id="inside"),
        pytest.param([[1.1, 1], [1, 1.1]], [600, 1500], 3, 5, id="a change of leader"),
        pytest.param([[1, 0.05], [0.05, 1]], [300, 30], 1, 11, id="wild"),
    ],
)
def test_it_follows_a_posterior_that_narrows(rows, counts, first, second):
    market, exact = two_groups(rows, counts, first, second)
    result = run(market, universal)[0]
    regret = result.guarantee.regret_at(-1)
    assert result.guarantee.held and regret == pytest.approx(
        regret + result.final_log_wealth - exact, rel=0.05
    )
    assert result.guarantee.bound[-1] == pytest.approx(
        math.log(math.comb(market.rounds + first + second - 1, market.rounds))
    )


def test_a_horse_race_gives_laplaces_rule_whatever_the_draws():
    wins = np.eye(5)[np.random.default_rng(0).choice(5, 200, p=[0.6, 0.3, 0.09, 0.01, 0])]
    counts = 1 + np.vstack([np.zeros(5), wins.cumsum(axis=0)])
    weights = run(Market.from_relatives(2 * wins + 1e-30), universal(samples=50))[0].record.weights
    assert weights == pytest.approx(counts / counts.sum(axis=1, keepdims=True), abs=1e-9)


@pytest.mark.parametrize("first", [1, 2, 3])
def test_a_newcomer_gets_its_share_of_each_portfolio(first):
    """Against plain draws, of which each shares its money among those listed."""
    prices = random_prices(40, 5, seed=first, volatility=0.4)
    prices.iloc[:12, first:] = prices.iloc[:25, 4] = np.nan
    market = Market.from_prices(prices, trust_prices=True)
    result = run(market, universal(samples=20_000))[0]
    draws, wealth = np.random.default_rng(0).exponential(size=(300_000, 5)), np.ones(300_000)
    for t, x in enumerate(market.relatives):
        crps = draws * market.listed[t] / np.einsum("mi,i->m", draws, market.listed[t])[:, None]
        mean = np.einsum("m,mi->i", wealth, crps) / wealth.sum()
        assert result.record.weights[t] == pytest.approx(mean, abs=0.005)
        wealth *= np.einsum("mi,i->m", crps, x)
    assert result.guarantee.held and result.guarantee.rounds_checked == 12


def test_a_future_listing_changes_nothing_however_often_the_draws_are_moved():
    prices = random_prices(150, 7, volatility=0.5)
    prices.iloc[:140, [0, 3]] = prices.iloc[:30, 1] = prices.iloc[60:, 2] = np.nan
    market = Market.from_prices(prices, trust_prices=True)
    longer, shorter = (
        run(m, universal)[0].targets for m in (market, market.between(None, prices.index[130]))
    )
    assert shorter.to_numpy() == pytest.approx(
        longer.loc[shorter.index, shorter.columns].to_numpy(), abs=1e-12
    )


@given(changing_markets())
def test_its_bound_holds_where_assets_come_and_go(market):
    claim = run(market, universal)[0].guarantee
    assert claim is None or claim.held


def test_too_many_samples_are_refused():
    with pytest.raises(StrategyError, match="at most 1e"):
        universal(samples=10**9)
    with pytest.raises(StrategyError, match="GB"):
        run(Market.from_relatives(np.ones((3, 500))), universal(samples=10**6))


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
