"""Faber's timing model: hold an asset only while it is above its ten-month average.

logwealth run --plugin examples/timer.py -s ten-month-timer --rebalance month-end --cash 0.02
"""

from logwealth.strategies import Count, Game, strategy


@strategy(margin=True)
def ten_month_timer(game: Game, months: Count = 10) -> None:
    """An equal share for each stock, which waits in cash while the stock is below its average."""
    for _ in game.rounds():
        if not game.due:
            game.hold()
            continue
        stocks = game.prices(31 * months).loc[:, game.listed].drop(columns="cash", errors="ignore")
        month_ends = stocks.groupby(stocks.index.to_period("M")).last().tail(months)
        rising = month_ends.iloc[-1] > month_ends.mean()
        game.play(rising / len(rising))
