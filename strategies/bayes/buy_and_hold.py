from ..core import UNIFORM, Game, Guarantee, Record, Weights, strategy
from ..in_hindsight.best_stock import best_stock, race
from ..maths import Vector, add_logs, logs, softmax, subroutine


def surprise(record: Record, prior: Vector) -> Vector:
    """ln 1/π of the stock that leads after each round."""
    _, leaders = race(record)
    return -logs(prior)[leaders]


def _promise(record: Record, prior: Vector) -> Guarantee:
    """Regret to the best stock is at most ln 1/π of that stock: ln N under the uniform prior."""
    return record.guarantee(best_stock, surprise(record, prior))


@subroutine
def follow_posterior(game: Game, prior: Vector, eta: float) -> None:
    """Play w_i ∝ π_i × (asset i's growth so far)^η."""
    log_weights = logs(prior)
    for _ in game.rounds():
        x = game.play(softmax(log_weights))
        add_logs(log_weights, x, eta)


@strategy(compiled=True, guarantee=_promise)
def buy_and_hold(game: Game, prior: Weights = UNIFORM) -> None:
    """Split the money by the prior and never trade: the Bayes mixture of the stocks.

    Rule: w_i ∝ π_i × stock i's growth so far.

    prior: the first purchase, π.

    Cover and Thomas, Elements of Information Theory, 2006, chapter 16.
    """
    follow_posterior(game, prior, 1.0)
