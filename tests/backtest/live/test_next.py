import json

import numpy as np
import pandas as pd
import pytest
from markets import playable, random_market, random_prices

from logwealth.backtest import BacktestError, plan, run
from logwealth.data import Market
from logwealth.strategies import built_ins, crp, mixture, strategy


@pytest.mark.parametrize("rule", [rule for rule in playable() if not rule.hindsight], ids=str)
def test_the_answer_at_a_close_is_the_next_target_of_a_longer_backtest(rule):
    prices = random_prices(300, 4, seed=2)
    prices.iloc[:20, 1] = prices.iloc[100:104, 2] = prices.iloc[200:, 3] = np.nan

    def market(prices):
        return Market.from_prices(prices).with_cash().with_risk_free(0)

    targets = run(market(prices), rule, cost_bps=10)[0].targets
    for t in 21, 102, 290:
        answer = plan(market(prices.iloc[: t + 1]), rule, cost_bps=10, end=prices.index[t])
        assert answer.close == prices.index[t]
        np.testing.assert_array_equal(answer.weights, targets.loc[prices.index[t + 1]])


@strategy
def holding_on_odd_days(game):
    for t in game.rounds():
        if t % 2:
            game.hold()
        else:
            game.play(np.arange(game.assets) == t % 3)


def with_members(prices):
    spells = [("S0", None, None), ("S1", None, "2020-02-12"), ("S2", "2020-01-21", None), ("S3", None, None)]
    volume = pd.DataFrame(1e8, prices.index, prices.columns)
    market = Market.from_prices(prices).with_risk_free(0.03).with_signal("volume", volume)
    return market.with_members(pd.DataFrame(spells, columns=["ticker", "start", "end"]))


@pytest.mark.parametrize(
    ("rule", "frictions"),
    [
        ("olmar", {"rebalance": "monthly"}),
        ("momentum:window=5,top=2", {"rebalance": "month-end", "cost_bps": 30}),
        ("momentum:window=5,top=2", {"rebalance": "weekly", "delay": 1}),
        ("olmar", {"rebalance": "week-end", "delay": 3}),
        ("olmar", {"delay": 1}),
        ("uniform-crp", {"band": 0.02, "cost_bps": {"S0": 5, "S1": 10, "S2": 20, "S3": 40}}),
        ("uniform-crp", {"rebalance": "quarterly", "capital": 1e6, "deposits": "50000/weekly", "fee": 5}),
        ("eg:eta=5+long-short", {"rebalance": "weekly", "capital": 1e6, "impact": 1, "borrow_bps": 300}),
        (mixture(["olmar", "uniform-crp"]), {"rebalance": "weekly", "cost_bps": 20}),
        (holding_on_odd_days, {"cost_bps": 10}),
    ],
    ids=str,
)
def test_someone_who_follows_next_every_day_holds_what_the_longer_backtest_does(rule, frictions):
    prices = random_prices(50, 4, seed=3)
    longer = run(with_members(prices), rule, **frictions)[0]
    late, account = min(longer.frictions.delay, 1), longer.simulator.execute(longer.record, by_asset=True)
    for t in range(4, 49):
        day, before = prices.index[t], longer.weights.iloc[t - 1 + late]
        # What the backtest holds before the trade in question, in shares.
        money, then = longer.value.iloc[t - 2 + late] * account.kept[t - 1 + late], t - 1 + late
        money += account.deposits[then] * account.kept[then]
        scale = 1 if longer.frictions.capital else 1e6
        holdings = dict(scale * money * before / prices.iloc[then])
        cash = scale * longer.value.iloc[t - 1] * (account.kept[t] if late else 1)
        holdings["cash"] = cash - pd.Series(holdings) @ prices.iloc[t] + account.deposits[t]
        settings = frictions | {"end": day, "fractional": True}
        answer = plan(with_members(prices.iloc[: t + 1]), rule, holdings, **settings)
        assert answer.due == account.due[t + late]
        if late and not longer.market.listed[t + 1, 1] and longer.market.listed[t, 1]:
            continue  # Nobody knows yet that S1 leaves tomorrow.
        after = answer.orders.table["weight"].reindex(prices.columns, fill_value=0)
        for weights in answer.weights, after:
            drifted = weights * longer.market.relatives[t] ** late
            expected = longer.weights.iloc[t + late]
            np.testing.assert_allclose(drifted / (drifted.sum() if late else 1), expected, atol=1e-5)
        if not late:
            paid = scale * account.opening[t] * (1 - account.kept[t])
            assert answer.orders.costs == pytest.approx(paid, rel=1e-3, abs=0.01)


def test_mid_month_cash_buys_what_the_backtest_holds_and_a_missed_day_is_made_up():
    prices = pd.DataFrame({"A": [10, 10, 30], "B": [10, 10, 10]}, pd.bdate_range("2024-01-31", periods=3))

    def answer(holdings, **more):
        return plan(prices, "uniform-crp", holdings, rebalance="monthly", end="2024-02-02", **more)

    fresh = answer({"cash": 1200})
    assert (fresh.due, fresh.weights.tolist()) == (False, [0.75, 0.25])
    assert fresh.orders.table["order"].tolist() == [30, 30]
    assert "since its trade of 2024-01-31" in fresh.notes[0]  # On the first there was nothing to trade.
    missed = answer({"B": 120, "cash": 0}).orders
    assert (missed.table["order"].tolist(), missed.distance) == ([0, 0], 0.75)
    assert "75.0% away from the target. catch_up=True gives" in missed.notes[0]
    assert answer({"B": 120, "cash": 0}, catch_up=True).orders.table["order"].tolist() == [30, -90]
    assert "catch_up" not in answer({"A": 30, "B": 30, "cash": 0}).orders.notes[0]
    with pytest.raises(BacktestError, match="need holdings="):
        answer(None, catch_up=True)


@pytest.mark.parametrize(("shares", "orders"), [(62, [0, 0]), (70, [-10, 10])])
def test_a_band_is_judged_by_your_own_weights(shares, orders):
    flat = Market.from_prices(pd.DataFrame({"A": [1.0] * 3, "B": [1.0] * 3}))
    answer = plan(flat, crp(weights={"A": 0.6, "B": 0.4}), {"A": shares, "B": 100 - shares}, band=0.05)
    assert answer.orders.table["order"].tolist() == orders


def test_a_first_row_of_weights_in_mid_month_is_the_first_purchase():
    prices = random_prices(30, 2, volatility=0.1)
    row = pd.DataFrame({"S0": [0.2], "S1": [0.8]}, prices.index[-1:])
    answer = plan(prices, row, rebalance="monthly", end=prices.index[-1])
    assert (answer.due, answer.weights.tolist()) == (True, [0.2, 0.8])


def test_a_backtest_without_money_is_not_followed():
    prices, end = random_prices(30, 2), "2020-02-12"
    with pytest.raises(BacktestError, match="no money left after 2020-02-03"):
        plan(prices, "crp", rebalance="monthly", capital=100, deposits="-500/monthly", end=end)


@strategy
def by_score(game):
    for _ in game.rounds():
        score = game.signal("score")
        game.play(score / score.sum())


@pytest.mark.parametrize("rule", [by_score, mixture([by_score, "olmar"])], ids=str)
def test_a_stale_signal_is_refused_if_it_is_read(rule):
    prices = random_prices(60, 2)
    market = Market.from_prices(prices).with_signal("score", prices.iloc[:30])
    with pytest.raises(BacktestError, match="signal score is stale: its newest value is of 2020-02-11"):
        plan(market, rule, end=prices.index[-1])
    assert plan(market, rule, end="2020-02-11").due
    assert plan(market, "olmar", end=prices.index[-1]).due


def test_a_plan_shows_as_a_table():
    market = Market.from_prices(pd.DataFrame({"<A>": [1234.56] * 2, "B": [1e-5] * 2}))
    assert "&lt;A&gt;" in plan(market, "crp")._repr_html_()
    answer = plan(market, "crp", {"cash": 1e6, "GONE": 1})
    for words in "<table", "1,234.56", "0.00001", "50,000,000,000", "GONE":
        assert words in answer._repr_html_()
    assert "GONE" in repr(answer)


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
        with pytest.raises(BacktestError, match=f"stale.*end=.{old.index[-1]:%Y-%m-%d}"):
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


def test_orders_that_open_and_close_shorts(cli, files, tmp_path):
    (tmp_path / "w.csv").write_text("date,AA,BB\n2024-02-01,-0.5,1.5\n")
    (tmp_path / "s.csv").write_text("ticker,shares\nBB,-10\ncash,1500\n")
    shorting = *files, "--weights", "w.csv", "--margin"
    shown = cli(*shorting, "--holdings", "h.csv").out
    assert "sell 100, short 75" in shown
    assert "buy 90" in shown
    assert "-50.00%" in cli(*shorting).out
    assert "cover 10, buy 10" in cli(*files, "-s", "crp", "--holdings", "s.csv").out


def test_the_command_takes_every_friction_and_its_advice_works(cli, files):
    yearly = *files, "-s", "crp", "--holdings", "h.csv", "--rebalance", "yearly"
    assert "--catch-up" in cli(*yearly).out
    assert "after costs of 6.00" in cli(*yearly, "--catch-up", "--fee", 3, "--capital", 3000).out


@pytest.mark.parametrize("delay", [0, 1])
def test_a_table_gives_orders_at_its_rows_alone_and_says_what_is_yet_to_come(delay):
    prices, held = random_prices(40, 2), {"S0": 100, "cash": 0}
    table = pd.DataFrame({"S0": [0.9, 0.5], "S1": [0.1, 0.5]}, prices.index[[0, 30]])
    before, at, after = (plan(prices, table, held, end=prices.index[t], delay=delay) for t in (29, 30, 31))
    assert [(one.due, one.orders.table["order"].any()) for one in (before, at, after)] == [
        (False, False), (True, True), (False, False),
    ]  # fmt: skip
    assert f"The row of {prices.index[30]:%Y-%m-%d} is after the last close" in before.notes[1]


def test_a_table_that_wants_an_unlisted_asset_is_noted_and_buys_it_when_it_lists():
    prices = random_prices(40, 2)
    prices.iloc[:20, 1] = np.nan
    table = pd.DataFrame({"S0": [0.5], "S1": [0.5]}, prices.index[:1])
    assert f"not listed, first S1 on {prices.index[0]:%Y-%m-%d}" in run(prices, table).notes[0]
    assert [plan(prices, table, end=prices.index[t]).due for t in (20, 21)] == [True, False]


def test_holdings_outside_the_band_go_to_the_target_though_the_backtest_is_inside():
    prices = pd.DataFrame({"A": [1, 1, 1.1], "B": 1.0}, pd.bdate_range("2020-01-01", periods=3))
    answer = plan(prices, "uniform-crp", {"A": 10_000, "B": 1000, "cash": 0}, band=0.05, end=prices.index[-1])
    assert answer.due and answer.orders.table["weight"].tolist() == pytest.approx([0.5, 0.5], abs=1e-3)
    assert answer.notes == ("The backtest is within the band, but your holdings are not.",)


def test_a_withdrawal_that_is_due_is_named():
    prices, terms = random_prices(40, 2), {"capital": 1e4, "deposits": "-500/monthly", "end": "2020-02-03"}
    assert "A withdrawal of 500.00 is due" in plan(prices, "uniform-crp", {"cash": 1e4}, **terms).notes[0]


def test_a_tables_purchase_that_a_halt_blocked_is_due_when_the_backtest_makes_it():
    prices = random_prices(40, 2)
    prices.iloc[20:22, 1] = np.nan
    table = pd.DataFrame({"S0": [1, 0.5], "S1": [0, 0.5]}, prices.index[[0, 20]])
    assert list(np.flatnonzero(run(prices, table)[0].traded > 1e-12)) == [0, 22]
    assert [plan(prices, table, end=prices.index[t]).due for t in (21, 22, 23)] == [False, True, False]
