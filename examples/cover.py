"""Cover's two stocks: rebalancing between them beats both, and a strategy can learn how without hindsight.

    python examples/cover.py

Iroquois Brands and Kin Ark, over 22 years from 1962, are the first example of Cover's "Universal
portfolios" (1991). The first run downloads the NYSE(O) dataset.
"""

from logwealth.backtest import run
from logwealth.data import Market, dataset
from logwealth.strategies import best_crp, best_stock, buy_and_hold, universal


def compare(pair: Market) -> None:
    results = run(pair, [buy_and_hold, best_stock, universal, best_crp], against=best_crp)
    print(f"Growth of 1 in {' and '.join(pair.assets)} over {pair.rounds:,} days")
    for result in results:
        print(f"  {result.name:<14}{result.final_wealth:8.2f}{'  (hindsight)' * result.hindsight}")

    mix = " and ".join(
        f"{weight:.0%} {name}" for name, weight in results[best_crp].details["weights"].items()
    )
    print(f"The best constant mix is {mix}.")

    guarantee = results[universal].guarantee
    assert guarantee is not None
    regret, bound = guarantee.regret_at(-1), guarantee.bound[-1]
    print(f"The universal portfolio trails it by {regret:.2f} nats; the theorem allows {bound:.2f}.")

    net = results[universal].under(cost_bps=25)
    print(f"The theorem ignores costs: at 25 bp a trade, it ends at {net.final_wealth:.2f}.")


if __name__ == "__main__":
    compare(dataset("nyse-o").select(["iroqu", "kinar"]))
