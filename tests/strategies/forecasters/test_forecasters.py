"""Each forecaster against its rule in exact arithmetic, against brute force, and against its theorem."""

import itertools
import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.integrate import quad

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies.forecasters import (
    FORECASTERS,
    bayes,
    contest,
    exponential_weights,
    fixed_share,
    forecast,
    halving,
    laplace,
    randomized_weighted_majority,
    weighted_majority,
)

BITS = st.sampled_from([0.0, 1.0])
CHANCES = st.sampled_from([0.0, 1e-9, 0.5, 1.0]) | st.floats(1e-6, 1)
EPSILONS = st.sampled_from([0.01, 0.25, 0.5, None])


@st.composite
def contests(draw, advice=BITS, outcomes=BITS, rounds=30, experts=6):
    shape = draw(st.integers(1, rounds)), draw(st.integers(1, experts))
    table = draw(arrays(float, shape, elements=advice, fill=st.nothing()))
    return table, draw(arrays(float, shape[0], elements=outcomes, fill=st.nothing()))


def likelihoods(advice, outcomes):
    return np.where(outcomes[:, None] == 1, advice, 1 - advice)


def contradict(advice, rule):
    """Play the adversary: in each round, the outcome is the one that less than half the weight backs."""
    outcomes = np.zeros(len(advice))
    weights = np.full(advice.shape[1], 1 / advice.shape[1])
    for t in range(len(advice)):
        outcomes[t] = weights @ advice[t] < 0.5 - 1e-12
        result = forecast(advice[: t + 1], outcomes[: t + 1], rule)
        weights = result.next_weights.to_numpy()
    return result


def every_sequence(rounds):
    """Rounds × 2^rounds: whatever happens, one of these experts has foretold it."""
    experts = np.arange(2**rounds, dtype=np.uint32)
    return np.array([(experts >> t) & 1 == 1 for t in range(rounds)])


@given(contests(), st.sampled_from([0.25, 0.5, 1]))
def test_votes_follow_the_rule_in_exact_arithmetic(given, epsilon):
    advice, outcomes = given
    result = forecast(advice, outcomes, halving if epsilon == 1 else weighted_majority(epsilon=epsilon))
    weights = np.array([Fraction(1)] * advice.shape[1])
    for t, (votes, outcome) in enumerate(zip(advice, outcomes, strict=True)):
        used = weights if weights.any() else weights + 1
        assert result.weights.iloc[t].tolist() == pytest.approx([float(w) for w in used / used.sum()])
        assert result.predictions[t] == (2 * used[votes == 1].sum() >= used.sum())
        if result.predictions[t] != outcome:
            weights[votes != outcome] *= 1 - Fraction(epsilon)
    assert result.loss == (result.predictions != outcomes).sum()
    assert result.best_expert_loss == (advice != outcomes[:, None]).sum(axis=0).min()


@given(contests())
def test_halving_keeps_its_bound_or_says_that_the_premise_failed(given):
    advice, outcomes = given
    result = forecast(np.column_stack([advice, outcomes]), outcomes, halving)
    assert result.held and result.loss <= result.bound == math.log2(advice.shape[1] + 1)
    result = forecast(advice, outcomes, halving)
    if result.best_expert_loss:
        assert (result.held, result.bound) == (None, math.inf) and "premise failed" in result.note


def test_halving_reaches_its_bound_among_a_million_experts():
    result = forecast(every_sequence(20), np.zeros(20), halving)
    assert (result.loss, result.bound, result.held, result.best_expert) == (20, 20, True, 0)


@given(contests(), EPSILONS)
def test_the_majorities_keep_their_bounds(given, epsilon):
    for rule, factor in (weighted_majority, 2), (randomized_weighted_majority, 1):
        result = forecast(*given, rule(epsilon=epsilon))
        used, ln_n = result.details["epsilon"], math.log(given[0].shape[1])
        assert result.held
        assert result.bound == pytest.approx(factor * (ln_n / used + (1 + used) * result.best_expert_loss))


def test_the_adversary_forces_every_mistake_unless_the_forecaster_draws_lots():
    rounds = 500
    constants = np.tile([0, 1], (rounds, 1))
    fixed = contradict(constants, weighted_majority(epsilon=0.05))
    assert (fixed.loss, fixed.best_expert_loss) == (rounds, rounds / 2)
    assert 0.9 * fixed.bound < fixed.loss <= fixed.bound
    drawn = contradict(constants, randomized_weighted_majority(epsilon=0.05))
    assert rounds / 2 < drawn.loss < 0.51 * rounds
    assert 0.9 * drawn.bound < drawn.loss <= drawn.bound
    assert abs(drawn.details["drawn_mistakes"] - rounds / 2) < 3 * math.sqrt(rounds / 4)


def test_the_tuned_epsilon():
    advice = np.tile([0, 1], (400, 1))
    result = forecast(advice, np.arange(400) % 2, "weighted-majority:epsilon=tuned")
    assert result.details["epsilon"] == math.sqrt(math.log(2) / 400)
    assert result.loss == 400 <= result.bound <= 4 * math.sqrt(400 * math.log(2)) + 2 * 200
    assert forecast(advice[:2], [0, 1], weighted_majority(epsilon=None)).details["epsilon"] == 0.5


def test_the_draws_follow_the_weights_and_the_seed():
    advice, outcomes = np.tile([0, 0, 1], (3000, 1)), np.arange(3000) % 2
    first, again, other = (
        forecast(advice, outcomes, randomized_weighted_majority(epsilon=0.01, seed=s)) for s in (1, 1, 2)
    )
    assert first.predictions.mean() == pytest.approx(1 / 3, abs=0.03)
    assert first.predictions.equals(again.predictions) and not first.predictions.equals(other.predictions)
    assert first.loss == other.loss


def test_an_expert_who_fell_behind_by_more_than_a_float_can_recover():
    advice = np.zeros((9000, 3))
    advice[:3000, 0], advice[:3000, 1:] = 1, np.tile([[0, 1], [1, 0]], (1500, 1))
    advice[3000:, 1:] = 1
    for rule in weighted_majority, randomized_weighted_majority:
        result = forecast(advice, np.zeros(9000), rule(epsilon=0.5))
        assert result.held and result.next_weights.idxmax() == 0 and result.predictions.iloc[-1] == 0


@given(contests(CHANCES, CHANCES), st.sampled_from([None, 0.1, 2, 50]), st.sampled_from([1, 2]))
def test_exponential_weights_follow_the_rule_and_keep_the_bound(given, eta, power):
    advice, outcomes = given
    result = forecast(advice, outcomes, exponential_weights(eta=eta, loss=["absolute", "squared"][power - 1]))
    losses = abs(advice - outcomes[:, None]) ** power
    before = losses.cumsum(axis=0) - losses
    weights = np.exp(-result.details["eta"] * (before - before.min(axis=1, keepdims=True)))
    means = (weights * advice).sum(axis=1) / weights.sum(axis=1)
    assert result.predictions.to_numpy() == pytest.approx(means, abs=1e-9)
    assert result.loss == pytest.approx((abs(means - outcomes) ** power).sum(), abs=1e-9)
    assert result.held
    if eta is None:
        regret = math.sqrt(len(advice) / 2 * math.log(advice.shape[1]))
        assert result.bound == pytest.approx(losses.sum(axis=0).min() + regret)


def test_exponential_weights_come_close_to_their_bound():
    # A long tie costs η/8 a round, and the leader who then breaks away costs ln N / η.
    outcomes = np.r_[np.arange(10_000) % 2, np.ones(300)]
    result = forecast(np.tile([0, 1], (len(outcomes), 1)), outcomes, exponential_weights(loss="absolute"))
    assert result.held and result.regret > 0.97 * (result.bound - result.best_expert_loss)


def test_a_loss_of_ones_own_holds_if_it_is_convex_and_is_caught_if_it_is_not():
    def pinball(degrees, actual):
        return np.maximum(0.9 * (actual - degrees), 0.1 * (degrees - actual)) / 40

    def miss(prediction, outcome):
        return prediction != outcome

    actual = np.random.default_rng(0).uniform(0, 30, 200)
    result = forecast(np.tile([3, 15, 27], (200, 1)), actual, exponential_weights(loss=pinball))
    assert (result.held, result.best_expert, result.name) == (True, 2, "exponential-weights:loss=pinball")
    result = forecast(np.tile([0, 1], (200, 1)), np.arange(200) % 2, exponential_weights(loss=miss))
    assert result.held is False


@given(contests(CHANCES), st.data())
def test_bayes_codes_with_the_mixture_of_the_experts(given, data):
    advice, outcomes = given
    prior = np.array([1.0] + [data.draw(st.sampled_from([0, 0.01, 5])) for _ in advice[0, 1:]])
    result = forecast(advice, outcomes, bayes(prior=prior))
    joint = prior / prior.sum() * likelihoods(advice, outcomes).prod(axis=0)
    if joint.any():
        assert result.bits == pytest.approx(-math.log2(joint.sum()), abs=1e-9)
        assert result.bound == pytest.approx(-math.log(joint.max()), abs=1e-9) and result.held
        assert result.next_weights.to_numpy() == pytest.approx(joint / joint.sum())
    else:
        assert (result.loss, result.held) == (math.inf, None) and "probability of 0" in result.note
    assert result.predictions.between(0, 1).all()


def test_bayes_reaches_its_bound_when_one_expert_dominates():
    result = forecast(np.tile([0.9, 0.5, 0.1], (100, 1)), np.ones(100), bayes(prior=[1, 3, 4]))
    assert result.regret == pytest.approx(math.log(8)) and result.loss == pytest.approx(result.bound)


def test_bayes_is_exact_when_a_certain_leader_fails_at_last():
    result = forecast(np.tile([1, 0.5], (5000, 1)), np.r_[np.ones(4999), 0], bayes)
    assert result.bits == pytest.approx(5001, abs=1e-6) and result.held


def test_distributions_over_several_symbols():
    random = np.random.default_rng(0)
    advice, outcomes = random.dirichlet(np.ones(4), (20, 3)), random.integers(4, size=20)
    for rule in fixed_share(alpha=0.1), bayes:
        result = forecast(advice, outcomes, rule)
        assert result.loss == pytest.approx(-np.log(result.predictions.to_numpy()[range(20), outcomes]).sum())
        assert result.predictions.sum(axis=1).to_numpy() == pytest.approx(1) and result.held
    assert result.loss == pytest.approx(-math.log(advice[range(20), :, outcomes].prod(axis=0).mean()))


@given(arrays(float, st.integers(1, 40), elements=BITS))
def test_laplace_equals_the_integral(outcomes):
    ones, rounds = outcomes.sum(), len(outcomes)
    result = forecast(None, outcomes, laplace)
    integral, _ = quad(lambda p: p**ones * (1 - p) ** (rounds - ones), 0, 1, epsabs=0)
    assert result.loss == pytest.approx(-math.log(integral))
    biases = np.arange(rounds + 1) / rounds
    best = -math.log(np.max(biases**ones * (1 - biases) ** (rounds - ones)))
    assert result.best_expert_loss == pytest.approx(best)
    assert result.held and result.bound == pytest.approx(best + math.log(rounds + 1))


def test_laplace_reaches_its_bound_when_the_sun_always_rises():
    result = forecast(None, np.r_[np.ones(999), np.nan], laplace)
    assert result.loss == pytest.approx(result.bound) == pytest.approx(math.log(1000))
    assert result.predictions.iloc[-1] == pytest.approx(1000 / 1001)


@given(contests(CHANCES, rounds=5, experts=3), st.sampled_from([0, 0.01, 0.3, 0.9]))
def test_fixed_share_is_bayes_over_every_sequence_of_experts(given, alpha):
    chances, (rounds, experts) = likelihoods(*given), given[0].shape
    paths = np.array(list(itertools.product(range(experts), repeat=rounds)))
    steps = (
        np.where(np.diff(paths) == 0, 1 - alpha, alpha / (experts - 1)) if experts > 1 else np.ones((1, 1))
    )
    joint = steps.prod(axis=1) / experts * chances[range(rounds), paths].prod(axis=1)
    result = forecast(*given, fixed_share(alpha=alpha))
    assert math.exp(-result.loss) == pytest.approx(joint.sum(), rel=1e-9, abs=0)
    assert math.exp(-result.bound) == pytest.approx(joint.max(), rel=1e-9, abs=0)
    assert result.held is (True if joint.any() else None)


def test_fixed_share_reaches_its_bound_when_one_sequence_alone_is_right():
    right = np.repeat([0, 2, 1, 0], 25)
    result = forecast(np.eye(3)[right], np.ones(100), fixed_share(alpha=3 / 99))
    bound = math.log(3) + 3 * math.log(2 * 33) + 96 * math.log(99 / 96)
    assert result.loss == pytest.approx(bound) and result.bound == pytest.approx(bound)


@pytest.mark.parametrize(
    ("forecaster", "strategy"),
    [("bayes", "buy-and-hold"), ("fixed-share:alpha=0.1",) * 2, ("laplace", "m0:beta=1")],
)
def test_a_forecaster_is_its_strategy_on_a_market_of_likelihoods(forecaster, strategy):
    random = np.random.default_rng(1)
    advice, outcomes = random.random((60, 2)), random.integers(2, size=60)
    relatives = 1.0 + np.eye(2)[outcomes] if forecaster == "laplace" else likelihoods(advice, outcomes)
    played = run(Market.from_relatives(relatives), strategy)[0]
    assert forecast(advice, outcomes, forecaster).weights.to_numpy() == pytest.approx(
        played.targets.to_numpy()
    )


@pytest.mark.parametrize("name", FORECASTERS)
def test_a_prediction_depends_on_neither_the_future_nor_the_size_of_a_stretch(name, monkeypatch):
    random = np.random.default_rng(2)
    advice, outcomes = random.integers(2, size=(40, 9)), random.integers(2, size=40)
    whole = forecast(advice, outcomes, name)
    weights = whole.weights
    monkeypatch.setattr(contest, "STRETCH_CELLS", 27)
    pieces = forecast(advice, outcomes, name)
    assert pieces.history.equals(whole.history) and pieces.weights.equals(weights)
    rewritten = forecast(advice, np.r_[outcomes[:5], 1 - outcomes[5:]], name)
    assert rewritten.predictions[:6].equals(whole.predictions[:6])
    assert not rewritten.weights.iloc[6:].equals(weights.iloc[6:])


@pytest.mark.parametrize("rule", [weighted_majority, exponential_weights, bayes, "fixed-share"], ids=str)
def test_memory_does_not_grow_as_rounds_times_experts(rule):
    advice = np.random.default_rng(0).integers(2, size=(200, 2**15), dtype=np.uint8)
    forecast(advice[:2], [0, 1], rule)
    tracemalloc.start()
    leaders = forecast(advice, advice[:, 77], rule).leading_weights(3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert leaders.shape == (200, 3) and leaders.columns[0] == 77
    assert peak < 2 * advice.nbytes  # A table of weights would take eight times as much.
