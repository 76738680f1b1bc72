import json
from typing import Annotated

from typer import Option

from ..console import progress
from ..lineup import AsJson, FrictionOptions, LineupOptions
from ..market import MarketOptions
from ..options import CoreOptions, OptionError
from ..outputs import OutputOptions
from .run import comparator_for


def command(
    data: MarketOptions,
    lineup: LineupOptions,
    frictions: FrictionOptions,
    cores: CoreOptions,
    outputs: OutputOptions,
    every: Annotated[bool, Option("--all", help="Add every built-in strategy and benchmark.")] = False,
    against: Annotated[
        str, Option(metavar="SPEC", help="Measure regret to this benchmark, strategy, asset or file.")
    ] = "best-stock",
    metric: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Such as sharpe, win-ratio or run-time. Default: final-wealth. Repeatable."
        ),
    ] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, Option("--csv", help="Print the table as CSV.")] = False,
    as_latex: Annotated[bool, Option("--latex", help="Print the table as LaTeX.")] = False,
) -> None:
    """Run every strategy on every market, as a paper's tables do."""
    from ...backtest import DEFAULT_STRATEGIES, check_metric, compare
    from ...reports import comparison_text
    from ...strategies import built_ins, overlays
    from ..experiments import show_comparison

    if as_json + as_csv + as_latex > 1:
        raise OptionError("Choose one of --json, --csv and --latex.")
    outputs.check(data, lineup, frictions, against)
    metrics = [check_metric(name) for name in metric or ["final_wealth"]]
    lineup.refuse_among(data.tickers)
    terms, rules = frictions.build(lineup), lineup.rules(() if every else DEFAULT_STRATEGIES)
    if every:
        alone = set(built_ins()) - {getattr(overlays, name) for name in overlays.__all__} - set(rules)
        rules = [*sorted(alone, key=lambda rule: (not rule.hindsight, rule.name)), *rules]
    markets = data.load_each()
    market = next((one for one in markets.values() if against in one.assets), [*markets.values()][-1])
    comparator = comparator_for(against, market, data, lineup)
    with progress() as show:
        found = compare(markets, rules, frictions=terms, against=comparator, progress=show, **vars(cores))
    with outputs.written(found):
        if as_json:
            print(json.dumps(found.to_dict(), indent=2))
        elif as_csv:
            print(comparison_text.as_csv(found, metrics), end="")
        elif as_latex:
            tables = (f"% {name}\n" * (len(metrics) > 1) + found.to_latex(name) for name in metrics)
            print(*tables, sep="\n", end="")
        else:
            show_comparison(found, metrics)
