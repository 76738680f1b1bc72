"""One of skfolio's optimisers as a strategy. It needs `pip install skfolio`.

logwealth run --plugin examples/optimiser.py -s least-drawdown --start 2020 --rebalance monthly
"""

from skfolio import RiskMeasure
from skfolio.optimization import MeanRisk

from logwealth.strategies import Count, Game, strategy


@strategy
def least_drawdown(game: Game, window: Count = 252) -> None:
    """Refit on each due close, to the least conditional drawdown at risk, and hold in between.

    window: how many of the latest returns count. An asset needs them all.
    """
    model = MeanRisk(risk_measure=RiskMeasure.CDAR)
    for _ in game.rounds():
        if not game.due:
            game.hold()
            continue
        prices = game.prices(window + 1).loc[:, game.listed].dropna(axis="columns")
        if len(prices) <= window or prices.empty:
            game.hold()
            continue
        weights = model.fit(prices.pct_change().iloc[1:]).weights_.clip(0)  # The solver leaves dust below 0.
        game.play(dict(zip(prices.columns, weights / weights.sum(), strict=True)))
