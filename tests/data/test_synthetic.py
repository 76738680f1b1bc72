import pickle

import numpy as np
import pytest
from markets import random_prices

from logwealth.backtest import run
from logwealth.data import DataError, Market, read, synthetic

nan = np.nan
SEEDED = synthetic.iid, synthetic.regimes, synthetic.mean_reverting, synthetic.horse_race


@pytest.mark.parametrize("make", SEEDED)
def test_a_seed_fixes_the_market(make):
    first, again, other = (make(rounds=50, assets=3, seed=seed) for seed in (1, 1, 2))
    assert first.fingerprint == again.fingerprint != other.fingerprint
    assert first.fingerprint == Market.from_relatives(first.relatives).fingerprint
    assert first.relatives.shape == (50, 3) and not first.ragged


@pytest.mark.parametrize("correlation", [0, 0.6, -0.4])
def test_independent_rounds_have_the_moments_asked_for(correlation):
    market = synthetic.iid(
        100_000, 3, mean=[0, 0.01, -0.01], volatility=[0.01, 0.02, 0.03], correlation=correlation
    )
    logs = np.log(market.relatives)
    assert logs.mean(axis=0) == pytest.approx([0, 0.01, -0.01], abs=3e-4)
    assert logs.std(axis=0) == pytest.approx([0.01, 0.02, 0.03], rel=0.01)
    assert np.corrcoef(logs.T)[np.triu_indices(3, 1)] == pytest.approx([correlation] * 3, abs=0.01)


def test_one_asset_leads_in_each_regime():
    logs = np.log(synthetic.regimes(50_000, 3, length=20, lead=0.01, volatility=0).relatives)
    assert np.sort(logs) == pytest.approx(np.tile([0, 0, 0.01], (50_000, 1)))
    assert (np.diff(logs.argmax(axis=1)) != 0).mean() == pytest.approx(1 / 20, rel=0.06)


def test_mean_reversion_is_the_recursion_on_independent_shocks():
    level, levels = np.zeros(2), []
    for shock in np.log(synthetic.iid(700, 2).relatives):
        levels.append(level := 0.5 ** (1 / 8) * level + shock)
    prices = synthetic.mean_reverting(700, 2, half_life=8).prices
    assert np.log(prices[1:].to_numpy()) == pytest.approx(np.array(levels), abs=1e-12)


def test_betting_the_probabilities_grows_at_kellys_rate():
    chances, odds = np.array([0.6, 0.3, 0.1]), np.array([2, 4, 8])
    race = synthetic.horse_race(100_000, probabilities=chances, odds=odds)
    assert np.log(race.relatives @ chances).mean() == pytest.approx(
        chances @ np.log(chances * odds), abs=2e-3
    )


def test_relatives_that_go_on_after_a_zero_are_kept(tmp_path):
    relatives = 2 * np.eye(2)[[0, 1, 0, 0, 1, 0, 0, 0]]
    np.savetxt(tmp_path / "race.csv", relatives, delimiter=",", header="A,B", comments="", fmt="%g")
    for race in Market.from_relatives(relatives), read(tmp_path / "race.csv", kind="relatives"):
        assert np.array_equal(race.relatives, relatives) and not race.ragged
        assert run(race, ["uniform-crp"])[0].final_wealth == 1
        assert any(note.startswith("Loses everything in a round, and goes on") for note in race.notes)
    assert Market.from_relatives([[1, 2], [1, 0]]).listed[-1].tolist() == [True, False]


def test_rebalancing_covers_two_stocks_gains_an_eighth_in_two_rounds():
    market = synthetic.cover(20)
    assert market.relatives.prod(axis=0).tolist() == [1, 1]
    assert run(market, ["uniform-crp"])[0].final_wealth == pytest.approx((9 / 8) ** 10)


def test_a_bootstrap_draws_whole_blocks_with_their_listings():
    prices = random_prices(50, 3)
    prices.iloc[:20, 1] = nan
    market = Market.from_prices(prices).with_cash(0.02)
    drawn = synthetic.bootstrap(market, 1000, block=10)
    rows = (drawn.relatives[:, :1] == market.relatives[:, 0]).argmax(axis=1)
    assert np.array_equal(drawn.relatives, market.relatives[rows]) and len(set(rows)) == 50
    assert (np.diff(rows.reshape(100, 10)) % 50 == 1).all()
    assert np.array_equal(drawn.listed[:-1], market.listed[rows])
    assert (drawn.assets, drawn.cash, drawn.rounds_per_year) == (
        market.assets,
        "cash",
        market.rounds_per_year,
    )


def test_paths_are_made_on_demand():
    paths = synthetic.paths(synthetic.iid, 10**9, rounds=20, seed=5)
    assert len(pickle.dumps(paths)) < 500 and len(paths) == 10**9
    made = [path.fingerprint for path in pickle.loads(pickle.dumps(paths[2:4]))]
    assert made == [synthetic.iid(20, seed=seed).fingerprint for seed in (7, 8)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: synthetic.iid(0), "rounds must be"),
        (lambda: synthetic.iid(10, 2.5), "assets must be"),
        (lambda: synthetic.iid(10**9, 100), "limit"),
        (lambda: synthetic.iid(seed=-1), "seed must be"),
        (lambda: synthetic.iid(volatility=-1), "0 or more"),
        (lambda: synthetic.iid(volatility=1000), "float's range"),
        (lambda: synthetic.iid(mean=[1, 2]), "each of the 5 assets"),
        (lambda: synthetic.iid(correlation=-0.5), "between -0.25 and 1"),
        (lambda: synthetic.mean_reverting(half_life=0), "positive"),
        (lambda: synthetic.horse_race(probabilities=[0.5, 0.6]), "add up to 1"),
        (lambda: synthetic.bootstrap(synthetic.cover(10)), "at most the market's 10"),
        (lambda: synthetic.paths(synthetic.cover, 3), "with a seed"),
    ],
)
def test_mistaken_arguments(make, message):
    with pytest.raises(DataError, match=message):
        make()
