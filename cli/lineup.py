"""The options that choose strategies and frictions, shared by the commands that play them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from ..common import options_as_flags, some
from .options import ACCOUNT, FILES, OptionError, grouped

if TYPE_CHECKING:
    from ..backtest import Frictions
    from ..strategies import Catalogue
    from ..strategies.core import Rule

Read = TypeVar("Read")

Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="A Python file of your own strategies. Repeatable."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
CostBps = Annotated[float, Option(metavar="X", help="The cost of each unit bought or sold, in basis points.")]
Rebalance = Annotated[
    str, Option(metavar="WHEN", help="Trade daily, weekly, monthly, quarterly, yearly, or as in month-end.")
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
    name: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A name for each -s, then each --weights, then --mix. Repeatable."),
    ] = None
    margin: Annotated[
        bool,
        grouped(ACCOUNT, "--margin", "Let tables of weights go short, borrow, or leave the rest in cash."),
    ] = False
    table_date_format: Annotated[
        str | None, grouped(FILES, "FORMAT", "Like --date-format, for weights, holdings, costs and deposits.")
    ] = None
    table_decimal: Annotated[
        str | None, grouped(FILES, "MARK", "Like --decimal, for weights, holdings, costs and deposits.")
    ] = None
    table_sheet: Annotated[
        str | None, grouped(FILES, "NAME", "Like --sheet, for weights, holdings, costs and deposits.")
    ] = None
    table_encoding: Annotated[str | None, grouped(FILES, "NAME", "Like --encoding, for those tables.")] = None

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

        own = [self.catalogue.parse(spec) for spec in self.strategy or ()] or [*self.catalogue.from_files]
        if self.margin and not self.weights:
            raise OptionError("--margin is for --weights FILE. A plugin declares @strategy(margin=True).")
        own += [self.read(partial(read_weights, margin=self.margin), path) for path in self.weights or ()]
        names, named = iter(self.name or ()), len(own) + (self.mix is not None)
        if self.name and (len(self.name) != named or len({*map(str.strip, self.name)} - {""}) != named):
            raise OptionError(
                f"Give a different --name to each strategy of -s, --weights and --mix: here {named}, "
                f"in that order, and not {some(self.name)}."
            )
        rules = [] if self.strategy else [*default]
        rules += [rule.named(next(names)) for rule in own] if self.name else own
        if self.mix is not None:
            master: Any = self.catalogue.parse(self.mix)
            mixed = mixture([rule for rule in rules if isinstance(rule, Strategy)], by=master)
            rules.append(mixed.named(next(names, "")))
        return rules

    def read(self, reader: Callable[..., Read], path: Path, **options: Any) -> Read:
        """Read weights, holdings, costs or deposits, which need not be written in the style of the prices."""
        flags = {name: f"table_{name}" for name in ("date_format", "decimal", "sheet", "encoding")}
        with options_as_flags(**flags, columns="holdings_columns"):
            return reader(path, **{name: getattr(self, flag) for name, flag in flags.items()}, **options)


@dataclass(frozen=True)
class FrictionOptions:
    cost_bps: CostBps = 0.0
    rebalance: Rebalance = "daily"
    delay: Annotated[
        int | None,
        grouped(ACCOUNT, "D", "Closes from decision to trade. Default: 0, or 1 across time zones."),
    ] = None

    band: Annotated[
        float,
        grouped(ACCOUNT, "W", "Trade only if some weight is this far from its target, such as 0.05."),
    ] = 0.0
    costs: Annotated[
        Path | None, grouped(ACCOUNT, "FILE", "Costs in basis points by asset, or by date and asset.")
    ] = None
    capital: Annotated[float | None, grouped(ACCOUNT, "MONEY", "The account's size at the start.")] = None
    deposits: Annotated[
        str | None,
        grouped(ACCOUNT, "X/WHEN|FILE", "Such as 1000/monthly, or amounts by date. Negative withdraws."),
    ] = None
    impact: Annotated[
        float, grouped(ACCOUNT, "X", "Square-root market impact, usually near 1. Needs volume.")
    ] = 0.0
    fee: Annotated[float, grouped(ACCOUNT, "MONEY", "The fee for each order.")] = 0.0
    borrow_bps: Annotated[float, grouped(ACCOUNT, "X", "The yearly fee on shorts, in basis points.")] = 0.0
    margin_bps: Annotated[
        float,
        grouped(ACCOUNT, "X", "The yearly interest on debt over the risk-free rate, in basis points."),
    ] = 0.0

    def build(self, lineup: LineupOptions | None = None) -> "Frictions":
        """Call it first, so that bad values are refused before any data is fetched."""
        from ..backtest import Frictions
        from ..data import read_costs, read_deposits

        given, read = dict(vars(self)), (lineup or LineupOptions()).read
        if costs := given.pop("costs"):
            if self.cost_bps:
                raise OptionError("Give --cost-bps or --costs, not both.")
            given["cost_bps"] = read(read_costs, costs)
        if self.deposits and (Path(self.deposits).suffix[1:].isalpha() or Path(self.deposits).is_file()):
            given["deposits"] = read(read_deposits, Path(self.deposits))
        return Frictions(**given)
