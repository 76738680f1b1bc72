import json
import pickle

import numpy as np
import pandas as pd
import pytest
from markets import random_market

from logwealth.backtest import read_weights, run
from logwealth.data import DataError, Market
from logwealth.strategies import StrategyError, mixture
from logwealth.strategies.catalogue import resolve

# Thursday, Friday, Monday, Tuesday.
CLOSES = pd.to_datetime(["2024-01-04", "2024-01-05", "2024-01-08", "2024-01-09"])
PRICES = pd.DataFrame({"A": [10.0, 20, 60, 300], "B": [10.0, 10, 10, 10]}, CLOSES)


def table(rows):
    return pd.DataFrame(list(rows.values()), pd.to_datetime(list(rows), format="ISO8601"), ["A", "B"])


def wealth(weights, market=PRICES):
    return run(market, [weights])[0].final_wealth


@pytest.mark.parametrize(
    ("date", "expected"),
    [
        ("2024-01-05", 15),
        ("2024-01-05 16:00", 15),
        ("2024-01-06", 5),
        ("2024-01-08", 5),
        ("2024-01-09", 1),
        ("2025-01-01", 1),
    ],
)
def test_a_row_earns_only_after_its_close_or_the_next_one(date, expected):
    assert wealth(table({"2024-01-04": [0, 1], date: [1, 0]})) == pytest.approx(expected)


def test_a_day_without_a_time_means_that_days_last_bar():
    bars = pd.to_datetime(["2024-01-04 16:00", "2024-01-05 10:00", "2024-01-05 16:00", "2024-01-08 10:00"])
    assert wealth(
        table({"2024-01-04": [0, 1], "2024-01-05": [1, 0]}), PRICES.set_axis(bars)
    ) == pytest.approx(5)
    timed = table({"2024-01-04 16:00": [0, 1], "2024-01-05 09:00": [1, 0]})
    assert wealth(timed, PRICES.set_axis(bars)) == pytest.approx(15)


def test_between_rows_it_holds_and_pays_nothing():
    result = run(PRICES, table({"2024-01-04": [0.5, 0.5], "2024-01-05": [None, None]}), cost_bps=100)[0]
    assert result.final_wealth == pytest.approx(15.5 / 1.01)
    assert result.turnover == 0


def test_of_the_rows_before_the_market_the_latest_is_the_first_purchase():
    assert wealth(table({"2023-06-01": [1, 0], "2023-01-01": [0, 0]})) == pytest.approx(30)


def test_before_the_first_row_it_waits_in_cash_or_says_how_to_start():
    late = table({"2024-01-04": [None, None], "2024-01-05": [1, None]})
    with pytest.raises(StrategyError, match=r"until 2024-01-05.*market.between.*with_cash"):
        wealth(late)
    assert wealth(late, Market.from_prices(PRICES).with_cash()) == pytest.approx(15)
    assert wealth(late, PRICES.iloc[1:]) == pytest.approx(15)


def test_what_a_row_leaves_over_is_cash():
    market = Market.from_prices(PRICES).with_cash()
    assert wealth(table({"2024-01-04": [0.5, 0], "2024-01-05": [0, 0]}), market) == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("row", "in_a"), [([25, 75], 0.25), ([0.33, 0.66], 1 / 3), ([0.333, 0.666], 1 / 3), ([1, -1e-12], 1)]
)
def test_percent_and_rounding(row, in_a):
    assert wealth(table({"2024-01-04": row})) == pytest.approx(30 * in_a + 1 - in_a)


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        (table({"2024-01-04": [0.5, 0.495]}), r"2024-01-04 sum to 0.995, not 1. To keep the rest in cash"),
        (table({"2024-01-04": [1, 1]}), r"sum to 2, not 1. To borrow the rest, add margin=True"),
        (table({"2024-01-04": [1.5, -0.5]}), "B on 2024-01-04 is -0.5"),
        (table({"2024-01-04": [1, 0], "2024-01-04 00:00": [0, 1]}), "two different rows for 2024-01-04"),
        (table({"2025-01-04": [1, 0]}), "after the last close"),
        (table({"2024-01-04": [0.5, 0.5]}).set_axis(["A", "C"], axis=1), "no asset 'C'"),
        (table({"2024-01-04": [0.5, 0.5]}).set_axis(["A", "a"], axis=1), "two columns for A"),
        (pd.DataFrame({"A": [1.0]}), "indexed by dates"),
        (pd.DataFrame({"A": [1.0]}, ["04/01/2024"]), "needs dates as its index"),
        (pd.DataFrame({"A": ["all"]}, CLOSES[:1]), "numbers for each asset"),
        (pd.DataFrame(), "holds no weights"),
    ],
)
def test_tables_that_make_no_sense(weights, words):
    with pytest.raises(StrategyError, match=words):
        wealth(weights)


@pytest.mark.parametrize(
    "respell",
    [
        lambda frame: frame.iloc[::-1, ::-1],
        lambda frame: frame.tz_localize("Asia/Tokyo"),
        lambda frame: frame.to_period("D"),
        lambda frame: frame.set_axis(frame.index.date),
        lambda frame: frame.set_axis(frame.index.astype(str)),
        lambda frame: frame.rename_axis("Date").reset_index(),
        lambda frame: frame.rename(columns=str.lower).assign(gone=0),
        lambda frame: pd.concat([frame, frame]).astype("Float64"),
        lambda frame: frame.astype(bool),
    ],
)
def test_frames_as_pandas_users_hold_them(respell):
    assert wealth(respell(table({"2024-01-04": [0, 1], "2024-01-05": [1, 0]}))) == pytest.approx(15)


@pytest.mark.parametrize("dated", [True, False])
def test_a_strategys_targets_replay_it(dated):
    market = random_market() if dated else Market.from_relatives(random_market().relatives)
    original = run(market, "olmar", cost_bps=10)[0]
    replay = run(market, original.targets.set_axis(market.closes[:-1]), cost_bps=10)[0]
    np.testing.assert_allclose(replay.log_wealth, original.log_wealth, atol=1e-12)


def test_a_table_is_a_value_that_mixes_and_travels():
    weights = table({"2024-01-04": [1, 0]})
    rule = resolve(weights)
    weights.iloc[0] = [0, 1]
    assert wealth(pickle.loads(pickle.dumps(mixture([rule, weights])))) == pytest.approx(15.5)


@pytest.mark.parametrize(
    "text",
    [
        "date,A,B,why\n2024-01-04,0,1,start\n2024-01-05,0.5,0.5,Q1 view\n",
        "Datum;A;B;Summe\n2024-01-05;50%;50%;100%\n2024-01-04;;100%;100%\n",
        "date,ticker,weight\n2024-01-04,B,1\n2024-01-05,A,0.5\n2024-01-05,B,0.5\n",
    ],
)
def test_files_through_the_command(cli, tmp_path, text):
    PRICES.to_csv(tmp_path / "prices.csv")
    (tmp_path / "mine.csv").write_text(text)
    shown = cli("run", "--file", tmp_path / "prices.csv", "--weights", tmp_path / "mine.csv", "--json")
    last = json.loads(shown.out)["strategies"][-1]
    assert (last["name"], last["final_wealth"]) == ("mine", pytest.approx(8))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A,B\n0.5,0.5\n", "column of dates"),
        ("date,ticker,weight\n2024-01-04,B,1\n2024-01-04,B,0.5\n", "B has two weights on 2024-01-04"),
    ],
)
def test_ambiguous_files(tmp_path, text, words):
    (tmp_path / "mine.csv").write_text(text)
    with pytest.raises(DataError, match=words):
        read_weights(tmp_path / "mine.csv")
