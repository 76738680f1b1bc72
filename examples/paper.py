"""A paper's experiments for a new strategy: its table, its sensitivity figure and its cost figure."""

from pathlib import Path

import numpy as np

from logwealth.backtest import compare, sweep
from logwealth.data import CLASSICS, dataset
from logwealth.reports import save
from logwealth.strategies import Game, strategy


@strategy(compiled=True)
def lean_on_losers(game: Game, memory: float = 0.7) -> None:
    """Favour the assets that are furthest below their smoothed price."""
    gap = np.ones(game.assets)
    for _ in game.rounds():
        score = (gap / gap.max()) ** 100
        gap = 1 - memory + memory * gap / game.play(score / score.sum())


markets = {name: dataset(name) for name in CLASSICS}
found = compare(markets, ["buy-and-hold", "best-crp", "eg", "pamr", "olmar", lean_on_losers])
Path("table.tex").write_text(found.to_latex("final_wealth"), encoding="utf-8")
save(sweep(markets, lean_on_losers, {"memory": "0.1:0.9:0.1"}), "sensitivity.png")
save(sweep(markets, [lean_on_losers, "olmar", "pamr"], {"cost_bps": "0:50:5"}), "costs.png")
print(found)
