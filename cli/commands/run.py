import dataclasses
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ...common import paths_in
from ..console import note, progress
from ..lineup import AsJson, FrictionOptions, LineupOptions
from ..market import MarketOptions
from ..options import OptionError
from ..outputs import OutputOptions, parts_of

if TYPE_CHECKING:
    from ...data import Market

_COMPARATOR = "best-stock"


def command(
    *,
    data: MarketOptions,
    lineup: LineupOptions,
    frictions: FrictionOptions,
    against: Annotated[
        str,
        Option(metavar="SPEC", help="The benchmark: a ticker, a file of index levels, or any strategy."),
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
    name = against.partition(":")[0]
    hindsight = name in lineup.catalogue and lineup.catalogue.parse(against).hindsight
    # Beside a benchmark, the user's own strategies are the question, and the default ones are not.
    own = not hindsight and (lineup.weights or lineup.catalogue.from_files)
    rules = lineup.rules(() if own else DEFAULT_STRATEGIES)
    market = data.load()
    comparator = comparator_for(against, market, data, lineup)
    with progress() as show:
        results = run(market, rules, against=comparator, frictions=terms, progress=show)
    again = ["logwealth", "run", *_arguments(_pinned(data, market), lineup, frictions)]
    again += ["--against", _shown(against)] * (against != _COMPARATOR)
    with outputs.written(results, again + ["--title", outputs.title or ""] * bool(outputs.title)):
        for line in results.notes:
            note(f"Note: {line}")
        if as_json:
            print(json.dumps(results.to_dict(), indent=2))
        else:
            show_results(results)


def comparator_for(against: str, market: "Market", data: MarketOptions, lineup: LineupOptions) -> Any:
    """Beside downloaded tickers, one that is not among them is downloaded too."""
    from ...backtest import STALEST
    from ...common import suggest
    from ...data import DataError, read

    name = against.partition(":")[0]
    if against in market.assets:
        return against
    if name in lineup.catalogue:
        return lineup.catalogue.parse(against)
    if any(paths_in(against)):
        try:
            return lineup.read(read, Path(against), trust_prices=data.trust_prices)
        except DataError as error:  # The other options that it may advise are for the market's own files.
            cause, *advice = re.split(r"(?<=\.) (?=[A-Z])", str(error))
            usable = [words for words in advice if not re.search("--(?!table-|trust-prices)", words)]
            plain = ["For a benchmark, save just the dates and one column of adjusted prices."]
            raise OptionError(" ".join([cause, *usable, *plain * (usable != advice)])) from None
    if Path(against).suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet", ".gz"):
        raise OptionError(f"There is no file {against} to be the benchmark.")
    misspelt = not name.isupper() and suggest(name, (rule.name for rule in lineup.catalogue))
    if not data.tickers or misspelt or against.upper() in market.assets:
        return against
    start, end = (f"{date:%Y-%m-%d}" for date in (market.closes[0] - STALEST, market.closes[-1]))
    shared = "refresh", "offline", "repair", "trust_prices", "adjust_splits"
    fetching = {name: getattr(data, name) for name in shared}
    return MarketOptions([against], start=start, end=end, currency=market.currency, **fetching).load()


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
                    words += [option] if value is True else [option, _shown(str(value))]
    return words


def _shown(value: str) -> str:
    """A value that may name a file, as in NAME=FILE."""
    from ...reports import shown_path

    for part in dict.fromkeys(parts_of(value)):
        value = value.replace(part, shown_path(part)) if any(paths_in(part)) else value
    return value
