"""The expert strategies: each bound holds on hostile markets, and some market comes close to it."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import hostile_markets, ragged_prices, random_market
from scipy.special import logsumexp, softmax

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import (
    StrategyError,
    adahedge,
    adaptive_share,
    buy_and_hold,
    expert_weighted,
    fixed_share,
    m0,
    majority_vote,
    strategy,
)

PROMISING = [
    buy_and_hold,
    *(expert_weighted(eta=eta) for eta in (0.1, 1, 5)),
    *(fixed_share(alpha=alpha) for alpha in (0, 1e-6, 0.2, 0.95)),
    fixed_share(switches=3),
    adaptive_share(rates=3),
    adahedge,
    majority_vote(epsilon=0.5, windows=(1, 3)),
]


def play(relatives, rule, **options):
    return run(Market.from_relatives(np.asarray(relatives, float)), rule, **options)[0]


def closeness(result):
    claim = result.guarantee
    assert claim.held
    return claim.regret[-1] / claim.bound[-1]


def tie_then_breakaway(move, tied, leading):
    """Two stocks take turns to gain, which makes a learner chase them; then the first gains alone."""
    return np.exp(move * np.eye(2)[np.r_[np.arange(tied) % 2, np.zeros(leading, int)]])


def sequences(relatives, alpha):
    """For every sequence of stocks, its wealth and its prior."""
    rounds, assets = relatives.shape
    paths = np.array(list(itertools.product(range(assets), repeat=rounds)))
    switches = np.count_nonzero(np.diff(paths), axis=1)
    prior = (alpha / (assets - 1)) ** switches * (1 - alpha) ** (rounds - 1 - switches) / assets
    return relatives[range(rounds), paths].prod(axis=1), prior


tiny_markets = hostile_markets(max_rounds=5, max_assets=3).filter(lambda market: len(market.assets) > 1)


@given(hostile_markets() | ragged_prices().map(lambda p: Market.from_prices(p)), st.sampled_from([0, 500]))
def test_every_guarantee_holds_on_hostile_markets(market, cost_bps):
    for result in run(market, [*PROMISING, m0], cost_bps=cost_bps):
        assert not np.isnan(result.paper_log_wealth).any()
        assert result.strategy == m0 or result.guarantee.held, result.name


@given(hostile_markets(), st.sampled_from([0.3, 1, 4]), st.data())
def test_the_guarantee_holds_under_any_prior(market, eta, data):
    prior = [1, *(data.draw(st.sampled_from([0, 1e-6, 9])) for _ in market.assets[1:])]
    for result in run(market, [buy_and_hold(prior=prior), expert_weighted(eta=eta, prior=prior)]):
        assert result.guarantee.held


def test_the_guarantees_hold_through_100000_wild_rounds():
    wild = 10 ** np.random.default_rng(0).uniform(-3, 3, (100_000, 3))
    for result in run(Market.from_relatives(wild), PROMISING):
        assert math.isfinite(result.final_log_wealth) and result.guarantee.held, result.name


def test_buy_and_hold_reaches_ln_n_when_one_stock_dominates():
    relatives = np.tile([1.0, 1.0, 1.1, 1.0, 1.0], (300, 1))
    result = play(relatives, buy_and_hold)
    assert result.guarantee.bound[-1] == pytest.approx(math.log(5)) and closeness(result) == pytest.approx(1)
    result = play(relatives, buy_and_hold(prior=[4, 3, 1, 1, 1]))
    assert result.guarantee.bound[-1] == pytest.approx(math.log(10)) and closeness(result) == pytest.approx(1)


def test_expert_weighted_comes_close_to_both_its_bounds():
    assert closeness(play(tie_then_breakaway(0.01, 0, 5000), expert_weighted(eta=0.25))) > 0.99
    # Here four fifths of the bound are the term in η/8, which the long tie uses up.
    assert closeness(play(tie_then_breakaway(0.00025, 9000, 200), expert_weighted(eta=200))) > 0.97


@given(tiny_markets, st.sampled_from([0.01, 0.3, 0.6, 0.95]))
def test_fixed_share_and_its_least_slack_equal_brute_force(market, alpha):
    result = run(market, fixed_share(alpha=alpha))[0]
    claim, relatives = result.guarantee, result.record.relatives
    for t, wealth in enumerate(np.exp(result.paper_log_wealth)):
        wealths, prior = sequences(relatives[: t + 1], alpha)
        assert wealth == pytest.approx(wealths @ prior, rel=1e-9, abs=0)
        if wealth:
            assert claim.slack[t] == pytest.approx(math.log(wealth / (wealths * prior).max()), abs=1e-9)
            comparator = wealth * math.exp(claim.regret[t])
            assert np.any(
                np.isclose(wealths, comparator, atol=0) & np.isclose(-np.log(prior), claim.bound[t])
            )


@given(tiny_markets)
def test_adaptive_share_and_its_least_slack_equal_brute_force(market):
    result = run(market, adaptive_share(rates=3, lowest=0.008, highest=0.8))[0]
    joint = np.array([np.prod(sequences(result.record.relatives, a), axis=0) / 3 for a in (0.008, 0.08, 0.8)])
    assert math.exp(result.paper_log_wealth.iloc[-1]) == pytest.approx(joint.sum(), rel=1e-9, abs=0)
    if joint.any():
        assert result.guarantee.slack[-1] == pytest.approx(math.log(joint.sum() / joint.max()), abs=1e-9)


def test_the_shares_come_close_to_their_bounds_when_one_sequence_dominates():
    relatives = 1e-3 + np.eye(3)[np.repeat([0, 2, 1, 0, 1, 2], 10)]
    assert closeness(play(relatives, fixed_share(alpha=0.1))) > 0.999
    result = play(relatives, adaptive_share(rates=3, lowest=0.001, highest=0.1))
    assert result.guarantee.bound[-1] == pytest.approx(math.log(9) + 5 * math.log(20) - 54 * math.log(0.9))
    assert closeness(result) > 0.999


def test_under_costs_adaptive_share_needs_the_cost_in_its_bound():
    # Switching every round wins on paper, but costs so much that the mixture rightly abandons it.
    rule = adaptive_share(rates=2, lowest=1e-9, highest=0.99)
    free, costly = (play(tie_then_breakaway(0.2, 400, 0), rule, cost_bps=cost) for cost in (0, 900))
    assert free.paper_log_wealth.iloc[-1] - costly.paper_log_wealth.iloc[-1] > free.guarantee.bound[-1]
    assert free.guarantee.held and costly.guarantee.held


def test_the_grid_of_rates():
    shares = run(random_market(), adaptive_share(rates=3, lowest=0.001, highest=0.1))[0].expert_weights
    assert list(shares.columns) == [f"fixed-share:alpha={alpha}" for alpha in (0.001, 0.01, 0.1)]
    with pytest.raises(StrategyError, match="must not be above highest"):
        run(random_market(), adaptive_share(lowest=0.9))


@given(st.integers(0, 99), st.sampled_from([0.001, 0.05, 1]))
def test_adahedge_follows_the_paper(seed, volatility):
    gains = np.random.default_rng(seed).normal(0, volatility, (30, 4))
    result = play(np.exp(gains), adahedge)
    gap, variance = gains[0].max() - gains[0].mean(), gains[0].var()
    for t in range(1, 30):
        eta = math.log(4) / gap
        weights = softmax(eta * gains[:t].sum(axis=0))
        assert result.record.weights[t] == pytest.approx(weights, abs=1e-9)
        gap += logsumexp(eta * gains[t], b=weights) / eta - weights @ gains[t]
        variance += weights @ (gains[t] - weights @ gains[t]) ** 2
    bound = 2 * math.sqrt(variance * math.log(4)) + np.ptp(gains, axis=1).max() * (4 / 3 * math.log(4) + 2)
    assert result.guarantee.bound[-1] == pytest.approx(bound)


def test_adahedge_comes_close_to_its_bound():
    assert closeness(play(tie_then_breakaway(1e-4, 40_000, 2000), adahedge)) > 0.95


def test_adahedge_drops_a_bankrupt_stock_and_goes_on_learning():
    relatives = np.tile([1.0, 1.02, 1.0], (200, 1))
    relatives[3, 0] = 0
    result = play(relatives, adahedge)
    assert not result.record.weights[4:, 0].any() and result.record.weights[-1, 1] > 0.99
    assert np.isfinite(result.guarantee.bound).tolist() == [True] * 3 + [False] * 197


@given(st.lists(st.lists(st.sampled_from([0.5, 1, 2]), min_size=3, max_size=3), min_size=1, max_size=25))
def test_majority_vote_follows_its_rule_in_exact_arithmetic(relatives):
    windows, prices = (1, 4), np.cumprod([[1, 1, 1], *relatives], axis=0)
    result = play(relatives, majority_vote(windows=windows))
    weights, wrong, own = np.full((3, 4), Fraction(1)), np.zeros((3, 4)), np.zeros(3)
    for t, up in enumerate(prices[1:] > prices[:-1]):
        past = prices[[max(t - window, 0) for window in windows]]
        advice = np.vstack([prices[t] > past, prices[t] < past]).T
        votes = 2 * (weights * advice).sum(axis=1) >= weights.sum(axis=1)
        assert result.record.weights[t] == pytest.approx(votes / votes.sum() if votes.any() else [1 / 3] * 3)
        weights[(advice != up[:, None]) & (votes != up)[:, None]] *= Fraction(3, 4)
        own, wrong = own + (votes != up), wrong + (advice != up[:, None])
        slack = 2 * math.log(4) / 0.25 + 2.5 * wrong.min(axis=1) - own
        assert result.guarantee.slack[t] == pytest.approx(slack.min())


def test_majority_vote_comes_close_to_its_bound():
    # One rise and three falls contradict every vote, while trend and reversal are each right half the time.
    relatives = np.tile([1.3, 0.9, 0.9, 0.9], 2000)[:, None]
    assert closeness(play(relatives, majority_vote(epsilon=0.02, windows=1))) > 0.9
    assert play(relatives, majority_vote(epsilon=0.9)).guarantee is None


def test_m0_counts_wins_and_gives_a_tie_to_the_first_asset():
    assert 0.3 / 0.1 < 3
    result = play([[1, 2, 1], [1, 1, 1], [1, 0.3 / 0.1, 3], [1, 1, 2]], m0)
    assert result.next_weights.to_numpy() == pytest.approx(np.array([1.5, 2.5, 1.5]) / 5.5)


@pytest.mark.parametrize("rule", [adahedge, majority_vote, m0], ids=str)
def test_compiled_equals_plain_and_a_longer_market_changes_no_earlier_weight(rule):
    relatives = np.exp(np.random.default_rng(0).normal(0, 0.02, (300, 4)))
    weights = play(relatives, rule).record.weights
    assert play(relatives, strategy(rule.definition.function)).record.weights == pytest.approx(weights)
    assert np.array_equal(play(relatives[:30], rule).record.weights, weights[:31])


def test_switches_and_a_horizon_give_schapires_rate():
    market = random_market(101)
    tuned, fixed = run(market, ["fixed-share:switches=5,horizon=101", "fixed-share:alpha=0.05"])
    assert tuned.weights.equals(fixed.weights)
    assert np.array_equal(tuned.guarantee.bound, fixed.guarantee.bound)
    never, held = run(market, ["fixed-share:switches=0", "buy-and-hold"])
    assert never.final_wealth == pytest.approx(held.final_wealth)


@given(tiny_markets, st.sampled_from([1, 4]))
def test_switches_alone_give_bayes_over_sequences_with_a_falling_rate(market, switches):
    result, (rounds, assets) = run(market, fixed_share(switches=switches))[0], market.relatives.shape
    paths = np.array(list(itertools.product(range(assets), repeat=rounds)))
    alpha = switches / (np.arange(1, rounds) + switches)
    prior = np.where(np.diff(paths) != 0, alpha / (assets - 1), 1 - alpha).prod(axis=1) / assets
    joint = prior * result.record.relatives[range(rounds), paths].prod(axis=1)
    assert result.record.growth.prod() == pytest.approx(joint.sum(), rel=1e-9, abs=0)
    if joint.any() and market.listed[:-1].all():
        assert result.guarantee.slack[-1] == pytest.approx(math.log(joint.sum() / joint.max()), abs=1e-9)


def test_the_falling_rate_keeps_the_manuals_bound_and_comes_close_to_its_own():
    result = play(1e-5 + np.eye(3)[np.repeat([0, 2, 1, 0], 50)], fixed_share(switches=3))
    stated = math.log(3) + 3 * math.log(2 * 203 / 3) + math.log(math.comb(202, 3))
    assert closeness(result) > 0.999 and 0.9 * stated < result.guarantee.bound[-1] < stated


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("alpha=0.1,switches=2", "only one of them"),
        ("horizon=100", "horizon needs switches"),
        ("switches=100,horizon=100", "switches must be below horizon"),
    ],
)
def test_settings_of_the_rate_that_disagree_are_refused(settings, words):
    with pytest.raises(StrategyError, match=words):
        run(random_market(), f"fixed-share:{settings}")


@pytest.mark.parametrize("move", [1.5, 3.99, 4.01, 1e9])
def test_buy_and_hold_finds_an_asset_again_however_far_it_fell(move):
    relatives = np.r_[np.tile([1 / move, move], (700, 1)), np.tile([move, 1 / move], (1100, 1))]
    exact = np.logaddexp.reduce(np.log(relatives).cumsum(axis=0), axis=1) - np.log(2)
    result = run(Market.from_relatives(relatives), "buy-and-hold")[0]
    np.testing.assert_allclose(result.log_wealth, exact, rtol=0, atol=1e-7)
