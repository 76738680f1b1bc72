"""What a reader should know about a market, in one line for each kind of oddity."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..common import some, when
from .listings import Listings, blocks, cells

JUMP = 1.8
"""A move by this factor is suspect if it is undone at once."""
HUGE_JUMP = 5.0
REVERSAL_ROUNDS = 3
STALE_ROUNDS = 20


def left_out(assets: Sequence[str]) -> str:
    return f"Left out, with no price in these dates: {some(assets)}."


def describe(
    relatives: np.ndarray, listings: Listings, assets: Sequence[str], closes: pd.Index, cash: str | None
) -> Iterator[str]:
    def line(title: str, columns: np.ndarray, details: Sequence[object], dated: bool = True) -> Iterator[str]:
        if len(columns):
            shown = [
                f"{assets[column]} ({when(closes[detail]) if dated else detail})"  # pyright: ignore
                for column, detail in zip(columns[:3], details, strict=False)
            ]
            yield f"{title}: {some(shown + [''] * (len(columns) - len(shown)), 3)}."

    def firsts(title: str, rows: np.ndarray, columns: np.ndarray) -> Iterator[str]:
        columns, first = np.unique(columns, return_index=True)
        return line(title, columns, list(rows[first] + 1))

    first, end, quoted = listings
    late = np.flatnonzero((first > 0) & (first < len(closes)))
    yield from line("Listed after the start", late, list(first[late]))
    gone = np.flatnonzero((end < len(closes)) & (first <= end))
    ruined = (end[gone] > first[gone]) & (relatives[end[gone] - 1, gone] == 0)
    yield from line("Bankrupt", gone[ruined], list(end[gone[ruined]]))
    yield from line("Delisted, and sold at the last price", gone[~ruined], list(end[gone[~ruined]]))
    if not quoted.all():
        missed = sum((listings.listed(rows) & ~quoted[rows]).sum(axis=0) for rows in blocks(quoted))
        halted = np.argsort(-np.asarray(missed), kind="stable")[: np.count_nonzero(missed)]
        counts = [f"{n:,} close{'s' * int(n > 1)}" for n in np.asarray(missed)[halted[:3]]]
        yield from line("Halts or holidays, held through and not traded", halted, counts, dated=False)

    rows, columns = _jumps(relatives, listings)
    undone = _undone(relatives, rows, columns)
    yield from firsts("A large jump that reverses, which may be a bad price", rows[undone], columns[undone])
    size = relatives[rows, columns]
    huge = ((size >= HUGE_JUMP) | (size <= 1 / HUGE_JUMP)) & ~np.isin(columns, columns[undone])
    yield from firsts(f"A move of {HUGE_JUMP:g} times or more in one round", rows[huge], columns[huge])
    rows, columns = _stale(relatives, listings)
    risky = columns != (assets.index(cash) if cash else -1)
    yield from firsts(f"The same price for {STALE_ROUNDS} rounds or more", rows[risky], columns[risky])


def _jumps(relatives: np.ndarray, listings: Listings) -> tuple[np.ndarray, np.ndarray]:
    found = []
    for part in blocks(relatives):
        rows, columns = cells((relatives[part] >= JUMP) | (relatives[part] <= 1 / JUMP))
        found.append((rows + part.start, columns))
    rows, columns = np.concatenate(found, axis=1)
    real = (listings.first[columns] <= rows) & (rows < listings.end[columns]) & (relatives[rows, columns] > 0)
    return rows[real], columns[real]


def _undone(relatives: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    level, undone = relatives[rows, columns], np.zeros(len(rows), bool)
    for later in range(1, REVERSAL_ROUNDS + 1):
        with np.errstate(all="ignore"):
            level = level * relatives[np.minimum(rows + later, len(relatives) - 1), columns]
        undone |= (rows + later < len(relatives)) & (abs(level - 1) < 0.2)
    return undone


def _stale(relatives: np.ndarray, listings: Listings) -> tuple[np.ndarray, np.ndarray]:
    """Where runs of fresh but unchanged prices begin."""
    flat = (relatives == 1) & listings.quoted[1:] & listings.quoted[:-1]
    suspects = np.flatnonzero(flat.any(axis=0))
    flat, length = flat[:, suspects], 1
    while length < STALE_ROUNDS:
        step = min(length, STALE_ROUNDS - length)
        flat, length = flat[:-step] & flat[step:], length + step
    columns = np.flatnonzero(flat.any(axis=0))
    return flat[:, columns].argmax(axis=0) if len(columns) else columns, suspects[columns]
