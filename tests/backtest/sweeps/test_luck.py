"""The statistics of luck, against published figures, other libraries, and noise."""

import math

import numpy as np
import pytest
from markets import random_market
from scipy import stats

from logwealth.backtest import run, sweep
from logwealth.backtest.sweeps.luck import (
    Bootstrap,
    block_sums,
    confidence,
    deflated_sharpe,
    interval,
    luckiest,
    overfitting,
)
from logwealth.data import Market


def trials(seed, rounds, count, skill):
    """Heavy-tailed returns, a column a trial. NumPy promises never to change this generator's stream."""
    noise = np.random.RandomState(seed).standard_t(5, (rounds, count))
    return 0.01 * (noise * np.linspace(2, 0.5, count) + np.linspace(0, skill, count))


def overfitting_of(returns, blocks=16):
    return overfitting(np.array([block_sums(column, blocks) for column in returns.T]))


def test_deflated_sharpe_ratio_of_the_papers_example():
    """Bailey and López de Prado, 2014: 2.5 a year over 1,250 days, the best of 100 trials."""
    hurdle = luckiest(100, variance=0.5 / 250)
    assert round(hurdle, 4) == 0.1132
    assert round(confidence(2.5 / math.sqrt(250), hurdle, 1250, skew=-3, kurtosis=10), 4) == 0.9004


@pytest.mark.parametrize(
    ("recipe", "of_70", "of_12870"),
    [((1, 480, 20, 0), 38, 8125), ((2, 800, 50, 0.06), 37, 5685), ((3, 320, 10, 0.15), 1, 856)],
)
def test_overfitting_agrees_with_the_r_package_pbo(recipe, of_70, of_12870):
    """How many splits it counts as overfit, with 8 and with 16 blocks and the Sharpe ratio as measure."""
    assert overfitting_of(trials(*recipe), 8) == of_70 / 70
    assert overfitting_of(trials(*recipe), 16) == of_12870 / 12870


def test_bootstrap_agrees_with_the_arch_package():
    """Its CircularBlockBootstrap(11, returns), in version 9.0."""
    noise = trials(4, 1003, 1, 0)[:, 0]
    returns = noise[2:] + 0.6 * noise[1:-1] + 0.3 * noise[:-2] + 0.001
    low, high = interval(returns, Bootstrap(len(returns), seed=0).errors(returns))
    # From the same generator and seed, 95% of its 1,000 resampled means lie this near the sample's.
    assert (high - low) / 2 == pytest.approx(0.0026886029843490446, rel=1e-9)
    # Its percentile interval from 100,000 resamples. Ours has a sampling error of 3% of that margin.
    assert [low, high] == pytest.approx([-0.00064576, 0.00467385], abs=0.06 * 0.00266)


def test_a_sweep_measures_net_returns_over_buy_and_holds():
    market = random_market(200, 4)
    found = sweep(market, "olmar", {"window": "2:9"}, cost_bps=5, seed=3)
    *each, held = run(market, [*found.table["name"], "buy-and-hold"], cost_bps=5)
    excess = np.column_stack([result.returns - held.returns for result in each])
    sharpes, best = excess.mean(axis=0) / excess.std(axis=0, ddof=1), excess[:, found.best_trial]
    hurdle = luckiest(8, sharpes.var(ddof=1))
    moments = stats.skew(best), stats.kurtosis(best, fisher=False)
    assert found.luck.deflated_sharpe == pytest.approx(
        confidence(sharpes[found.best_trial], hurdle, 200, *moments)
    )
    assert found.luck.overfitting == overfitting_of(excess)

    starts = np.random.default_rng(3).integers(200, size=(1000, 34))
    rows = (starts[:, :, None] + np.arange(6)).reshape(1000, -1)[:, :200] % 200
    errors = np.abs(excess[rows].mean(axis=1) - excess.mean(axis=0)) / excess.std(axis=0)
    margin = np.quantile(errors.max(axis=1), 0.95) * best.std()
    expected = market.rounds_per_year * (best.mean() + np.array([0, -margin, margin]))
    assert found.luck.intervals["best-setting"] == pytest.approx(expected)


def test_false_alarms_on_independent_noise():
    """The best of 20 worthless trials fools a plain 95% interval about two times in five."""
    experiments, bootstrap = 300, Bootstrap(500, seed=0)
    deflated = allowing = naive = single = 0
    overfit = []
    for seed in range(experiments):
        returns = np.ascontiguousarray(trials(seed, 500, 20, 0).T)
        sharpes = returns.mean(axis=1) / returns.std(axis=1, ddof=1)
        best, errors = sharpes.argmax(), np.array([bootstrap.errors(row) for row in returns])
        deflated += deflated_sharpe(returns[best], sharpes)[0] > 0.95
        allowing += interval(returns[best], errors.max(axis=0))[0] > 0
        naive += interval(returns[best], errors[best])[0] > 0
        single += sum(np.prod(interval(*pair)) > 0 for pair in zip(returns[:5], errors, strict=False))
        overfit += [overfitting_of(returns[:size].T, 8) for size in (3, 20)]
    assert deflated / experiments <= 0.05
    assert allowing / experiments <= 0.05
    assert naive / experiments > 0.3
    assert single / (5 * experiments) == pytest.approx(0.05, abs=0.015)
    assert np.mean(np.reshape(overfit, (-1, 2)), axis=0) == pytest.approx([0.5, 0.5], abs=0.04)


def test_false_alarms_of_whole_sweeps_on_random_walks():
    lucks = [sweep(random_market(400, 4, seed), "olmar", {"window": "2:32:x2"}).luck for seed in range(100)]
    # At a true rate of 5%, more than 9 alarms in 100 would be seen less than 3 times in 100.
    assert sum(luck.deflated_sharpe > 0.95 for luck in lucks) <= 9
    for name in ("best-setting", "walk-forward", "mixture"):
        assert sum(luck.intervals[name].low > 0 or luck.intervals[name].high < 0 for luck in lucks) <= 9
    assert np.mean([luck.overfitting for luck in lucks]) == pytest.approx(0.5, abs=0.08)


def test_a_real_edge_is_found():
    bouncing = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, (1000, 4)))
    luck = sweep(Market.from_prices(bouncing), "olmar", {"epsilon": [0, 1, 1.001, 10]}).luck
    assert luck.deflated_sharpe > 0.99
    assert luck.overfitting < 0.05
    assert all(interval.low > 0 for interval in luck.intervals.values())


def test_with_nothing_to_measure_there_is_no_figure():
    same = sweep(random_market(100), ["buy-and-hold", "expert-weighted:eta=1"], cost_bps=10).luck
    assert math.isnan(same.deflated_sharpe)
    assert same.intervals["mixture"] == (0, 0, 0)
    assert math.isnan(sweep(random_market(100), "olmar").luck.overfitting)
    short = sweep(random_market(10), "olmar", {"window": [2, 3]}).luck
    assert np.isnan([short.deflated_sharpe, short.overfitting, short.intervals["mixture"].low]).all()
