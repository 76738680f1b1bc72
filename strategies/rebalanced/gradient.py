"""The gradient of a round's log-growth, which is all that the gradient strategies learn from."""

from ..maths import Vector, dot, jit


@jit
def gradient(out: Vector, weights: Vector, x: Vector) -> None:
    """Write g = x / w·x. A round of ruin teaches nothing: it counts as flat."""
    growth = dot(weights, x)
    for i in range(len(out)):
        out[i] = x[i] / growth if growth > 0 else 1.0
