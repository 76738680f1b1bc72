"""The options that choose strategies and frictions, shared by the commands that play them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from ..common import options_as_flags
from .options import OptionError

if TYPE_CHECKING:
    from ..strategies import Catalogue
    from ..strategies.core import Rule

Read = TypeVar("Read")

Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="A Python file of your own strategies. Repeatable."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
CostBps = Annotated[float, Option(metavar="X", help="The cost of each unit bought or sold, in basis points.")]
Rebalance = Annotated[str, Option(metavar="WHEN", help="Trade daily, weekly, monthly, quarterly or yearly.")]
Reports = Annotated[
    list[Path] | None,
    Option("--report", metavar="PATH", help="Write a report: .pdf, .png or .svg. Repeatable."),
]


@dataclass(frozen=True)
class LineupOptions:
    strategy: Annotated[
        list[str] | None,
        Option("--strategy", "-s", metavar="SPEC", help="A strategy, such as olmar:window=10. Repeatable."),
    ] = None
    mix: Annotated[
        str | None,
        Option(metavar="SPEC", help="Add the mixture of the listed online strategies, with this master."),
    ] = None
    plugin: Plugins = None
    weights: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A table of weights by date, to run as a strategy. Repeatable."),
    ] = None
    table_date_format: Annotated[
        str | None, Option(metavar="FORMAT", help="Like --date-format, for weights and holdings.")
    ] = None
    table_decimal: Annotated[
        str | None, Option(metavar="MARK", help="Like --decimal, for weights and holdings.")
    ] = None
    table_sheet: Annotated[
        str | None, Option(metavar="NAME", help="Like --sheet, for weights and holdings.")
    ] = None

    @cached_property
    def catalogue(self) -> "Catalogue":
        from ..strategies import Catalogue

        return Catalogue(self.plugin or ())

    def names_a_strategy(self, word: str) -> bool:
        """EG is a company, and eg is a strategy."""
        name = word.partition(":")[0]
        return name.islower() and name in self.catalogue

    def refuse_among(self, tickers: list[str] | None) -> None:
        """`-s olmar eg` would otherwise play one strategy on one company's shares."""
        for word in filter(self.names_a_strategy, tickers or ()):
            raise OptionError(f"{word} is a strategy: write -s {word}. For a ticker, write it in capitals.")

    def rules(self, default: "tuple[Rule, ...]") -> "list[Rule]":
        """Those asked for; with no -s, the default ones and those of the plugin files. Then the tables."""
        from ..backtest import read_weights
        from ..strategies import Strategy, mixture

        rules = [self.catalogue.parse(spec) for spec in self.strategy or ()]
        rules = rules or [*default, *self.catalogue.from_files]
        rules += [self.read(read_weights, path) for path in self.weights or ()]
        if self.mix is not None:
            master: Any = self.catalogue.parse(self.mix)
            rules.append(mixture([rule for rule in rules if isinstance(rule, Strategy)], by=master))
        return rules

    def read(self, reader: Callable[..., Read], path: Path) -> Read:
        """Read weights or holdings, which need not be written in the style of the prices."""
        with options_as_flags(date_format="table_date_format", decimal="table_decimal", sheet="table_sheet"):
            return reader(
                path, date_format=self.table_date_format, decimal=self.table_decimal, sheet=self.table_sheet
            )


@dataclass(frozen=True)
class FrictionOptions:
    cost_bps: CostBps = 0.0
    rebalance: Rebalance = "daily"
    delay: Annotated[
        int | None,
        Option(metavar="D", help="Closes from decision to trade. Default: 0, or 1 across time zones."),
    ] = None

    def check(self) -> None:
        """Refuse bad values before any data is fetched."""
        from ..backtest import Frictions

        Frictions(self.cost_bps, self.rebalance, self.delay or 0)
