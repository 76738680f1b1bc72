"""How things show in a notebook."""

import html
import traceback
from typing import Any

_MOST_ROWS, _MOST_COLUMNS = 60, 30
_INNER = (
    "logwealth",
    "IPython",
    "concurrent",
    "contextlib",
    "functools",
    "numba",
    "numpy",
    "pandas",
    "threading",
)


def html_table(table: Any, *paragraphs: str) -> str:
    """A DataFrame under some lines of text, for a `_repr_html_`."""

    def figure(value: float) -> str:
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:z.4g}"

    text = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs if paragraph)
    cells = table.to_html(float_format=figure, na_rep="", max_rows=_MOST_ROWS, max_cols=_MOST_COLUMNS)
    # Without these classes a notebook would typeset a name such as $SPX$ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{text}{cells}</div>'


def short_traceback(error: BaseException) -> list[str]:
    """The user's own lines that led to an error and to its cause, and the message."""
    lines = short_traceback(error.__cause__) if error.__cause__ else []
    for frame, number in traceback.walk_tb(error.__traceback__):
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in _INNER:
            place = traceback.FrameSummary(frame.f_code.co_filename, number, frame.f_code.co_name)
            where = "" if place.name == "<module>" else f" of {place.name}"
            lines.append(f"Line {number}{where}: {place.line}")
    return [*lines, f"{type(error).__name__}: {error}"]
