"""The CSV files, read back with nothing but pandas and the csv module."""

import csv

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices

from logwealth.backtest import Result, read_weights, run, sweep
from logwealth.data import read
from logwealth.reports import ReportError, export
from logwealth.strategies import mixture, uniform_crp
from logwealth.strategies.forecasters import forecast


def tables(results, folder):
    exactly = {"float_precision": "round_trip"} if pd.__version__.startswith("2.") else {}
    return {path.stem: pd.read_csv(path, **exactly) for path in export(results, folder)}


@pytest.mark.parametrize("name", ["late_listings", "ruined", "long_names", "no_dates", "one_flat_round"])
def test_weights_times_relatives_less_costs_rebuild_the_wealth(name, case, tmp_path):
    results = case(name)
    files = tables(results, tmp_path / "new" / "folder")
    relatives = files["relatives"].iloc[:, 1:]
    for result in results:
        weights, trades = (
            files[part].groupby("strategy").get_group(result.name) for part in ("weights", "trades")
        )
        weights, orders = weights[relatives.columns].to_numpy(), trades[relatives.columns].to_numpy()
        cost = results.frictions.cost_bps / 1e4 * np.abs(orders).sum(axis=1)
        gross = (weights * relatives.to_numpy()).sum(axis=1) + 1 - weights.sum(axis=1)
        assert np.cumprod((1 - cost) * gross) == pytest.approx(result.wealth.to_numpy(), rel=1e-9, abs=1e-14)
        assert trades["cost"].to_numpy() == pytest.approx(cost, abs=1e-12)
        assert trades["traded"].to_numpy() == pytest.approx(np.abs(orders).sum(axis=1), abs=1e-10)
        for series in "wealth", "log_wealth", "regret":
            assert np.array_equal(files[series][result.name], getattr(result, series))
    assert list(files["summary"]["final_wealth"]) == [
        result.final_wealth for result in results.with_benchmark
    ]


def test_trades_by_hand(tmp_path):
    prices = pd.DataFrame({"A": [10, 30, 30], "B": [10, 10, 10]}, pd.date_range("2024-01-01", periods=3))
    trades = tables(run(prices, uniform_crp), tmp_path)["trades"]
    assert trades.to_numpy().tolist() == [
        ["uniform-crp", "2024-01-02", "2024-01-01", 1, 0, 0.5, 0.5],
        ["uniform-crp", "2024-01-03", "2024-01-02", 0.5, 0, -0.25, 0.25],
    ]


def test_no_name_is_a_formula(tmp_path):
    prices = random_prices(5, 6).set_axis(["=1+1", "+A", "-B", "@C", 'x,"y"', "Nestlé"], axis=1)
    for path in export(run(prices, uniform_crp.named("=SUM(1)")), tmp_path):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert not cells & {"=1+1", "+A", "-B", "@C", "=SUM(1)"}
        assert cells & {"'=1+1", "'=SUM(1)"}
    assert list(pd.read_csv(tmp_path / "weights.csv").columns[-2:]) == ['x,"y"', "Nestlé"]


def test_an_earlier_export_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch):
    def fill_the_disk(result):
        raise OSError("No space left on device")

    export(run(random_market(9)), tmp_path)
    assert len(tables(run(random_market(5)), tmp_path)["wealth"]) == 5
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    monkeypatch.setattr(Result, "trades", property(fill_the_disk))
    with pytest.raises(OSError, match="No space"):
        export(run(random_market(7)), tmp_path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_export_takes_whatever_save_takes(tmp_path):
    result = run(random_market(9))[1]
    assert list(tables(result, tmp_path / "one")["summary"]["name"]) == [result.name]
    swept = sweep(random_market(600), "expert-weighted", {"eta": [0.5, 2]})
    trials = tables(swept, tmp_path / "sweep")["trials"]
    assert list(trials["log_wealth"]) == pytest.approx(list(swept.table["log_wealth"]))
    made = forecast([[1, 0], [1, 1], [0, 1]], [1, 1, 0], "halving")
    for given in made, [made]:
        files = tables(given, tmp_path / "forecast")
        assert list(files["losses"]["loss"]) == list(made.history["loss"])
        assert np.array_equal(files["weights"].iloc[:, 2:], made.weights)


@pytest.mark.parametrize("name", ["long_short", "balanced", "spent"])
def test_the_files_rebuild_the_account_to_the_cent(name, case, tmp_path):
    """Positions in money are carried forward from the orders and the relatives alone."""
    results, kinds = case(name), ["spread", "impact", "fee", "borrow", "margin"]
    files = tables(results, tmp_path)
    relatives = files["relatives"].iloc[:, 1:]
    for result in results:
        account, trades = (
            files[part].groupby("strategy").get_group(result.name) for part in ("account", "trades")
        )
        positions, cash = np.zeros(relatives.shape[1]), results.frictions.capital or 1
        rounds = zip(
            account.itertuples(), trades[relatives.columns].to_numpy(), relatives.to_numpy(), strict=True
        )
        for row, fractions, x in rounds:
            orders = fractions * (row.start + row.deposits)
            gains = (positions + orders) @ (x - 1)
            positions = (positions + orders) * x
            cash += row.deposits - orders.sum() + row.interest - sum(getattr(row, kind) for kind in kinds)
            if row.value == 0:  # The last withdrawal sold everything.
                break
            assert (gains, positions.sum() + cash) == pytest.approx((row.gains, row.value), rel=0, abs=0.005)
        assert account["value"].iloc[-1] == pytest.approx(result.value.iloc[-1], rel=1e-14)
    summary = files["summary"].set_index("name")
    assert (
        list(summary.index[summary["benchmark"]]) == [results.against] and results.against in files["wealth"]
    )


def test_an_export_never_replaces_what_the_run_read(tmp_path):
    market = random_market(30)
    export(run(market, "uniform-crp"), tmp_path)
    weights = pd.read_csv(tmp_path / "weights.csv").drop(columns="strategy").assign(date=market.closes[:-1])
    weights.to_csv(tmp_path / "weights.csv", index=False)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for results in (
        run(read(tmp_path / "relatives.csv", kind="relatives").select(["S0", "S1"]).with_cash()),
        run(market, mixture([read_weights(tmp_path / "weights.csv").named("mine"), "eg"])),
        run(market.between(market.closes[1]), against=tmp_path / "wealth.csv"),
    ):
        with pytest.raises(ReportError, match="the run reads it"):
            export(results, tmp_path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_file_of_the_users_beside_an_earlier_export_is_not_replaced(tmp_path):
    swept = sweep(random_market(600), "expert-weighted", {"eta": [0.5, 2]})
    assert export(swept, tmp_path) == export(swept, tmp_path)
    (tmp_path / "account.csv").write_text("Date,Balance\n2024-01-02,100\n")
    with pytest.raises(ReportError, match=r"account\.csv, which is not from an earlier export"):
        export(swept, tmp_path)
