"""A table of figures as a booktabs tabular."""

import math
from collections.abc import Sequence

import pandas as pd

from ...common import printable

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # At the start of a row, these would be read as arguments of the \\ before it.
    | {"[": "{[}", "*": "{*}"}
)


def latex_table(
    table: pd.DataFrame,
    bold: pd.DataFrame,
    hindsight: Sequence[bool],
    decimals: int,
    percent: bool,
    least: float,
    logs: bool,
) -> str:
    """logs: whether the figures are the logarithms of those to show, which may be beyond a float."""
    rows = [["Strategy", *map(_escaped, table.columns)]]
    for name, figures, best, late in zip(
        table.index, table.to_numpy(float), bold.to_numpy(), hindsight, strict=True
    ):
        texts = (
            _power(figure)
            if logs
            else "{<}" * bool(figure < least) + _number(max(figure, least), decimals, percent)
            for figure in figures
        )
        cells = (
            f"$\\mathbf{{{text}}}$" if top else f"${text}$" if text else "--"
            for text, top in zip(texts, best, strict=True)
        )
        rows.append([_escaped(name) + " (hindsight)" * late, *cells])
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    lines = [rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _escaped(name: object) -> str:
    return printable(name).translate(_ESCAPES).replace("--", "-{}-")


def _number(figure: float, decimals: int, percent: bool) -> str:
    if not math.isfinite(figure):
        return "" if math.isnan(figure) else "-" * bool(figure < 0) + r"\infty"
    figure *= 100 if percent else 1
    large = abs(figure) >= 1e7
    text = "-" * bool(figure < 0) + _power(math.log(abs(figure))) if large else f"{figure:z.{decimals}f}"
    return text + r"\%" * percent


def _power(logarithm: float) -> str:
    if not math.isfinite(logarithm):
        return "0" if logarithm < 0 else _number(logarithm, 0, False)
    digits = logarithm / math.log(10)
    if -2 <= digits < 4:
        return f"{10**digits:.{3 if digits < 0 else 2}f}"
    exponent = math.floor(digits + math.log10(10 / 9.995))
    return rf"{10 ** (digits - exponent):.2f} \times 10^{{{exponent}}}"
