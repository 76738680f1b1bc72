import json

import pandas as pd
import pytest
from markets import random_prices

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import weights_table

PRICES = random_prices(assets=2).rename_axis("Date")
BY_ASSET = {"S0": 2, "S1": 90}
BY_DATE = pd.DataFrame({"S0": [2, 50], "S1": [90, 90]}, pd.to_datetime(["2020-01-01", "2020-03-02"]))


@pytest.fixture
def account(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PRICES.to_csv("prices.csv")

    def call(*options, file=""):
        (tmp_path / "table.csv").write_text(file)
        return cli("run", "--file", "prices.csv", "-s", "uniform-crp", "--json", *options)

    return call


@pytest.mark.parametrize(
    ("text", "costs"),
    [
        ("ticker,cost_bps\nS0,2\ns1,90\n", BY_ASSET),
        ("S0,2\nS1,90\n", BY_ASSET),
        ("Symbol;Name;ADV;Cost (bps)\nS0;One;100;2,0\nS1;Two;200;90,0\n", BY_ASSET),
        ("S0,S1\n2,90\n", BY_ASSET),
        ("Date,S0,S1\n2020-01-01,2,90\n2020-03-02,50,\n", BY_DATE),
        ("date,ticker,bps\n2020-01-01,S0,2\n2020-01-01,S1,90\n2020-03-02,S0,50\n", BY_DATE),
        ("date,cost_bps\n2020-01-01,2\n2020-03-02,50\n", BY_DATE["S0"]),
    ],
)
def test_costs_from_a_file(account, text, costs):
    found = json.loads(account("--costs", "table.csv", file=text).out)["strategies"][0]
    assert found["final_wealth"] == run(PRICES, "uniform-crp", cost_bps=costs)[0].final_wealth


def test_deposits_from_a_file_add_up_by_close(account):
    text = "Date,Amount,Note\n2020-02-01,100,bonus\n2020-02-03,50,pay\n2020-04-01,-500,car\n"
    found = json.loads(account("--capital", 1000, "--deposits", "table.csv", file=text).out)["strategies"][0]
    expected = run(PRICES, "uniform-crp", capital=1000, deposits={"2020-02-03": 150, "2020-04-01": -500})[0]
    assert (found["value"], found["irr"]) == pytest.approx((expected.value.iloc[-1], expected.irr))


def test_every_option_reaches_the_ledger(account):
    volume = PRICES * 1e4
    volume.to_csv("volume.csv")
    frictions = {
        **{"cost_bps": 5, "rebalance": "week-end", "delay": 1, "band": 0.01, "capital": 1e5},
        **{"deposits": "-100/monthly", "impact": 1, "fee": 2, "borrow_bps": 300, "margin_bps": 100},
    }
    options = [word for name, value in frictions.items() for word in (f"--{name.replace('_', '-')}", value)]
    options += "--weights", "table.csv", "--margin", "--risk-free", 0.03, "--signal", "volume=volume.csv"
    found = json.loads(account(*options, file="Date,S0,S1\n2020-01-01,1.8,-0.3\n").out)
    market = Market.from_prices(PRICES).with_risk_free(0.03).with_signal("volume", volume)
    table = weights_table(pd.DataFrame({"S0": 1.8, "S1": -0.3}, PRICES.index[:1]), margin=True)
    assert frictions.items() <= found["settings"].items()
    assert found["strategies"][1]["costs"] == pytest.approx(
        run(market, table, **frictions)[0].costs.sum().to_dict()
    )
    assert min(found["strategies"][1]["costs"].values()) > 0


@pytest.mark.parametrize(
    ("options", "text", "words"),
    [
        ("--fee 1", "", "--fee needs the account's size. Give it, as in --capital 1000000"),
        ("--band 5", "", "--band must be a weight"),
        ("--capital 100 --impact 1", "", "--signal volume=FILE"),
        ("--capital 100 --deposits 1.5", "", "such as 1000/monthly"),
        ("--capital 100 --deposits none.csv", "", "no file none.csv"),
        ("--capital 100 --deposits table.csv", "date,withdrawal\n2020-02-03,5\n", "withdrawal is negative"),
        ("--costs table.csv --cost-bps 5", "S0,2\nS1,9\n", "not both"),
        ("--costs table.csv", "ticker,cost\nS0,0.0002\nS1,0.0009\n", "For 0.05%, write 5"),
        ("--costs table.csv", "ticker,cost\nS0,0.02%\nS1,0.09%\n", "For 0.05%, write 5"),
        ("--costs table.csv", "ticker,cost %\nS0,0.2\nS1,0.9\n", "one named cost_bps"),
        ("--costs table.csv", "ticker,cost\nS0,2\nS1,\n", "no cost for S1"),
        ("--costs table.csv", "ticker,cost\nS0,2\nS0,3\nS1,9\n", "S0 has two costs"),
        ("--margin", "", "--margin is for --weights"),
        ("--weights table.csv", "Date,S0,S1\n2020-01-01,1.3,-0.3\n", "To go short, add --margin"),
        ("--weights table.csv --margin", "Date,S0,S1\n2020-01-01,1,1\n", "as in --risk-free 0.03"),
    ],
)
def test_a_bad_option_gets_one_message(account, options, text, words):
    refusal = account(*options.split(), file=text)
    assert (refusal.code, refusal.out) == (1, "") and words in " ".join(refusal.err.split())
