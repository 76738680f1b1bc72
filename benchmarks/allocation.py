"""The allocation rules beside skfolio's walk-forward, and on wide markets: allocation.py [PEERS_PYTHON]

Both sides refit the sample's 20 stocks 60 times, on 252 returns. logwealth's time is a whole warm `run`.
"""

import functools
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from timing import best, duration, heading, random_prices, show

RULES = ("risk-parity", "max-diversification", "min-variance:shrink=true,most=0.1", "hrp", "min-cvar")
WIDE = ("min-variance", "mean-variance", "max-diversification", "risk-parity", "min-variance:shrink=true")


def skfolio_side(path: str) -> None:
    """In the peers' environment: one time for each of the rules."""
    from skfolio import RiskMeasure, optimization
    from skfolio.model_selection import WalkForward, cross_val_predict
    from skfolio.moments import LedoitWolf
    from skfolio.prior import EmpiricalPrior

    warnings.simplefilter("ignore")
    shrunk = EmpiricalPrior(covariance_estimator=LedoitWolf())
    models = (
        optimization.RiskBudgeting(),
        optimization.MaximumDiversification(),
        optimization.MeanRisk(prior_estimator=shrunk, max_weights=0.1),
        optimization.HierarchicalRiskParity(),
        optimization.MeanRisk(risk_measure=RiskMeasure.CVAR),
    )
    returns, folds = pd.DataFrame(np.load(path) - 1), WalkForward(test_size=21, train_size=252)
    for model in models:
        print(best(functools.partial(cross_val_predict, model, returns, cv=folds), 0, least=2))


def beside_skfolio(python: str) -> None:
    from logwealth.backtest import run
    from logwealth.data import dataset

    market = dataset("sample").between("2018-01-02", "2022-12-28")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "relatives.npy")
        np.save(path, dataset("sample").between(end="2022-12-28").relatives[-252 - 60 * 21 :])
        theirs = subprocess.check_output([python, __file__, "--skfolio", path], text=True).split()
    heading("60 monthly refits of 20 assets", "Rule", "logwealth", "skfolio", "Ratio")
    for rule, peer in zip(RULES, map(float, theirs), strict=True):
        ours = best(functools.partial(run, market, rule, rebalance="monthly"))
        show(f"`{rule}`", duration(ours), duration(peer), f"{peer / ours:,.0f}")


def wide() -> None:
    from logwealth.backtest import run
    from logwealth.data import Market

    full, ragged = (Market.from_prices(random_prices(2500, 3000, gaps)) for gaps in (False, True))
    heading("2,500 × 3,000, solved at every close", "Rule", "Full", "Ragged")
    for rule in (*WIDE, "best-markowitz", "kelly", "momentum", "inverse-volatility"):
        for market in (full, ragged):
            run(market.head(20), rule)
        show(f"`{rule}`", *(duration(best(functools.partial(run, m, rule), 0.5, 1)) for m in (full, ragged)))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--skfolio"]:
        skfolio_side(sys.argv[2])
    else:
        if len(sys.argv) > 1:
            beside_skfolio(sys.argv[1])
        wide()
