"""The account beside cvxportfolio's simulator and bt, each pair timed back to back: account.py PEERS_PYTHON

logwealth's time is a whole warm `run` of a table of weights on a fresh market: the game, σ, the ledger and
the comparator. The peers' side runs in their environment: account.py CASE ASSETS. bt's value differs a
little, for it rebalances at each deposit, where ours follows the holdings inside the band.
"""

import logging
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from timing import best, heading, random_prices, show

EARLIER, CAPITAL, VOLUME, BAND = 370, 1e8, 1e8, 0.1
ROUNDS = {("cvxportfolio", 20): 1260, ("cvxportfolio", 500): 1260, ("bt", 20): 5040}
TITLES = {
    "cvxportfolio": "130/30 daily, with spreads, impact and a borrow fee",
    "bt": "Monthly deposits, with a band",
}

Work = Callable[[], float]


def long_short(assets: int) -> np.ndarray:
    longs = assets * 3 // 4
    return np.where(np.arange(assets) < longs, 1.3 / longs, -0.3 / (assets - longs))


def ours(case: str, prices: pd.DataFrame) -> Work:
    from logwealth.backtest import run
    from logwealth.data import Market
    from logwealth.strategies import weights_table

    market, assets = Market.from_prices(prices).with_signal("volume", 0 * prices + VOLUME), prices.shape[1]
    weights = long_short(assets) if case == "cvxportfolio" else np.full(assets, 1 / assets)
    table = pd.DataFrame(np.tile(weights, (len(prices), 1)), prices.index, prices.columns)
    rule = weights_table(table.iloc[EARLIER:], margin=case == "cvxportfolio")
    frictions: dict[str, Any] = {"cost_bps": 5, "impact": 1, "borrow_bps": 300}
    if case == "bt":
        frictions = {"deposits": "100000/monthly", "band": BAND / assets}

    def work() -> float:
        fresh = market.between(prices.index[EARLIER])
        return run(fresh, rule, capital=CAPITAL, **frictions)[0].value.iloc[-1]

    work()
    return work


def cvxportfolio(prices: pd.DataFrame) -> Work:
    import cvxportfolio as cvx

    returns = prices.pct_change().shift(-1).fillna(0).assign(cash=0.0)
    weights = pd.Series([*long_short(prices.shape[1]), 0.0], returns.columns)

    def work() -> float:
        with tempfile.TemporaryDirectory() as folder:
            simulator = cvx.MarketSimulator(
                returns=returns,
                volumes=0 * prices + VOLUME,
                costs=[cvx.TransactionCost(a=5e-4, b=1.0), cvx.HoldingCost(short_fees=3)],
                cash_key="cash",
                base_location=folder,
            )
            done = simulator.backtest(cvx.FixedWeights(weights), prices.index[EARLIER], initial_value=CAPITAL)
        return done.v.iloc[-1]

    return work


def bt(prices: pd.DataFrame) -> Work:
    import bt

    def work() -> float:
        steps = bt.algos
        pay = bt.AlgoStack(steps.RunMonthly(run_on_first_date=False), steps.CapitalFlow(1e5))
        due = steps.Or([steps.RunOnce(), pay, steps.RunIfOutOfBounds(BAND)])
        strategy = bt.Strategy("saving", [steps.SelectAll(), steps.WeighEqually(), due, steps.Rebalance()])
        test = bt.Backtest(strategy, prices.iloc[EARLIER:], initial_capital=CAPITAL, integer_positions=False)
        test.run()
        return test.strategy.values.iloc[-1]

    return work


def timed(work: Work) -> tuple[float, float]:
    values: list[float] = []
    return best(lambda: values.append(work()), least=1), values[-1]


def main(python: str) -> None:
    heading("The account", "Case", "Assets", "Peer", "Its round", "Ours", "Ratio", "Our value over its")
    for (case, assets), rounds in ROUNDS.items():
        seconds, value = timed(ours(case, random_prices(EARLIER + rounds, assets)))
        answer = subprocess.run([python, __file__, case, str(assets)], check=True, capture_output=True)
        theirs, their_value = map(float, answer.stdout.split()[-2:])
        times = (f"{1e6 * each / rounds:,.1f} µs" for each in (theirs, seconds))
        show(TITLES[case], assets, case, *times, f"{theirs / seconds:,.0f}", f"{value / their_value:.4f}")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        main(sys.argv[1])
    else:
        warnings.simplefilter("ignore")
        logging.disable()
        case, assets = sys.argv[1], int(sys.argv[2])
        peer = {"cvxportfolio": cvxportfolio, "bt": bt}[case]
        print(*timed(peer(random_prices(EARLIER + ROUNDS[case, assets], assets))))
