"""The results of one run, side by side."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import pandas as pd

from ..common import html_table, suggest, when
from ..data import Market
from ..strategies import Guarantee, Record, Strategy, StrategyError, best_stock, resolve
from ..strategies.core import Rule, distinct
from .comparators import Holding
from .errors import UnknownResult
from .frictions import Frictions
from .result import Result, page_one
from .simulator import Simulator

_FIGURES = ("cagr", "volatility", "sharpe", "max_drawdown", "turnover", "break_even_bps")


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    simulator: Simulator
    results: tuple[Result, ...]

    @property
    def market(self) -> Market:
        return self.simulator.market

    @property
    def frictions(self) -> Frictions:
        return self.simulator.frictions

    @property
    def against(self) -> str:
        """The comparator's name."""
        return str(self.simulator.against)

    @cached_property
    def benchmark(self) -> Result | None:
        """The comparator's own result, if it can be held. A ticker or an index is held free of costs."""
        simulator, against = self.simulator, self.simulator.against
        if isinstance(against, Holding):
            money = Frictions(capital=self.frictions.capital, deposits=self.frictions.deposits, delay=0)
            alone = Simulator(against.market, money, against, simulator.origin or simulator)
            record = Record.of(alone.arena, against.market.listed.astype(float))
            return Result.of(against.name, alone, record, description="The benchmark, held free of costs.")
        if isinstance(against, Strategy):
            among = (result for result in self if result.strategy == against)
            return replace(next(among, None) or Result.play(against, simulator), name=against.name)
        return None

    @cached_property
    def with_benchmark(self) -> "Results":
        """The same, with the benchmark as one more result unless it is among them."""
        if self.benchmark is None or any(result.is_benchmark for result in self):
            return self
        name = distinct([*(result.name for result in self), self.benchmark.name])[-1]
        benchmark = self.benchmark if name == self.benchmark.name else replace(self.benchmark, name=name)
        return Results(self.simulator, (*self, benchmark))

    @property
    def best_stock(self) -> str:
        """The asset that grew most while it was listed."""
        rule: Any = best_stock
        return rule.solve((self.simulator.origin or self.simulator).arena).details["asset"]

    @property
    def notes(self) -> tuple[str, ...]:
        """What happened in the run, beyond the market's own notes."""
        notes = [*self.simulator.ledger.notes, *(note for result in self for note in result.record.notes)]
        for result in self if self.frictions.deposits is None else self.with_benchmark:
            if (close := result.out_of_money) is not None:
                how = "was ruined" if result.final_wealth == 0 else "ran out of money"
                notes.append(f"{result.name} {how} {'on' if self.market.dated else 'at'} {when(close)}.")
        return tuple(dict.fromkeys(notes))

    @property
    def ln_n(self) -> float:
        return math.log(len(self.market.assets))

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str | Rule) and bool(self._matching(key))

    def __getitem__(self, key: int | str | Rule) -> Result:
        """By position, by name, by any spec of the same strategy, or by a bare name that only one has."""
        if isinstance(key, Integral | int):
            return self.results[int(key)]
        if found := self._matching(key):
            return found[0]
        names = [result.name for result in self]
        raise UnknownResult(f"No result is called {key}.{suggest(str(key), names)} There are: {names}")

    def _matching(self, key: str | Rule) -> list[Result]:
        found = [result for result in self if result.name == key]
        if not found:
            with contextlib.suppress(StrategyError):
                rule = resolve(key)
                found = [result for result in self if result.strategy == rule]
        family = [result for result in self if result.name.partition(":")[0] == key]
        return found or (family if len(family) == 1 else [])

    def summary(self) -> pd.DataFrame:
        """One row a strategy. The last five columns describe its guarantee, in the last round."""
        rows = []
        marked = any(result.keeps_decisions("cost_bps") for result in self)
        for result in self:
            kept = {"break_even_keeps_decisions": result.keeps_decisions("cost_bps")} if marked else {}
            claim = _claim(result.guarantee) or {}
            promised = {"guarantee": claim.get("against"), "guarantee_regret": claim.get("regret", math.nan)}
            limits = {key: claim.get(key, math.nan) for key in ("bound", "slack")}
            rows.append(_figures(result) | kept | promised | limits | {"held": claim.get("held")})
        return pd.DataFrame(rows, pd.Index([row.pop("name") for row in rows], name="name"))

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`. A number that is not finite is None."""
        market = self.market
        return plain(
            {
                "market": market_dict(market),
                "settings": self.frictions.to_dict()
                | {"against": self.against, "risk_free": market.risk_free_text},
                "best_stock": self.best_stock,
                "notes": self.notes,
                "benchmark": self.benchmark and _facts(self.benchmark),
                "strategies": [_facts(result) for result in self],
            }
        )

    def plot(self, title: str | None = None) -> Any:
        """Page one of the report, as a matplotlib figure."""
        return page_one(self, title)

    def __repr__(self) -> str:
        return "\n".join([self.with_benchmark.summary().to_string(), *self._remarks])

    def _repr_html_(self) -> str:
        table = self.with_benchmark.summary().dropna(axis=1, how="all")
        return html_table(table.drop(columns=["log_wealth", "paper_regret"], errors="ignore"), *self._remarks)

    @property
    def _remarks(self) -> tuple[str, ...]:
        return (
            f"Regret is to {self.against}, in nats: 1 is a factor of 2.72 in wealth. The best stock is "
            f"{self.best_stock}. Sharpe is over a risk-free rate of {self.market.risk_free_text}.",
            *self.notes,
        )


def market_dict(market: Market) -> dict[str, Any]:
    first, last = (f"{close:%Y-%m-%d}" if market.dated else None for close in market.closes[[0, -1]])
    return {
        "source": market.source,
        "rounds": market.rounds,
        "assets": market.assets,
        "start": first,
        "end": last,
        "years": market.years,
        "ln_n": math.log(len(market.assets)),
        "notes": market.notes,
        "fingerprint": market.fingerprint,
    }


def _figures(result: Result) -> dict[str, Any]:
    return {
        "name": result.name,
        "hindsight": result.hindsight,
        "final_wealth": result.final_wealth,
        "log_wealth": result.final_log_wealth,
        "regret": result.final_regret,
        "paper_regret": float(result.simulator.regret(result.record.growth, -1)),
        **{figure: getattr(result, figure) for figure in _FIGURES},
        **({"value": float(result.account.value[-1]), "irr": result.irr} if result.frictions.capital else {}),
    }


def _facts(result: Result) -> dict[str, Any]:
    end = result.out_of_money
    return _figures(result) | {
        "break_even_keeps_decisions": result.keeps_decisions("cost_bps"),
        "costs": result.costs.sum().to_dict(),
        "out_of_money": when(end) if isinstance(end, pd.Timestamp) else end,
        "guarantee": _claim(result.guarantee),
        "details": dict(result.details),
    }


def _claim(guarantee: Guarantee | None) -> dict[str, Any] | None:
    return guarantee and {
        "against": guarantee.against,
        "regret": float(guarantee.regret_at(-1)),
        "bound": float(guarantee.bound[-1]),
        "slack": float(guarantee.slack_at(-1)),
        "least_slack": guarantee.least_slack,
        "unit": guarantee.unit,
        "held": guarantee.held,
        "net": guarantee.net,
        "caveat": guarantee.caveat or None,
    }


def plain(value: Any) -> Any:
    """A nested value as JSON can hold it."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
