"""Steps of the weights towards a forecast of the next relatives."""

import math

from ..maths import Vector, dot, jit, move, simd, total

# Forecasts closer than this, relative to their size, differ only by rounding. A step that divided by their
# difference would turn noise into a trade of the whole portfolio.
NOISE = 1e-13


@simd
def scatter(forecast: Vector) -> float:
    """‖f - f̄‖², or exactly 0 if the forecast is the same for every asset."""
    mean, result = total(forecast) / len(forecast), 0.0
    for i in range(len(forecast)):
        result += (forecast[i] - mean) ** 2
    return result if result > len(forecast) * (NOISE * mean) ** 2 else 0.0


@jit
def step_size(weights: Vector, forecast: Vector, epsilon: float, slack: float) -> float:
    """max(0, ε - w·f) / (‖f - f̄‖² + slack), or 0 if the forecast is the same for every asset."""
    loss, distance = epsilon - dot(weights, forecast), scatter(forecast)
    return loss / (distance + slack) if loss > 0 and distance > 0 else 0.0


@jit
def toward(weights: Vector, forecast: Vector, epsilon: float) -> None:
    """w ← proj(w + τ (f - f̄)), with the least τ ≥ 0 that would bring w·f up to ε."""
    move(weights, forecast, step_size(weights, forecast, epsilon, 0.0))


@jit
def stride(weights: Vector, forecast: Vector, length: float) -> None:
    """w ← proj(w + length · (f - f̄)/‖f - f̄‖)."""
    distance = math.sqrt(scatter(forecast))
    if distance > 0:
        move(weights, forecast, length / distance)


@jit
def scale(v: Vector, factor: float) -> None:
    for i in range(len(v)):
        v[i] *= factor
