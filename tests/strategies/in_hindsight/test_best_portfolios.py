import json
import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from markets import changing_market, changing_markets, hostile_markets, random_market
from scipy.optimize import nnls

from logwealth.backtest import run
from logwealth.backtest.simulator import arena_of
from logwealth.data import Market
from logwealth.strategies import best_crp, best_markowitz, crp, eg, mixture
from logwealth.strategies.in_hindsight.best_crp import CrpRegret


def chosen(rule, relatives):
    return run(Market.from_relatives(np.array(relatives, float)), rule)[0].record.weights[0]


def certificate_of(weights, relatives):
    relatives = relatives[relatives.any(axis=1)]
    return len(relatives) and len(relatives) * np.log(
        (1 / (relatives @ weights) @ relatives).max() / len(relatives)
    )


def rivals(assets):
    return np.vstack([np.eye(assets), np.random.default_rng(0).dirichlet(np.full(assets, 0.5), 500)]).T


def test_best_crp_bets_on_horses_in_proportion_to_their_wins():
    race = np.repeat(np.diag([2, 7, 30]), [5, 3, 2], axis=0) + 1e-12
    assert chosen(best_crp, race) == pytest.approx([0.5, 0.3, 0.2], abs=1e-9)


@given(hostile_markets().filter(lambda market: not market.ragged))
def test_best_crp_proves_itself_and_no_rival_beats_it(market):
    result = run(market, best_crp)[0]
    certificate = result.details["certificate"]
    assert 0 <= certificate < 1e-8
    assert certificate == pytest.approx(certificate_of(result.record.weights[0], market.relatives), abs=1e-12)
    with np.errstate(divide="ignore"):
        best_rival = np.log(market.relatives @ rivals(len(market.assets))).sum(axis=0).max()
    assert best_rival <= result.final_log_wealth + certificate + 1e-12


def test_best_crp_of_ten_thousand_rounds_and_three_thousand_assets():
    market = Market.from_relatives(np.random.default_rng(0).uniform(0.95, 1.05, (10_000, 3000)))
    solution = best_crp.solve(arena_of(market))
    assert solution.details["certificate"] < 1e-8
    assert certificate_of(solution.weights, market.relatives) < 1e-8


@pytest.mark.parametrize("name", ["best-crp", "best-markowitz"])
def test_details_name_what_is_held_largest_first(cli, classic, name):
    reported = json.loads(cli("run", "-s", name, "--json").out)["strategies"][0]["details"]["weights"]
    held = run(classic("sample"), name)[0].targets.iloc[0]
    assert list(reported.items()) == list(held[held > 0].sort_values(ascending=False).items())
    assert len(reported) < len(held)


@pytest.mark.parametrize("seed", range(10))
def test_best_markowitz_equals_non_negative_least_squares(seed):
    returns = random_market(80, 12, seed).relatives - 1
    weights, _ = nnls(returns, np.ones(80))
    assert chosen(best_markowitz, returns + 1) == pytest.approx(weights / weights.sum(), abs=1e-8)


def test_best_markowitz_is_the_tangency_portfolio_when_that_sells_nothing_short():
    returns = np.random.default_rng(0).normal(0.01, [0.02, 0.03, 0.04], (500, 3))
    tangency = np.linalg.solve(np.cov(returns.T), returns.mean(axis=0))
    assert chosen(best_markowitz, returns + 1) == pytest.approx(tangency / tangency.sum(), abs=1e-8)


@given(hostile_markets())
def test_no_rival_has_a_higher_sharpe_ratio(market):
    def angle(weights):
        """Rises with the Sharpe ratio, and stays finite without risk."""
        returns = (market.relatives - 1) @ weights
        return np.arctan2(returns.mean(axis=0), returns.std(axis=0))

    weights = run(market, best_markowitz)[0].record.weights[0]
    assert angle(weights) >= angle(rivals(len(weights))).max() - 1e-7


@pytest.mark.parametrize(
    ("relatives", "expected"),
    [
        pytest.param([[1.1, 1.3, 0.9]], [0, 1, 0], id="one round"),
        pytest.param([[1.01, 1.02, 2], [1.01, 1.02, 0.9]], [0, 1, 0], id="the better of two riskless"),
        pytest.param([[1.4, 0.89], [0.8, 1.09]], [0.25, 0.75], id="a losing asset as a perfect hedge"),
        pytest.param([[0.99, 1.3], [0.98, 0.5]], [0, 1], id="all lose"),
        pytest.param([[1.3, 1], [0.5, 1]], [0, 1], id="cash beats a loss"),
        pytest.param([[1, 1.3], [1, 0.9]], [0, 1], id="cash adds nothing to a gain"),
        pytest.param([[1e200, 1], [1e199, 0.5]], [1, 0], id="huge"),
    ],
)
def test_best_markowitz_in_corners(relatives, expected):
    assert chosen(best_markowitz, relatives) == pytest.approx(expected, abs=1e-8)


def test_regret_to_each_benchmark_ends_at_the_gap_in_log_wealth():
    market = random_market()
    for name in ("best-crp", "best-markowitz", "best-switching:switches=2"):
        online, benchmark = run(market, ["eg", name], against=name)
        assert online.regret.iloc[-1] == pytest.approx(math.log(benchmark.final_wealth / online.final_wealth))


def best_so_far(relatives):
    """By Cover's fixed-point iteration, for every length at once."""
    upto = np.tri(len(relatives))
    weights = np.full(relatives.shape, 1 / relatives.shape[1])
    for _ in range(20_000):
        weights *= upto / (weights @ relatives.T) @ relatives / upto.sum(axis=1, keepdims=True)
    return (upto * np.log(weights @ relatives.T)).sum(axis=1)


def test_regret_is_to_the_best_crp_of_the_rounds_so_far():
    relatives = np.random.default_rng(0).lognormal(0, 0.5, (30, 4))
    result = run(Market.from_relatives(relatives), eg, against=best_crp)[0]
    expected = best_so_far(relatives) - result.record.log_wealth
    assert result.regret.to_numpy() == pytest.approx(expected, abs=1e-6)
    assert result.guarantee.regret == pytest.approx(expected, abs=1e-6)


def test_eg_in_round_500_of_nyse(classic):
    assert run(classic("nyse-o"), eg)[0].guarantee.regret_at(499) == pytest.approx(2.07, abs=0.005)


def test_a_false_bound_is_broken_where_the_leader_changes_halfway():
    market = Market.from_relatives(np.repeat([[1.02, 1], [1, 1.02]], 100, axis=0))
    record = run(market, "uniform-crp")[0].record
    claim = record.guarantee(best_crp, 0.01)
    assert not claim.held and claim.closest == 99 and claim.regret[-1] == pytest.approx(0, abs=1e-9)
    assert claim.least_slack == pytest.approx(0.01 - 100 * math.log(1.02 / 1.01))


@given(hostile_markets() | changing_markets(), st.floats(0, 1), st.sampled_from([-1e-6, 1e-6]))
def test_solving_a_few_rounds_gives_the_verdict_of_solving_them_all(market, slope, spare):
    record = run(market, eg(eta=0.5))[0].record
    regret = record.guarantee(best_crp, 0).regret
    assume(np.isfinite(regret).all())
    ramp = slope * np.arange(market.rounds)
    bound = ramp + (regret - ramp).max() + spare
    assert record.guarantee(best_crp, bound).held == (spare > 0)
    assert record.guarantee(best_crp, bound).least_slack == pytest.approx(spare, abs=1e-8)


def test_a_guarantee_with_room_to_spare_solves_nothing(monkeypatch):
    monkeypatch.setattr(CrpRegret, "_solve", None)
    assert all(one.guarantee.held for one in run(random_market(), [eg, mixture(["olmar", "m0"], by=eg)]))


@pytest.mark.parametrize("seed", range(12))
def test_where_assets_come_and_go_no_crp_ends_richer(seed):
    market = changing_market(seed, assets=4)
    result, arena = run(market, best_crp)[0], arena_of(market)
    again = run(market, crp(weights=result.details["weights"]))[0]
    assert again.final_log_wealth == pytest.approx(result.final_log_wealth, abs=1e-9)
    best_rival = max(crp(weights=list(w)).play(arena).log_wealth[-1] for w in rivals(4).T)
    assert best_rival <= result.final_log_wealth + 1e-6


@pytest.mark.parametrize("seed", range(4))
def test_where_assets_come_and_go_a_share_that_cannot_be_held_earns_what_the_strategy_does(seed):
    market = changing_market(seed, assets=4)
    result = run(market, "eg", against=best_crp)[0]
    excess, seen = result.record.relatives / result.record.growth[:, None], arena_of(market).seen
    for t in range(0, market.rounds, 7):
        if seen[t].any():
            best = run(Market.from_relatives(excess[: t + 1, seen[t]]), best_crp)[0].final_log_wealth
            assert result.regret.iloc[t - market.rounds] == pytest.approx(best, abs=1e-8)
    assert (result.regret >= run(market, "eg")[0].regret - 1e-9).all()


def test_the_whole_curve_equals_each_round_solved_alone():
    relatives = random_market(400, 3).relatives * np.repeat([[1.01, 1, 1], [1, 1.02, 1]], 200, axis=0)
    result = run(Market.from_relatives(relatives), eg, against=best_crp)[0]
    alone = [result.guarantee.regret_at(t) for t in range(400)]
    assert result.regret.to_numpy() == pytest.approx(alone, abs=1e-9)
    assert result.final_regret == result.regret.iloc[-1]
