import json

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices

from logwealth.backtest import BacktestError, plan, run
from logwealth.data import Market
from logwealth.strategies import built_ins


@pytest.mark.parametrize("rule", [rule for rule in built_ins() if not rule.hindsight], ids=str)
def test_the_answer_at_a_close_is_the_next_target_of_a_longer_backtest(rule):
    prices = random_prices(300, 4, seed=2)
    prices.iloc[:20, 1] = prices.iloc[100:104, 2] = prices.iloc[200:, 3] = np.nan
    targets = run(prices, rule, cost_bps=10)[0].targets
    for t in 21, 102, 290:
        answer = plan(prices.iloc[: t + 1], rule, cost_bps=10, end=prices.index[t])
        assert answer.close == prices.index[t]
        np.testing.assert_array_equal(answer.weights, targets.loc[prices.index[t + 1]])


@pytest.mark.parametrize("rule", [rule for rule in built_ins() if rule.hindsight], ids=str)
def test_hindsight_is_refused(cli, rule):
    refused = cli("next", "-s", rule.name, "--end", "2022-12-28")
    assert (refused.code, refused.out) == (1, "")
    assert "uses hindsight" in refused.err
    with pytest.raises(BacktestError, match="uses hindsight"):
        plan(random_market(), rule)


def ending(days_ago, step="D"):
    prices = random_prices(30, 2)
    last = pd.Timestamp.now().normalize() - pd.Timedelta(days=days_ago)
    return prices.set_axis(pd.date_range(end=last, periods=len(prices), freq=step))


def test_stale_prices_need_an_end_that_means_them():
    assert plan(ending(4), "olmar").close == ending(4).index[-1]
    assert plan(ending(4), "olmar", end="2200-01-01").close == ending(4).index[-1]
    old = ending(10)
    for end in None, "2200-01-01":
        with pytest.raises(BacktestError, match=f"stale.*--end {old.index[-1]:%Y-%m-%d}"):
            plan(old, "olmar", end=end)
    assert plan(old, "olmar", end=old.index[-1]).close == old.index[-1]
    assert plan(old, "olmar", end=old.index[9]).weights.equals(run(old.iloc[:10], "olmar")[0].next_weights)


def test_monthly_weights_keep_for_a_month_but_share_prices_do_not():
    monthly = ending(20, "30D")
    assert plan(monthly, "uniform-crp").weights.tolist() == [0.5, 0.5]
    with pytest.raises(BacktestError, match="stale"):
        plan(monthly, "uniform-crp", {"cash": 1000})


def test_a_market_without_dates_or_prices():
    market = Market.from_relatives([[1.5, 0.5]])
    assert plan(market, "buy-and-hold").to_dict()["weights"] == pytest.approx(
        {"asset0": 0.75, "asset1": 0.25}
    )
    with pytest.raises(BacktestError, match="need share prices"):
        plan(market, "buy-and-hold", {"cash": 100})


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.csv").write_text("date,AA,BB\n2024-01-30,10,40\n2024-01-31,12,45\n2024-02-01,20,50\n")
    (tmp_path / "h.csv").write_text("ticker,shares\nAA,100\ncash,1000\n")
    return "next", "--file", "p.csv", "--kind", "prices", "--end", "2024-02-01"


def test_the_command_states_its_close_and_its_orders(cli, files):
    arguments = (*files, "-s", "uniform-crp", "--holdings", "h.csv", "--cost-bps", 100)
    shown = cli(*arguments).out
    assert "close of 2024-02-01" in shown
    assert "sell 25" in shown
    assert "buy 29" in shown
    (answer,) = json.loads(cli(*arguments, "--json").out)["strategies"]
    assert answer["weights"] == {"AA": 0.5, "BB": 0.5}
    assert [order["order"] for order in answer["orders"]] == [-25, 29]
    assert answer["cash_after"] == pytest.approx(1000 + 500 * 0.99 - 1450 * 1.01)


def test_the_command_refuses_the_old_sample_unless_told(cli):
    assert "--end 2022-12-28" in cli("next").err
    answer = json.loads(cli("next", "--end", "2022-12-28", "--json").out)
    assert answer["close"] == "2022-12-28"
    assert "best-stock" not in [each["name"] for each in answer["strategies"]]


def test_orders_follow_one_strategy_or_the_mixture(cli, files):
    both = (*files, "-s", "olmar", "-s", "pamr")
    assert len(json.loads(cli(*both, "--json").out)["strategies"]) == 2
    assert "one strategy" in cli(*both, "--holdings", "h.csv").err
    assert "mixture:by=buy-and-hold" in cli(*both, "--holdings", "h.csv", "--mix", "buy-and-hold").out


def test_a_calendar_trades_only_at_the_first_close_of_its_period(cli, files):
    def orders(calendar):
        shown = cli(*files, "-s", "crp", "--holdings", "h.csv", "--rebalance", calendar, "--json")
        return [order["order"] for order in json.loads(shown.out)["strategies"][0]["orders"]]

    assert orders("monthly") == [-25, 30]
    assert orders("yearly") == [0, 0]


def test_one_row_of_weights_for_the_last_close_gives_orders(cli, files, tmp_path):
    (tmp_path / "w.csv").write_text("date,AA,BB\n2024-02-01,0.2,0.8\n")
    (answer,) = json.loads(cli(*files, "--weights", "w.csv", "--holdings", "h.csv", "--json").out)[
        "strategies"
    ]
    assert [order["after"] for order in answer["orders"]] == [30, 48]
