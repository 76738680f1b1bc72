import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..console import progress
from ..lineup import AsJson, FrictionOptions, LineupOptions
from ..market import MarketOptions
from ..outputs import OutputOptions

if TYPE_CHECKING:
    from ...data import Market

_COMPARATOR = "best-stock"


def command(
    *,
    data: MarketOptions,
    lineup: LineupOptions,
    frictions: FrictionOptions,
    against: Annotated[
        str, Option(metavar="SPEC", help="Measure regret to this benchmark, strategy or ticker.")
    ] = _COMPARATOR,
    outputs: OutputOptions,
    as_json: AsJson = False,
) -> None:
    """Backtest strategies, and measure their regret against its bound."""
    from ...backtest import DEFAULT_STRATEGIES, run
    from ..results import show_results

    outputs.check(data, lineup, frictions, against)
    terms = frictions.build(lineup)
    lineup.refuse_among(data.tickers)
    rules = lineup.rules(DEFAULT_STRATEGIES)
    market = data.load()
    comparator = _comparator(against, market, data, lineup)
    with progress() as show:
        results = run(market, rules, against=comparator, frictions=terms, progress=show)
    again = ["logwealth", "run", *_arguments(_pinned(data, market), lineup, frictions)]
    again += ["--against", against] * (against != _COMPARATOR)
    with outputs.written(results, again + ["--title", outputs.title or ""] * bool(outputs.title)):
        if as_json:
            print(json.dumps(results.to_dict(), indent=2))
        else:
            show_results(results)


def _comparator(against: str, market: "Market", data: MarketOptions, lineup: LineupOptions) -> Any:
    """Beside downloaded tickers, one that is not among them is downloaded too."""
    from ...backtest import STALEST
    from ...common import suggest

    name = against.partition(":")[0]
    if against in market.assets:
        return against
    if name in lineup.catalogue:
        return lineup.catalogue.parse(against)
    misspelt = not name.isupper() and suggest(name, (rule.name for rule in lineup.catalogue))
    if not data.tickers or misspelt or against.upper() in market.assets:
        return against
    start, end = (f"{date:%Y-%m-%d}" for date in (market.closes[0] - STALEST, market.closes[-1]))
    fetching = {name: getattr(data, name) for name in ("refresh", "offline", "repair", "trust_prices")}
    outside = MarketOptions([against], start=start, end=end, currency=market.currency, **fetching).load()
    return outside.prices.iloc[:, 0]


def _pinned(data: MarketOptions, market: "Market") -> MarketOptions:
    """A download that is repeated later must still end on the same close."""
    if data.tickers and data.end is None:
        return dataclasses.replace(data, end=f"{market.closes[-1]:%Y-%m-%d}")
    return data


def _arguments(*groups: MarketOptions | LineupOptions | FrictionOptions) -> list[str]:
    """The options that were given, with paths as a report may show them."""
    from ...reports import shown_path

    words = []
    for group in groups:
        for field in dataclasses.fields(group):
            given, option = getattr(group, field.name), "--" + field.name.replace("_", "-")
            for value in [] if given == field.default else given if isinstance(given, list) else [given]:
                if field.name == "tickers":
                    words.append(shown_path(value) if Path(value).name != value else value)
                elif isinstance(value, Path):
                    words += option, shown_path(value)
                elif isinstance(value, float):
                    words += option, str(value).removesuffix(".0")
                else:
                    words += [option] if value is True else [option, str(value)]
    return words
