"""Tables that would pass for the prices of several assets, and are something else."""

import itertools

import numpy as np

SAMPLE_ROWS = 2000
SAMPLE_COLUMNS = 50
ENOUGH_ROWS = 20


def resembles_bars(columns: list[np.ndarray]) -> bool:
    """Whether four columns behave as one asset's open, high, low and close, whatever they are called."""
    if not 4 <= len(columns) <= 12:
        return False
    for four in itertools.combinations(range(min(len(columns), 7)), 4):
        table = np.column_stack([columns[column][:SAMPLE_ROWS] for column in four])
        table = np.log(table[(table > 0).all(axis=1) & np.isfinite(table).all(axis=1)])
        if len(table) < 2 or four[3] - four[0] > 4:
            continue
        order = table.mean(axis=0).argsort()
        low, *middle, high = table.T[order]
        inside = np.mean([(low <= prices) & (prices <= high) for prices in middle])
        if inside < 0.95 or not 0 < np.mean(high - low) < 0.2:
            continue
        if len(table) < ENOUGH_ROWS // 2:
            # Too short to correlate. No vendor puts its bars in order of size.
            if len(columns) <= 7 and inside == 1 and abs(order[0] - order[3]) == 1:
                return True
            continue
        with np.errstate(all="ignore"):
            together = np.corrcoef(np.diff([low, high, *middle]))[:2, 2:]
        # A bar is about as wide as a day's move. Separate assets drift much further apart.
        narrow = np.median(high - low) < 12 * np.abs(np.diff(middle)).mean()
        if narrow and (together.max(axis=1) > 0.4).all():
            return True
    return False


def resembles_figure(column: np.ndarray, leads: bool) -> bool:
    """Whether a column behaves as dividends, dates, a code, a count of the rows or a volume would.

    leads: it is the first column, and the others hold fractions.
    """
    values = column[np.isfinite(column)][:SAMPLE_ROWS]
    positive = np.flatnonzero(values > 0)
    sparse = len(positive) > 1 and 3 * len(positive) <= positive[-1] - positive[0]
    if sparse or len(positive) < 2 or (values != values.round()).any():
        return bool(sparse)
    steps, moves = np.diff(values), abs(np.diff(np.log(values[positive])))
    counts = len(values) >= 12 and values[0] <= 1 and (steps == 1).all()
    counts = counts or (leads and abs(np.sign(steps).sum()) == len(steps))
    large = np.median(values) > 1e4 and (not steps.any() or (len(moves) > 2 and np.median(moves) > 0.15))
    return bool(counts or large or values.min() > 19e6)


def resembles_levels(relatives: np.ndarray, most: float) -> np.ndarray:
    """The columns that gain more than this in every round, and so are no returns."""
    return np.fmin.reduce(relatives[:SAMPLE_ROWS]) > (most if len(relatives) > 2 else 10)


def resembles_growth(table: np.ndarray) -> str | None:
    """What the values are if they scatter around 1 or 0, where prices would wander."""
    votes = []
    for column in table.T[:: max(table.shape[1] // SAMPLE_COLUMNS, 1)]:
        values = column[np.isfinite(column)][:SAMPLE_ROWS].clip(-1e100, 1e100)  # They get squared.
        if len(values) and (np.ptp(values) or values[0] not in (0, 1)):
            votes.append(_kind_of(values))
    return next((kind for kind in ("relatives", "returns") if 2 * votes.count(kind) > len(votes)), None)


def _kind_of(values: np.ndarray) -> str | None:
    positive = values[values > 0]
    near_one = values.min() >= 0 and len(positive) and abs(np.log(positive).mean()) < 0.3
    # An exchange rate keeps to 1.24, where relatives would come back to 1.
    near_one = near_one and not (len(values) > 2 and 0 < 4 * np.ptp(values) < abs(values.mean() - 1) - 0.03)
    # Noise changes from row to row by twice its variance, and a price by a small part of it.
    wanders = len(values) >= ENOUGH_ROWS and np.mean(np.diff(values) ** 2) < 0.8 * values.var()
    if near_one and (not wanders or np.abs(values - 1).max() < 0.02):
        return "relatives"
    signed = (values < 0).mean() > 0.15 and abs(values.mean()) < values.std()
    if len(values) < 5 and abs(values).max() > 1:  # Too few to tell from prices with a wrong sign.
        return None
    return "returns" if not wanders and (signed or np.abs(values).max() < 0.25) else None
