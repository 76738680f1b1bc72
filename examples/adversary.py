"""Mohri's adversary: it always contradicts the forecaster, whose two experts say only no and only yes.

A deterministic forecaster is then wrong in every round, and the better expert in at most half. One that draws
lots shows the adversary its weights but not its draw, and so is wrong in little more than half.
"""

import numpy as np

from logwealth.strategies.forecasters import forecast, randomized_weighted_majority, weighted_majority

ROUNDS = 400
advice = np.tile([0, 1], (ROUNDS, 1))

outcomes = [0]  # The first vote is a tie, which predicts 1.
while len(outcomes) < ROUNDS:
    so_far = forecast(advice[: len(outcomes) + 1], [*outcomes, np.nan], weighted_majority)
    outcomes.append(1 - so_far.predictions.iloc[-1])

for forecaster in weighted_majority, randomized_weighted_majority:
    result = forecast(advice, outcomes, forecaster)
    print(
        f"{result.name}: {result.loss:.0f} {result.unit} in {ROUNDS} rounds. "
        f"The better expert makes {result.best_expert_loss:.0f}, and the theorem allows {result.bound:.0f}."
    )
