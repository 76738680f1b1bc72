"""A sweep on one page: what it earned without hindsight, its grid as a heat map, and whether it is luck."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..backtest import Sweep
from . import sweep_text
from .charts import plot_wealth
from .charts.heat_maps import HeatMap, heat_maps
from .destination import Destination
from .formatting import wealth_text, without_folders
from .labels import footer_of, pens_of, setting_of
from .page import Charts, Heading, Page, PageTable, Paragraph
from .rendering import write

_MOST_SLICES = 9
_MOST_PAIRED_ASSETS = 60


def save_sweep(sweep: Sweep, path: Destination) -> None:
    """Write a sweep's report as a .pdf, .png or .svg file."""
    write([sweep_page(sweep)], path)


def sweep_page(sweep: Sweep) -> Page:
    best, walk, mixed, held = (wealth_text(result.final_log_wealth) for result in sweep.results)
    title = (
        f"The best setting ends with {best} in hindsight. Without it: walk-forward {walk}, "
        f"mixture {mixed}, buy-and-hold {held}"
    )
    marks = "A frame marks the best trial." + " A cross marks a failure." * bool(sweep.failures)
    blocks = [
        Paragraph(f"{setting_of(sweep.results)} {sweep_text.scope(sweep)}"),
        Charts([partial(plot_wealth, sweep.results)]),
        PageTable(("", *sweep_text.headings(sweep)), sweep_text.earned_rows(sweep), pens_of(sweep.results)),
        *(Paragraph(without_folders(text)) for text in sweep_text.earned_notes(sweep)),
        Heading("Final net wealth of the trials, in hindsight"),
        Paragraph(without_folders(" ".join([*sweep_text.spread_notes(sweep), marks]))),
        *heat_maps(grids_of(sweep), sweep.buy_and_hold.final_log_wealth),
        Heading(sweep_text.LUCK),
        PageTable(("", "figure", "reading"), sweep_text.luck_rows(sweep), left=(0, 2)),
        Paragraph(sweep_text.luck_note(sweep)),
    ]
    return Page(title, blocks, footer_of(sweep.results, notes=True), whole=True)


def grids_of(sweep: Sweep) -> list[list[HeatMap]]:
    """Groups of grids. Those of a group have the same rows and columns, and can stand side by side."""
    table: Any = sweep.table.assign(best=sweep.table.index == sweep.best_trial)
    groups, unswept = [], []
    for name, trials in table.groupby("strategy", sort=False):
        counts = trials[list(sweep.parameters)].nunique()
        varied = counts[counts > 1].sort_values(ascending=False, kind="stable").index.tolist()
        if varied:
            groups.append(list(_by_parameters(str(name), trials, varied)))
        else:
            unswept.append(trials)
    if unswept and (len(groups) + len(unswept) > 1 or "assets" not in table):
        groups.append([_grid("", pd.concat(unswept), "name", None)])
    if "assets" in table:
        groups.append(
            [_by_assets(str(name), own, sweep) for name, own in table.groupby("strategy", sort=False)]
        )
    return groups


def _by_parameters(name: str, trials: Any, varied: list[str]) -> Iterator[HeatMap]:
    """The two parameters with most values make a grid, and the others choose among grids while they fit."""
    rows, columns = (varied[1], varied[0]) if len(varied) > 1 else (varied[0], None)
    if columns is None:
        yield _grid(name, trials, None, rows)
        return
    slicing = varied[2:]
    while slicing and trials.groupby(slicing).ngroups > _MOST_SLICES:
        slicing.pop(0)
    for values, own in trials.groupby(slicing or ["strategy"], sort=False):
        fixed = ", ".join(f"{key}={_text(value)}" for key, value in zip(slicing, values, strict=False))
        yield _grid(f"{name}, {fixed}" if fixed else name, own, rows, columns)


def _by_assets(name: str, trials: Any, sweep: Sweep) -> HeatMap:
    stocks = trials["assets"].map(lambda assets: [asset for asset in assets if asset != sweep.market.cash])
    if (stocks.map(len) == 2).all() and len(used := set(stocks.explode())) <= _MOST_PAIRED_ASSETS:
        order = pd.CategoricalDtype([asset for asset in sweep.market.assets if asset in used])
        first, second = stocks.str[0].astype(order), stocks.str[1].astype(order)
        mirrored = pd.concat([trials.assign(one=first, other=second), trials.assign(one=second, other=first)])
        return _grid(f"{name}, by pair", mirrored, "one", "other")._replace(row_name="", column_name="")
    subsets = stocks.map(", ".join)
    ranked = trials.groupby(subsets)["log_wealth"].median().sort_values(ascending=False).index
    trials = trials.assign(subset=subsets.astype(pd.CategoricalDtype(ranked)))
    return _grid(f"{name}, by subset", trials, "subset", None)._replace(row_name="")


def _grid(title: str, trials: Any, rows: str | None, columns: str | None) -> HeatMap:
    """Where a cell holds several trials, it shows their median."""
    (y, row_labels), (x, column_labels) = (_levels(trials, key) for key in (rows, columns))
    cells = trials.groupby([y, x])
    medians, most = cells["log_wealth"].median(), cells.size().max()
    values = np.full((len(row_labels), len(column_labels)), np.nan)
    values[*(medians.index.get_level_values(level) for level in (0, 1))] = medians
    tried = np.zeros(values.shape, np.bool_)
    tried[y, x] = True
    best = trials["best"].to_numpy()
    return HeatMap(
        ", ".join(filter(None, [title, f"median of {most:,}" if most > 1 else ""])),
        values,
        tried & np.isnan(values),
        list(zip(y[best], x[best], strict=True)),
        row_labels,
        column_labels,
        "" if rows in (None, "name") else str(rows),
        columns or "",
    )


def _levels(trials: pd.DataFrame, key: str | None) -> tuple[np.ndarray, list[str]]:
    """Each trial's place along an axis, and the labels. Numbers are sorted; words keep their order."""
    if key is None:
        return np.zeros(len(trials), int), [""]
    column = trials[key]
    ordered = isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_numeric_dtype(column)
    places, levels = pd.factorize(column, sort=ordered, use_na_sentinel=False)
    return places, [_text(level) for level in levels]


def _text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else without_folders(str(value))
