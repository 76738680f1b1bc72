"""The results of one run, side by side."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pandas as pd

from ..common import suggest
from ..data import Market
from ..strategies import Guarantee, StrategyError, resolve
from ..strategies.core import Rule
from .errors import UnknownResult
from .frictions import Frictions
from .result import Result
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
        for result in self:
            claim = _claim(result.guarantee) or {}
            promised = {"guarantee": claim.get("against"), "guarantee_regret": claim.get("regret", math.nan)}
            limits = {key: claim.get(key, math.nan) for key in ("bound", "slack")}
            rows.append(_figures(result) | promised | limits | {"held": claim.get("held")})
        return pd.DataFrame(rows).set_index("name")

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`. A number that is not finite is None."""
        market = self.market
        first, last = (f"{close:%Y-%m-%d}" if market.dated else None for close in market.closes[[0, -1]])
        return plain(
            {
                "market": {
                    "source": market.source,
                    "rounds": market.rounds,
                    "assets": market.assets,
                    "start": first,
                    "end": last,
                    "years": market.years,
                    "ln_n": self.ln_n,
                    "notes": market.notes,
                    "fingerprint": market.fingerprint,
                },
                "settings": vars(self.frictions) | {"against": self.against},
                "strategies": [
                    _figures(result)
                    | {"guarantee": _claim(result.guarantee), "details": dict(result.details)}
                    for result in self
                ],
            }
        )

    def __repr__(self) -> str:
        return self.summary().to_string()

    def _repr_html_(self) -> str:
        # Without these classes a notebook would typeset a name such as $SPX$ as mathematics.
        as_text = "tex2jax_ignore mathjax_ignore"
        return self.summary().to_html(float_format="{:.4g}".format, na_rep="", classes=as_text)


def _figures(result: Result) -> dict[str, Any]:
    return {
        "name": result.name,
        "hindsight": result.hindsight,
        "final_wealth": result.final_wealth,
        "log_wealth": result.final_log_wealth,
        "regret": float(result.regret.iloc[-1]),
        "paper_regret": float(result.paper_regret.iloc[-1]),
        **{figure: getattr(result, figure) for figure in _FIGURES},
    }


def _claim(guarantee: Guarantee | None) -> dict[str, Any] | None:
    return guarantee and {
        "against": guarantee.against,
        "regret": float(guarantee.regret[-1]),
        "bound": float(guarantee.bound[-1]),
        "slack": float(guarantee.slack[-1]),
        "least_slack": float(guarantee.slack.min()),
        "unit": guarantee.unit,
        "held": guarantee.held,
    }


def plain(value: Any) -> Any:
    """A nested value as JSON can hold it."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
