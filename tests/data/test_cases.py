"""Small files in the layouts of real ones, each with its right reading, and the advice that leads to it."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from logwealth.data import Market, read

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def hold(cli):
    """Buy and hold what a file holds, from the command line."""

    def call(path, options=""):
        outcome = cli("run", "--file", path, "-s", "buy-and-hold", "--json", *shlex.split(options))
        outcome.wealth = outcome.code or json.loads(outcome.out)["strategies"][0]["final_wealth"]
        outcome.err = " ".join(outcome.err.split())
        return outcome

    return call


@pytest.mark.parametrize(
    ("name", "kind", "rounds", "growth"),
    [
        ("date_and_time_columns", None, 5, [1.049834]),
        ("split_listed_not_applied", None, 3, [1.03]),
        ("prev_close_shows_bonus_issue", None, 3, [1.02]),
        ("crsp_dlret", "returns", 9, [0.1938, 0.999]),
        ("crsp_dlret", "prices", 8, [0.19, 1]),
        ("crsp_letter_codes", "returns", 3, [1.0659, 1.045]),
        ("crsp_letter_codes", "prices", 2, [1.045, 1.045]),
        ("suspension_as_zero", None, 3, [1.05]),
        ("unix_time_before_1970", None, 12, [112.5 / 100.5]),
        ("two_zones_in_utc", None, 4, [22 / 18, 32 / 28]),
        ("last_day_without_prices", None, 1, [1.1]),
        ("one_factor_monthly_then_annual", "percent", 12, [1.021261]),
        ("dutch_bars_with_suffixed_volume", None, 2, [1.1]),
    ],
)
def test_files_that_read_as_they_are(name, kind, rounds, growth):
    market = read(CASES / f"{name}.csv", kind=kind)
    assert (market.rounds, market.dated) == (rounds, True)
    assert market.relatives.prod(axis=0) == pytest.approx(growth, abs=1e-6)


def test_what_else_those_files_say():
    assert read(CASES / "unix_time_before_1970.csv").closes[0] == pd.Timestamp("1969-09-01")
    assert "2024-01-04" in read(CASES / "last_day_without_prices.csv").notes[-1]
    assert not read(CASES / "suspension_as_zero.csv").quoted[1, 0]
    volume = read(CASES / "dutch_bars_with_suffixed_volume.csv").signals["volume"]
    assert volume[:, 0] == pytest.approx([20 * 1.05e6, 21 * 950_100, 22 * 1.2e6])


@pytest.mark.parametrize(
    ("name", "cause", "advice", "wealth"),
    [
        ("index_with_fundamentals", "Dividend, Earnings", "--column BROAD100", 1.1),
        ("split_raw_bars", "on 2023-03-09", "--adjust-splits", 1.125),
        ("split_raw_bars", "split", "--trust-prices", 0.5625),
        ("split_raw_bars", "split", "--start 2023-03-10", 45 / 44),
        ("zero_on_last_row", "ALDER on 2024-01-05", "--zeros missing", (1.01 + 1.15) / 2),
        ("zero_on_last_row", "zero", "--zeros bankrupt", 1.15 / 2),
        ("short_negative_prices", "the price is negative (-2)", "--kind percent", 0.98 * 0.979 * 1.05),
        ("cp1252_wide", "not UTF-8", "--encoding cp1252", (1.1 + 1.025) / 2),
    ],
)
def test_files_that_stop_with_advice_that_works(hold, name, cause, advice, wealth):
    stopped = hold(CASES / f"{name}.csv")
    assert stopped.code and cause in stopped.err and advice in stopped.err
    assert hold(CASES / f"{name}.csv", advice).wealth == pytest.approx(wealth)


def test_the_other_assets_run_without_the_faulty_one(hold):
    assert "--assets" in hold(CASES / "zero_on_last_row.csv").err
    assert hold(CASES / "zero_on_last_row.csv", "--assets BIRCH").wealth == pytest.approx(1.15)


def test_bars_without_a_header_in_another_encoding(hold):
    path = CASES / "utf16_bars.csv"
    assert "--encoding utf-16" in hold(path).err
    assert re.search("column5.*--column", hold(path, "--encoding utf-16").err)
    assert hold(path, "--encoding utf-16 --column column5").wealth == pytest.approx(0.992765, abs=1e-6)
    assert "no encoding 'klingon'" in hold(path, "--encoding klingon").err


@pytest.mark.parametrize(
    ("name", "steps", "wealth"),
    [
        ("yfinance_100x_AET.L", ["--trust-prices"], 1),
        ("yfinance_100x_AET.L", ["--start 2022-05-23"], 1),
        ("yfinance_negative_adj_LSC.L", ["--column Close", "--trust-prices"], 1.418182),
        ("french_49_industry", ["--kind percent"], None),
    ],
)
def test_the_advice_on_real_files(hold, outside_data, name, steps, wealth):
    path = outside_data / "price-files" / f"{name}.csv"
    for step, advice in enumerate(steps):
        assert advice in hold(path, " ".join(steps[:step])).err
    done = hold(path, " ".join(steps))
    assert done.code == 0 and wealth in (None, pytest.approx(done.wealth, abs=1e-6))


def test_the_terminal_names_the_first_assets(cli):
    assert "ALDR, BRCH" in cli("run", "--file", CASES / "prices.csv", "-s", "buy-and-hold").out


@pytest.mark.parametrize(
    ("name", "delay"),
    [("released_snapshot.csv", 0), ("released_snapshot_delay.tsv", 1), ("released_snapshot.parquet", 0)],
)
def test_snapshots_of_the_first_release_read_back_exactly(name, delay):
    nan = np.nan
    written = {
        "VOL": [10 / 3, 3.4, 3.5, nan, 3.45, 3.3, 3.2, 3.25],
        "DIV": [nan, nan, 20.1, 20.2, np.pi * 6.4, 20, 19.9, 20.3],
        "GONE": [5, 4.9, 4.1, 0, nan, nan, nan, nan],
        "ID.PA": [30, 31, 15.1, 15, 15.2, 15.3, 15.1, 15],
        "^GSPC": [4700.5, 4710, 4720, 4690, 4680.25, 4701, 4711, 4722],
    }
    market, prices = read(CASES / name), pd.DataFrame(written, pd.bdate_range("2024-01-02", periods=8))
    assert np.array_equal(market.prices, prices, equal_nan=True)
    assert (market.fingerprint, market.delay) == (Market.from_prices(prices).fingerprint, delay)


def test_a_solvers_dust_in_a_table_of_weights(cli):
    weights = CASES / "weights_solver_dust.csv"
    shown = cli("run", "--file", CASES / "prices.csv", "--end", "2024-01-04", "--weights", weights, "--json")
    assert json.loads(shown.out)["strategies"][-1]["final_wealth"] == pytest.approx(52 / 50, abs=1e-12)


@pytest.mark.parametrize(
    ("prices", "holdings", "asset", "order"),
    [
        ("prices", "schwab_like", "ALDR", 3200 / 2 / 50 - 40),
        ("prices", "ibkr_like_lots", "BRCH", 2500 / 2 / 25 - 20),
        ("crypto_prices", "fractional", "BIGC", (0.8 * 62_000 + 2000) / 2 / 62_000 - 0.8),
        ("prices_last_missing", "cash", "BRCH", 1000 // 23),
    ],
)
def test_holdings_become_orders(cli, prices, holdings, asset, order):
    files = "--file", CASES / f"{prices}.csv", "--holdings", CASES / f"holdings_{holdings}.csv"
    shown = cli("next", *files, "--end", "2024-01-05", "-s", "uniform-crp", "--json")
    orders = {row["asset"]: row["order"] for row in json.loads(shown.out)["strategies"][0]["orders"]}
    assert orders[asset] == pytest.approx(order, abs=1e-5)
