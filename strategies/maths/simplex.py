"""The nearest portfolio to a vector, in Euclidean distance."""

from .compiler import jit, simd
from .vectors import Vector, largest


@simd
def _above(v: Vector, level: float) -> tuple[float, int]:
    """The sum and the number of the entries above `level`."""
    mass, count = 0.0, 0
    for i in range(len(v)):
        mass += v[i] if v[i] > level else 0.0
        count += v[i] > level
    return mass, count


@jit
def project(v: Vector) -> None:
    """Replace `v` by its projection on the simplex, max(v - θ, 0) with the θ that makes it sum to 1.

    Michelot's method raises θ from below and needs no sort. Entries are measured from the largest, so the
    result is as accurate for 1e300 as for 1.
    """
    top = largest(v)
    for i in range(len(v)):
        v[i] -= top
    level, survivors = -1.0, len(v) + 1
    while survivors > 1:
        mass, count = _above(v, level)
        if count >= survivors:
            break
        level, survivors = (mass - 1) / count, count
    for i in range(len(v)):
        v[i] = v[i] - level if v[i] > level else 0.0


@jit
def move(weights: Vector, direction: Vector, step: float) -> None:
    """w ← proj(w + step · direction), for any step ≥ 0, infinity included.

    Adding a constant to the direction changes nothing. So it is measured from its largest entry, and assets
    that tie for that entry keep the differences between their weights, which a huge step would round away.
    """
    if step > 0:
        top, step = largest(direction), min(step, 1e300)
        for i in range(len(weights)):
            weights[i] += step * (direction[i] - top)
        project(weights)
