from ..core import Arena
from ..maths import Vector


def holdings(weights: Vector, arena: Arena) -> dict[str, float]:
    """The weights that are not zero, by name, largest first."""
    held = sorted(weights.nonzero()[0], key=lambda i: -weights[i])
    return {arena.names[i]: float(weights[i]) for i in held}
