"""Splits, jumps and zeros, whatever the source of the prices."""

import numpy as np
import pandas as pd
import pytest

from logwealth.data import DataError, Market, dataset, read, write

DATES = pd.bdate_range("2024-01-01", periods=80, name="Date")
STEPS = np.random.default_rng(1).normal(0, 0.012, (80, 2))
TRUE = pd.DataFrame(50 * np.exp(STEPS.cumsum(0)), DATES, ["AAA", "BBB"])


def moved(factor, row=40, until=None):
    """AAA's prices as a feed shows them if they are multiplied by this from that row on."""
    prices = TRUE.copy()
    prices.iloc[row:until, 0] *= factor
    return prices


def bars(close, **more):
    return pd.DataFrame({"Open": close, "High": close * 1.01, "Low": close * 0.99, "Close": close, **more})


@pytest.mark.parametrize("load", [Market.from_prices, read])
@pytest.mark.parametrize("shares", [3, 4, 5, 7, 10, 20, 50, 1 / 3, 1 / 8, 1 / 10, 1 / 25])
def test_a_split_stops_the_run_and_both_options_work(load, shares):
    prices = moved(1 / shares)
    with pytest.raises(DataError, match=r"AAA on 2024-02-26: .*split.*adjust_splits=True.*trust_prices=True"):
        load(prices)
    adjusted = load(prices, adjust_splits=True)
    assert adjusted.relatives == pytest.approx(Market.from_prices(TRUE).relatives, rel=1e-12)
    assert adjusted.prices.iloc[-1].tolist() == prices.iloc[-1].tolist()
    assert "Adjusted for splits: AAA (2024-02-26" in adjusted.notes[0]
    assert load(prices, trust_prices=True).prices.equals(prices)


def test_a_split_during_a_halt_and_two_splits_of_one_asset():
    prices = moved(1 / 4)
    prices.iloc[38:43, 0] = np.nan
    prices.iloc[70:, 0] /= 3
    growth = Market.from_prices(prices, adjust_splits=True).relatives.prod(axis=0)
    assert growth == pytest.approx((TRUE.iloc[-1] / TRUE.iloc[0]).to_numpy())


@pytest.mark.parametrize("factor", [0.481, 0.42, 0.38, 0.29, 0.6, 1.9, 2.5, 3.5])
def test_true_crashes_and_rallies_run(factor):
    prices = moved(factor / np.exp(STEPS[40, 0]))
    assert Market.from_prices(prices).relatives[39, 0] == pytest.approx(factor)
    assert read(bars(prices.AAA, **{"Adj Close": prices.AAA})).relatives[39, 0] == pytest.approx(factor)


def test_a_halving_stops_raw_bars_and_is_noted_elsewhere():
    prices = moved(1 / 2)
    with pytest.raises(DataError, match="split"):
        read(bars(prices.AAA))
    with pytest.raises(DataError, match="split"):
        read(bars(prices.AAA[:41]))
    assert "a split would look the same: AAA (2024-02-26)" in read(prices).notes[0]
    assert read(prices, adjust_splits=True).relatives == pytest.approx(Market.from_prices(TRUE).relatives)
    crash = read(bars(prices.AAA, **{"Adj Close": prices.AAA}), adjust_splits=True)
    assert crash.relatives.min() < 0.52


@pytest.mark.parametrize("factor", [10, 0.1, 6.3])
def test_a_slipped_decimal_point_stops_the_run(factor):
    prices = moved(factor, until=42)
    with pytest.raises(DataError, match=r'AAA on 2024-02-26: .*comes straight back.*start="2024-02-29"'):
        read(prices)
    assert read(prices, start="2024-02-29").prices.equals(TRUE[43:])
    assert read(prices, trust_prices=True).prices.equals(prices)


def test_a_bad_price_that_is_undone_is_no_split():
    market = Market.from_prices(moved(1 / 4, until=42), adjust_splits=True)
    assert "jump that reverses" in market.notes[0]
    assert market.relatives[:, 0].prod() == pytest.approx(TRUE.AAA.iloc[-1] / TRUE.AAA.iloc[0])


@pytest.mark.parametrize("period", ["daily", "weekly", "monthly", "quarterly", "yearly"])
def test_the_sample_runs_as_a_users_own_table(period):
    """It holds a true fall to 0.3332 that is soon undone, and years in which a stock tripled."""
    sample = dataset("sample").resample(period)
    assert read(sample.prices).relatives == pytest.approx(sample.relatives)


@pytest.mark.parametrize("name", ["nyse-o", "nyse-n", "tse", "sp500", "msci", "djia"])
def test_the_classics_run_as_prices(classic, name):
    market = classic(name)
    assert Market.from_prices(market.prices).relatives == pytest.approx(market.relatives)


@pytest.mark.parametrize("factor", [22.5, 1 / 22.5, 1 / 450])
@pytest.mark.parametrize("row", [40, 79])
def test_a_twentyfold_fall_is_as_suspect_as_a_rise(factor, row):
    with pytest.raises(DataError, match=r"AAA on .* at once.*trust_prices=True"):
        Market.from_prices(moved(factor, row))
    assert Market.from_prices(moved(factor, row), trust_prices=True).rounds == 79


def test_a_fault_before_the_start_costs_only_that_assets_earlier_closes():
    market = read(moved(1 / 4), start=DATES[60])
    assert market.prices.equals(moved(1 / 4)[60:])
    assert market.whole.prices.notna().sum().tolist() == [39, 80]
    assert read(moved(1 / 4), end=DATES[39]).prices.equals(TRUE[:40])


def test_zeros_before_a_price_are_gaps():
    prices = TRUE.copy()
    prices.iloc[[0, 1, 30, 31], 0] = 0
    for market in Market.from_prices(prices), read(prices):
        assert market.fingerprint == Market.from_prices(prices.replace(0, np.nan)).fingerprint


@pytest.mark.parametrize("row", [79, 50])
def test_zeros_to_the_end_are_a_question(row):
    prices = moved(0, row)
    with pytest.raises(DataError, match=r'AAA on .*zeros="missing".*zeros="bankrupt"'):
        read(prices)
    gaps = Market.from_prices(prices.replace(0, np.nan))
    assert read(prices, zeros="missing").fingerprint == gaps.fingerprint
    assert read(prices, zeros="bankrupt").relatives[row - 1, 0] == 0
    assert Market.from_prices(prices).relatives[row - 1, 0] == 0


@pytest.mark.parametrize("prices", [moved(1 / 4), moved(1 / 30), moved(0, 79), TRUE.add_suffix(" Dividend")])
def test_a_snapshot_of_accepted_prices_needs_no_option(tmp_path, prices):
    market = Market.from_prices(prices, trust_prices=True)
    write(market, tmp_path / "snapshot.csv")
    assert read(tmp_path / "snapshot.csv").fingerprint == market.fingerprint
