"""A DataFrame handed over as prices, with no word on what it holds."""

import pandas as pd

from .errors import DataError
from .files import fields
from .files.lookalikes import ENOUGH_ROWS, resembles_growth
from .files.reading import read
from .market import Market

_SAMPLE_COLUMNS = 5


def market_of_prices(table: pd.DataFrame) -> Market:
    """Bars and long tables go to the reader. Relatives and returns are refused."""
    labels = {fields.key(str(name)) for name in table.columns}
    if table.columns.nlevels > 1 or (len(labels) > 1 and labels & (fields.PRICES | fields.TICKER)):
        return read(table)
    market = Market.from_prices(table)
    sample = market.prices.to_numpy()[:, :: max(len(market.assets) // _SAMPLE_COLUMNS, 1)]
    if len(sample) >= ENOUGH_ROWS and (kind := resembles_growth(sample)):
        raise DataError(
            f"This table looks like {kind}, not prices. Say which it is: "
            f'read(table, kind="{kind}") or Market.from_prices(table).'
        )
    return market
