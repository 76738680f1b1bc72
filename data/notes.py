"""What a reader should know about a market, in one line for each kind of oddity."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from ..common import count, some, when
from .listings import Listings, blocks, cells

JUMP = 1.8
"""A move by this factor is suspect if it is undone at once."""
HUGE_JUMP = 5.0
REVERSAL_ROUNDS = 3
STALE_ROUNDS = 20


def left_out(assets: Sequence[str]) -> str:
    return f"Left out, with no price in these dates: {some(assets)}."


def describe(
    relatives: np.ndarray,
    listings: Listings,
    listed: np.ndarray,
    assets: Sequence[str],
    closes: pd.Index,
    cash: str | None,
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

    def counted(title: str, mask: Callable[[slice], np.ndarray]) -> Iterator[str]:
        counts = np.sum([mask(rows).sum(axis=0) for rows in blocks(quoted)], axis=0)
        most = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return line(title, most, [count(int(n), "close") for n in counts[most[:3]]], dated=False)

    first, end, quoted, members, _ = listings
    late = np.flatnonzero((first > 0) & (first < len(closes)))
    yield from line("Listed after the start", late, list(first[late]))
    gone = np.flatnonzero((end < len(closes)) & (np.maximum(first, 0) <= end))
    ruined = (end[gone] > np.maximum(first[gone], 0)) & (relatives[end[gone] - 1, gone] == 0)
    yield from line("Bankrupt", gone[ruined], list(end[gone[ruined]]))
    yield from line("Delisted, and sold at the last price", gone[~ruined], list(end[gone[~ruined]]))
    if not quoted.all():
        waiting = np.flatnonzero(listings.eligible(slice(1))[0] & ~listed[0] & listed.any(axis=0))
        title = "Halted at the first close, and listed from its next price"
        yield from line(title, waiting, list(listed[:, waiting].argmax(axis=0)))
        title = "Halts or holidays, held through and not traded"
        yield from counted(title, lambda rows: listed[rows] & ~quoted[rows])
    if members is not None:
        title = "Not held while not a member"
        yield from counted(title, lambda rows: listings.priced(rows) & ~members[rows])
    stocks = listed.sum(axis=1) - bool(cash) if members is not None and len(assets) > bool(cash) else 1
    if len(empty := np.flatnonzero(stocks == 0)):
        span = f"{count(len(empty), 'close')}, the first on {when(closes[empty[0]])}"
        yield f"No member has a price at {span}. Money waits in cash there."

    if relatives.min() == 0:
        rows, columns = cells(relatives == 0)
        lives_on = rows + 1 < end[columns]
        yield from firsts("Loses everything in a round, and goes on", rows[lives_on], columns[lives_on])
    rows, columns = _jumps(relatives)
    undone = _undone(relatives, rows, columns)
    yield from firsts("A large jump that reverses, which may be a bad price", rows[undone], columns[undone])
    size = relatives[rows, columns]
    huge = ((size >= HUGE_JUMP) | (size <= 1 / HUGE_JUMP)) & ~np.isin(columns, columns[undone])
    yield from firsts(f"A move of {HUGE_JUMP:g} times or more in one round", rows[huge], columns[huge])
    rows, columns = _stale(relatives, listings)
    risky = columns != (assets.index(cash) if cash else -1)
    yield from firsts(f"The same price for {STALE_ROUNDS} rounds or more", rows[risky], columns[risky])


def _jumps(relatives: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    found = []
    for part in blocks(relatives):
        rows, columns = cells((relatives[part] >= JUMP) | (relatives[part] <= 1 / JUMP))
        found.append((rows + part.start, columns))
    rows, columns = np.concatenate(found, axis=1)
    real = relatives[rows, columns] > 0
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
