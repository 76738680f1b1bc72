"""The peers' side of `against_peers.py`. It runs in their environment: peers.py NAME PRICES.npy"""

import logging
import sys
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from timing import best

COST = 0.001
UNIVERSAL_PORTFOLIOS = {
    "eg": ("EG", {"eta": 0.05}),
    "ons": ("ONS", {}),
    "best-crp": ("BCRP", {}),
    "universal": ("UP", {"eval_points": 10_000}),
    "pamr": ("PAMR", {}),
    "wmamr": ("WMAMR", {}),
    "olmar": ("OLMAR", {}),
    "cwmr": ("CWMR", {}),
    "tco": ("TCO1", {"trx_fee_pct": COST}),
    "rprt": ("RPRT", {}),
    "rmr": ("RMR", {"eps": 5}),
    "anticor-window": ("Anticor", {"window": 30}),
    "corn": ("CORN", {"window": 5, "rho": 0.1}),
}


def vectorbt_crp(prices: pd.DataFrame) -> Callable[[], object]:
    import vectorbt

    options = {"size_type": "targetpercent", "group_by": True, "cash_sharing": True, "call_seq": "auto"}

    def work() -> object:
        return vectorbt.Portfolio.from_orders(prices, 1 / prices.shape[1], fees=COST, **options).value()

    work()  # It compiles too.
    return work


def bt_monthly(prices: pd.DataFrame, best_three: bool = False) -> Callable[[], object]:
    import bt

    choice = [bt.algos.SelectMomentum(3, pd.DateOffset(days=83))] * best_three  # 60 closes.
    steps = (
        bt.algos.RunMonthly(),
        bt.algos.SelectAll(),
        *choice,
        bt.algos.WeighEqually(),
        bt.algos.Rebalance(),
    )
    options = {"commissions": lambda shares, price: abs(shares) * price * COST, "integer_positions": False}
    options["initial_capital"] = 100.0  # bt fails to size the orders of a fortune.
    return lambda: bt.Backtest(bt.Strategy("crp", list(steps)), prices, **options).run()


def universal_portfolios(name: str, prices: pd.DataFrame) -> Callable[[], object]:
    from universal import algos

    algorithm, settings = UNIVERSAL_PORTFOLIOS[name]
    return lambda: getattr(algos, algorithm)(**settings).run(prices, log_progress=False).total_wealth


def main(name: str, path: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable()
    table = np.load(path)
    prices = pd.DataFrame(table, pd.bdate_range("1962-07-02", periods=len(table))).rename(columns=str)
    others = {
        "vectorbt": vectorbt_crp,
        "bt": bt_monthly,
        "bt best three": partial(bt_monthly, best_three=True),
    }
    work = others[name](prices) if name in others else universal_portfolios(name, prices)
    print(best(work, seconds=2, least=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
