"""A run's tables and sentences, the same in the terminal and in reports."""

import math
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from ..backtest import NOISE, Result, Results, risk_summary, trailing_returns
from ..common import printable, some
from ..strategies import WeightsTable
from .formatting import MISSING, money_text, number_text, percent_text, wealth_text

Figures = dict[str, list[str]]
"""Each heading of a table, with a cell for each result."""

STAKE = 10_000
"""What a run without a capital is said to start with."""
KEPT = "~"
_RISK = {
    "volatility": ("volatility\na year", percent_text),
    "sharpe": ("Sharpe", number_text),
    "sortino": ("Sortino", number_text),
    "max_drawdown": ("max\ndrawdown", percent_text),
    "calmar": ("Calmar", number_text),
    "value_at_risk": ("value\nat risk", lambda loss: percent_text(loss, 2)),
    "expected_shortfall": ("expected\nshortfall", lambda loss: percent_text(loss, 2)),
}
_RELATIVE = {
    "beta": ("beta", number_text),
    "alpha": ("alpha\na year", percent_text),
    "alpha_t": ("t of\nalpha", number_text),
    "tracking_error": ("tracking\nerror", percent_text),
    "information_ratio": ("information\nratio", number_text),
    "up_capture": ("up\ncapture", lambda share: percent_text(share, 0)),
    "down_capture": ("down\ncapture", lambda share: percent_text(share, 0)),
}
_PERIODS = {
    **{"1m": "1 month", "3m": "3 months", "ytd": "year\nto date", "1y": "1 year"},
    **{f"{years}y": f"{years} years,\na year" for years in (3, 5, 10)},
}
_COSTS = {"fee": "order\nfees", "borrow": "borrow\nfees", "margin": "margin\nspread"}


def headline_figures(results: Results) -> Figures:
    return {
        "CAGR": [percent_text(result.cagr) for result in results],
        "Sharpe": [number_text(result.sharpe) for result in results],
        "max\ndrawdown": [percent_text(result.max_drawdown) for result in results],
        "turnover\na year": [number_text(result.turnover, 1) for result in results],
        "break-\neven bp": [break_even_text(result) for result in results],
        "regret": [number_text(result.final_regret) for result in results],
    }


def break_even_text(result: Result) -> str:
    if result.is_benchmark or math.isnan(result.break_even_bps):
        return MISSING
    return KEPT * result.keeps_decisions("cost_bps") + number_text(result.break_even_bps, 1)


def risk_figures(results: Results, names: Iterable[str] = _RISK) -> Figures:
    summary, columns = risk_summary(results), _RISK | _RELATIVE
    return {columns[name][0]: [columns[name][1](figure) for figure in summary[name]] for name in names}


def relative_figures(results: Results) -> Figures:
    return risk_figures(results, _RELATIVE)


def trailing_figures(results: Results) -> Figures:
    table = pd.DataFrame([trailing_returns(result) for result in results]).dropna(axis=1, how="all")
    return {_PERIODS[str(period)]: [*map(percent_text, returns)] for period, returns in table.items()}


def money_figures(results: Results) -> Figures:
    """From the start to the end of each account."""

    def amounts(result: Result) -> dict[str, float]:
        statement, flows = result.statement, result.account.deposits
        return {
            "start": result.account.capital,
            "deposits": flows.clip(0).sum(),
            "withdrawn": -flows.clip(None, 0).sum(),
            "gains": statement["gains"].to_numpy().sum(),
            "interest": statement["interest"].to_numpy().sum(),
            "costs": result.costs.to_numpy().sum(),
            "value": result.account.value[-1],
        }

    return _in_money(results, amounts, "value") | {"IRR": [percent_text(result.irr) for result in results]}


def cost_figures(results: Results) -> Figures:
    def amounts(result: Result) -> dict[str, float]:
        costs = result.costs.sum()
        return costs.rename(_COSTS).to_dict() | {"all costs": costs.sum()}

    yearly = [percent_text(cost_rate(result), 2) for result in results]
    kinds = _in_money(results, amounts, "all costs")
    return dict(list(kinds.items())[: 1 if len(kinds) == 2 else None]) | {
        "share of the\naccount, a year": yearly
    }


def cost_rate(result: Result) -> float:
    """Costs as a share of the account, in a year."""
    account = result.account
    return float((account.charged + account.costs["borrow"] + account.costs["margin"]).sum()) / result.years


def _in_money(results: Results, amounts: Callable[[Result], dict[str, float]], total: str) -> Figures:
    """Without the kinds of amount that nobody has."""
    with np.errstate(invalid="ignore", over="ignore"):
        table = pd.DataFrame([amounts(result) for result in results]) * unit_of(results)
    kinds = [str(kind) for kind in table if kind == total or np.any(abs(table[kind].to_numpy()) > NOISE)]
    return {kind: [*map(money_text, table[kind])] for kind in kinds}


def unit_of(results: Results | Result) -> float:
    """What turns an account's amounts into the money that is shown."""
    return 1 if results.frictions.capital else STAKE


def terms_text(results: Results) -> str:
    """The frictions. A table of weights trades on its own dates, however often the calendar would let it."""
    own = [result.strategy for result in results if not (result.is_benchmark or result.hindsight)]
    tables = own and all(isinstance(strategy, WeightsTable) for strategy in own)
    return str(results.frictions).replace("every round", "on the weights' dates", bool(tables))


def rival_of(results: Results) -> str:
    """Whom alpha, beta and the break-even cost are measured against."""
    return printable(results.against) if results.benchmark else "buy-and-hold"


def risk_free_note(results: Results) -> str:
    return f"over a risk-free rate of {results.market.risk_free_text}"


def nats_note(regret: float = math.nan) -> str:
    """What nats mean in wealth, with a regret for the example."""
    if not 0.0005 <= abs(regret) < math.inf:
        return "A nat is a factor of 2.72 in wealth."
    if regret > math.log(1000) or regret < 0:
        share = f"{wealth_text(-regret)} times"
    else:
        share = percent_text(math.exp(-regret), 0 if regret > 0.1 and regret < 2.3 else 1) + " of"
    side = "behind" if regret > 0 else "ahead"
    return (
        f"A nat is a factor of 2.72 in wealth: {gap_text(regret)} nats {side} is {share} the other's wealth."
    )


def gap_text(regret: float) -> str:
    return number_text(abs(regret), 2 if abs(regret) >= 0.1 else 3)


def comparator_note(results: Results) -> str:
    """Names the best stock, and says how regret counts what is not always listed."""
    market, note = results.market, f"The best stock is {printable(results.best_stock)}."
    if results.against == "best-stock" and not market.listed[:-1].all():
        return (
            f"{note} Stocks have different lives here, so regret compares each with the strategy over the "
            "rounds in which it was listed, and takes the largest gap."
        )
    return f"{note} {lives_note(results)}".strip()


def lives_note(results: Results) -> str:
    benchmark = results.benchmark
    if benchmark is None or benchmark.strategy or benchmark.market.listed[:-1].all():
        return ""
    return (
        f"{rival_of(results)} is not always listed: regret counts only the rounds in which it is, and the "
        "other figures take it to earn nothing outside them."
    )


def kept_note(results: Results, *frictions: str) -> str:
    if not any(result.keeps_decisions(friction) for result in results for friction in frictions):
        return ""
    return (
        f"{KEPT} keeps the decisions of the run: they depend on the terms of trading, but take too long to "
        "make again. A run on the other terms may differ."
    )


def basis_of(result: Result) -> str:
    return "net" if result.guarantee and result.guarantee.net else "paper"


def caveat_notes(results: Results) -> list[str]:
    """Why a mixture's guarantee does not extend to net wealth."""
    names: dict[str, list[str]] = {}
    for result in results:
        if result.guarantee and result.guarantee.caveat:
            names.setdefault(result.guarantee.caveat, []).append(result.name)
    return [
        f"No net guarantee for {some(who, 3)}, because {why}: the paper bound is shown."
        for why, who in names.items()
    ]
