import dataclasses
import json
import re
from typing import Annotated, Any

from typer import Argument, Option

from ..console import progress
from ..lineup import AsJson, FrictionOptions, LineupOptions, Plugins
from ..market import MarketOptions
from ..options import CoreOptions, OptionError
from ..outputs import OutputOptions


@dataclasses.dataclass(frozen=True)
class SweepOptions:
    subsets: Annotated[
        str | None, Option(metavar="SIZE", help="Try each setting on all `pairs`, or all subsets of a size.")
    ] = None
    draws: Annotated[int | None, Option(metavar="N", help="Take only N of those subsets, at random.")] = None
    refit: Annotated[
        str, Option(metavar="WHEN", help="Choose the walk-forward setting daily, weekly, ... or yearly.")
    ] = "yearly"
    lookback: Annotated[
        int | None, Option(metavar="ROUNDS", help="Choose it by the last rounds only. Default: all so far.")
    ] = None
    seed: Annotated[int, Option(metavar="N", help="For the draws and the bootstrap.")] = 0


def command(
    *,
    spec: Annotated[
        str | None, Argument(metavar="SPEC...", help="Strategies, in lower case.", show_default=False)
    ] = None,
    grid: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUES",
            help="Such as window=3,5,10 or 2:20 or 0:1:0.1 or 1:64:x2, or cost-bps=0:50:10. Repeatable.",
        ),
    ] = None,
    strategy: Annotated[
        list[str] | None, Option("--strategy", "-s", metavar="SPEC", help="One more strategy. Repeatable.")
    ] = None,
    plugin: Plugins = None,
    options: SweepOptions,
    data: MarketOptions,
    frictions: FrictionOptions,
    cores: CoreOptions,
    outputs: OutputOptions,
    each: Annotated[bool, Option("--each", help="Take each --file as a market of its own.")] = False,
    as_json: AsJson = False,
) -> None:
    """Try many settings, and see what they earn without hindsight."""
    from ...backtest import Sweep, sweep
    from ..experiments import show_sweep, show_sweeps

    outputs.check(data, frictions, plugin)
    lineup = LineupOptions(plugin=plugin)
    terms, axes, catalogue = frictions.build(lineup), _axes(grid or []), lineup.catalogue
    specs, tickers = [], []
    for place, word in enumerate([*filter(None, [spec]), *(data.tickers or ())]):
        name = re.split("[:+]", word)[0]
        # EG is a company and eg is a strategy.
        is_spec = (name.islower() and name in catalogue) or (place == 0 and not strategy)
        (specs if is_spec else tickers).append(word)
    rules = [catalogue.parse(text) for text in (*specs, *(strategy or ()))] or catalogue.from_files
    if not rules:
        raise OptionError("Name a strategy, as in: logwealth sweep olmar --grid window=3,5,10")
    data = dataclasses.replace(data, tickers=tickers)
    market: Any = data.load_each() if each or len(data.datasets()) > 1 else data.load()
    with progress() as show:
        found: Any = sweep(
            market, rules, axes, frictions=terms, progress=show, **vars(options), **vars(cores)
        )
    with outputs.written(found):
        if as_json:
            print(json.dumps(found.to_dict(), indent=2))
        elif isinstance(found, Sweep):
            show_sweep(found)
        else:
            show_sweeps(found)


def _axes(grid: list[str]) -> dict[str, str]:
    axes: dict[str, str] = {}
    for axis in grid:
        name, equals, values = map(str.strip, axis.partition("="))
        if not (name and equals) or "=" in values:
            raise OptionError(f"Cannot read --grid {axis}. Give each parameter its own --grid NAME=A,B,C.")
        axes[name] = f"{axes[name]},{values}" if name in axes else values
    return axes
