import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..console import note
from ..lineup import AsJson
from ..outputs import OutputOptions
from ..tables import paragraph, table

if TYPE_CHECKING:
    from ...strategies.forecasters import Forecast

_SPEC_HELP = (
    "halving, weighted-majority, randomized-weighted-majority, exponential-weights (the default), bayes, "
    "laplace or fixed-share, with any settings, as in weighted-majority:epsilon=0.1. Repeatable."
)


def command(
    *,
    file: Annotated[Path, Argument(metavar="FILE", help="A table with a row for each round.")],
    outcome: Annotated[
        str, Option(metavar="COLUMN", help="What happened. Every other column but a date is an expert.")
    ],
    specs: Annotated[list[str] | None, Option("--strategy", "-s", metavar="SPEC", help=_SPEC_HELP)] = None,
    date_format: Annotated[
        str | None, Option(metavar="FORMAT", help="dmy, mdy, ymd, or a pattern like %d%m%Y.")
    ] = None,
    decimal: Annotated[str | None, Option(metavar="MARK", help="The decimal mark: point or comma.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    outputs: OutputOptions,
    as_json: AsJson = False,
) -> None:
    """Predict outcomes from experts' advice, and check the loss against its bound."""
    from ...backtest import plain
    from ...data import read_table
    from ...strategies.forecasters import exponential_weights, forecast, resolve

    rules = [resolve(spec) for spec in specs or [exponential_weights]]
    outputs.check(file)
    advice = read_table(file, date_format=date_format, decimal=decimal, sheet=sheet)
    forecasts = [forecast(advice, outcome, rule) for rule in rules]
    for one in forecasts:
        if one.note:
            note(f"Note: {one.name}: {one.note}")
    with outputs.written(forecasts):
        if as_json:
            print(json.dumps(plain({"forecasters": [one.to_dict() for one in forecasts]}), indent=2))
        else:
            _show(forecasts, outcome)


def _show(forecasts: "list[Forecast]", outcome: str) -> None:
    from ...common import printable
    from ...reports import VERDICTS, number_text
    from ...strategies.forecasters import when

    first = forecasts[0]
    experts = max(len(one.experts) * one.forecaster.advised for one in forecasts)
    paragraph(f"Outcome: {printable(outcome)}. Rounds: {len(first.history):,}. Experts: {experts:,}.")
    print()
    rows = [
        [
            one.name,
            one.unit,
            *map(number_text, (one.loss, one.best_expert_loss, one.bound)),
            VERDICTS[one.held],
        ]
        for one in forecasts
    ]
    table(("forecaster", "unit", "loss", "best\nexpert", "bound", "guar-\nantee"), rows, left=(0, 1))
    print()
    for one in forecasts:
        figures = ["no best expert" if one.best_expert is None else f"best expert {one.best_expert}"]
        figures += [f"{key.replace('_', ' ')} {round(value, 9):.6g}" for key, value in one.details.items()]
        figures += [] if one.bits is None else [f"code length {number_text(one.bits)} bits"]
        paragraph(f"{one.name}: {', '.join(figures)}.")
    dates = first.predictions.index
    for t in range(len(first.history), len(dates)):
        print(f"\nPredicted {when(dates, t)}, whose outcome is still open:")
        for one in forecasts:
            print(f"  {one.predictions.iloc[t]:<6.3g} {one.name}")
