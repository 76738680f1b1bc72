"""Cover's posterior: every constant rebalanced portfolio, weighted by its wealth so far.

Weighted portfolios stand for it: the nodes of a quadrature rule for two assets, and draws for more. Whenever
half of the draws have ceased to count, they are resampled and moved (Chopin, A sequential particle filter
method for static models, Biometrika 89, 2002).

Portfolio m holds asset i in proportion to `amounts[i, m]`, which the uniform prior makes exponential draws.
Assets are numbered as they list, and a portfolio shares its money among those that have.

The posterior's mean is not taken directly. Integrating by parts gives E p_i = (1 + E n_i) / (t + N), where
n_i = Σ p_i x_i / p·x is asset i's part of all the rounds. In a horse race n_i is its number of wins under any
p, so there the draws add no error; and it is there that Cover's bound leaves room for none.
"""

import numpy as np

from ..core import reserve
from ..maths import Indices, Matrix, Vector, combine, dot, jit, largest, ln, simd, total

# Two-asset wealth is a polynomial in the first weight, and after t rounds its Chebyshev coefficients fall
# as exp(-degree²/t). So this many nodes integrate it to rounding error for this many rounds.
NODES, EXACT_ROUNDS = 4096, 500_000

# Growth is multiplied for this many rounds and then moved into logarithms. No portfolio holds less than
# about 1e-15 of a round's best asset, so none can underflow meanwhile.
_ROUNDS_BETWEEN_LOGS = 16
# After a resampling, each portfolio should make this many trades for each asset, in at most so many tries.
_TRADES, _TRIES = 3, 6
# So many rounds at a time stay in the processor's cache.
_BLOCK = 256


def fejer_rule() -> tuple[Matrix, Vector]:
    """Fejér's first quadrature rule: portfolios of two assets, and the logarithms of their weights."""
    k = np.arange(NODES)
    moments = np.where(k < NODES // 2, 2 / (1 - 4 * k**2), 0) - (k == 0)
    weights = np.fft.ifft(moments * np.exp(1j * np.pi * k / NODES)).real
    first = np.sin((k + 0.5) * np.pi / (2 * NODES)) ** 2
    return np.array([first, first[::-1]]), np.log(weights)


class Posterior:
    def __init__(self, rounds: int, assets: int, samples: int, seed: int) -> None:
        self._samples, self._random = samples, np.random.default_rng(seed)
        self._history = np.zeros((rounds, assets))
        self.assets = 0
        """How many have listed."""
        self.mean = np.empty(0)

    def widen(self, assets: int) -> None:
        """Take in newcomers. Each portfolio gives them a share that is drawn from the prior."""
        known, self.assets = self.assets, assets
        if known < 2:
            self._start()
        else:
            if known == 2:
                self._resample()
            before = self._rounds / self._amounts.sum(axis=0)
            newcomers = self._draws(assets - known, self._samples)
            self._amounts = np.vstack([self._amounts, newcomers])
            self._parts = np.vstack([self._parts - before, 0 * newcomers])
            self._parts += self._rounds / self._amounts.sum(axis=0)
            self._spells = np.r_[self._spells, np.zeros(assets - known)]
        self._scales, self.mean = 1 / self._amounts.sum(axis=0), np.empty(assets)
        _mean(self._amounts, self._parts, self._weights, self._recent, self.mean)

    def learn(self, x: Vector) -> None:
        row = self._history[self._rounds]
        effective = _learn(
            self._amounts, self._parts, self._scales, self._weights, self._recent, x, row, self.mean
        )
        if not effective:
            return
        self._rounds += 1
        self._spells[-1] += 1
        if self.assets > 2 and effective < self._samples / 2:
            self._resample()
            self._move()
        elif self._rounds % _ROUNDS_BETWEEN_LOGS == 0:
            self._bank()

    def _start(self) -> None:
        size = {1: 1, 2: NODES}.get(self.assets, self._samples)
        self._amounts, self._log_prior = self._draws(self.assets, size), np.zeros(size)
        for _ in range(3):  # Scaled until their mean is the prior's, they have no error of the first order.
            self._amounts /= self.assets * (self._amounts / self._amounts.sum(axis=0)).mean(axis=1)[:, None]
        if self.assets == 2:
            nodes, self._log_prior = fejer_rule()
            self._amounts = nodes * self._amounts.sum(axis=0)
        # n_i is amounts × parts. Spell k is the number of rounds in which k + 1 assets had listed.
        self._parts, self._spells, self._rounds = np.zeros((self.assets, size)), np.zeros(self.assets), 0
        self._log_wealth, self._recent = np.zeros(size), np.ones(size)
        self._bank()

    def _draws(self, assets: int, size: int) -> Matrix:
        """Exponential draws. Every asset gets one from each quantile."""
        ranks = self._random.permuted(np.tile(np.arange(size), (assets, 1)), axis=1)
        return -np.log((ranks + self._random.uniform(1e-6, 1 - 1e-6, ranks.shape)) / size)

    def _bank(self) -> None:
        """Move the recent growth into the logarithms."""
        self._log_wealth += np.log(self._recent)
        self._recent[:] = 1
        log_weights = self._log_wealth + self._log_prior
        self._weights = np.exp(np.maximum(log_weights - log_weights.max(), -200))

    def _pick(self, weights: Vector, count: int) -> Indices:
        """Systematic resampling: positions, each about as often as its weight asks."""
        edges = weights.cumsum()
        return edges[:-1].searchsorted((np.arange(count) + self._random.random()) * (edges[-1] / count))

    def _resample(self) -> None:
        self._bank()
        kept = self._pick(self._weights, self._samples)
        self._amounts, self._parts = self._amounts.take(kept, axis=1), self._parts.take(kept, axis=1)
        self._scales, self._log_wealth = self._scales[kept], self._log_wealth[kept]
        self._log_prior, self._weights, self._recent = -self._log_wealth, *np.ones((2, self._samples))

    def _move(self) -> None:
        """Spread the copies out again, by steps that leave the posterior as it is.

        Portfolios wander cheaply under a quadratic model of log-wealth. Metropolis's rule then keeps or
        undoes each one's whole walk by the model's error (Liu's surrogate transitions).
        """
        reserve(self.assets**2 + 3.0 * self._rounds * self.assets)
        past = self._history[: self._rounds, : self.assets]
        centre = (self._amounts * self._scales).mean(axis=1)
        listed = np.repeat(np.arange(self.assets), self._spells.astype(int))
        excess = past / np.einsum("ti,i->t", past, centre)[:, None]
        excess -= (np.arange(self.assets) <= listed[:, None]) / centre.cumsum()[listed, None]
        slope, curvature = excess.sum(axis=0), np.einsum("ti,tj->ij", excess, excess)
        partners = self._pick(centre, 16 * self.assets)
        wanted = trades = _TRADES * self.assets
        for _ in range(_TRIES):
            portfolios = (self._amounts * self._scales).T.copy()
            slopes = slope - np.einsum("mi,ij->mj", portfolios - centre, curvature)
            foreseen = _wander(portfolios, slopes, curvature, partners, trades, self._random.integers(2**62))
            amounts = portfolios.T / self._scales
            log_wealth, parts = self._replay(past, amounts)
            kept = log_wealth - self._log_wealth - foreseen > -self._random.exponential(size=self._samples)
            self._amounts[:, kept], self._parts[:, kept] = amounts[:, kept], parts[:, kept]
            self._log_wealth[kept] = log_wealth[kept]
            if (wanted := wanted - trades * kept.mean()) < self.assets:
                break
            trades = trades if kept.mean() > 0.3 else max(trades // 3, 1)
        self._log_prior = -self._log_wealth

    def _replay(self, past: Matrix, amounts: Matrix) -> tuple[Vector, Matrix]:
        """The log-wealth and the parts that these portfolios would have by now."""
        wholes = amounts.cumsum(axis=0)
        log_wealth = -np.einsum("i,im->m", self._spells, np.log(wholes))
        parts = self._rounds / wholes[-1] - (self._spells[:, None] / wholes)[::-1].cumsum(axis=0)[::-1]
        portfolios, parts = amounts.T.copy(), parts.T.copy()
        for first in range(0, len(past), _BLOCK):
            _catch_up(portfolios, past[first : first + _BLOCK].T.copy(), log_wealth, parts)
        return log_wealth, parts.T


@simd
def _catch_up(portfolios: Matrix, columns: Matrix, log_wealth: Vector, parts: Matrix) -> None:
    """Add some rounds, given with a row for each asset. BLAS would compete for threads."""
    earned = np.empty(columns.shape[1])
    for m in range(len(portfolios)):
        combine(columns, portfolios[m], earned)
        gained = 0.0
        for t in range(len(earned)):
            gained += ln(earned[t])
            earned[t] = 1 / earned[t]
        log_wealth[m] += gained
        for i in range(len(columns)):
            part = 0.0
            for t in range(len(earned)):
                part += columns[i, t] * earned[t]
            parts[m, i] += part


@simd
def _learn(
    amounts: Matrix,
    parts: Matrix,
    scales: Vector,
    weights: Vector,
    recent: Vector,
    x: Vector,
    row: Vector,
    mean: Vector,
) -> float:
    """Play a round with every portfolio, and note it in `row`. Returns how many still count.

    A round in which everything is lost teaches nothing, and gives 0.
    """
    top, earned = largest(x), np.zeros(len(scales))
    if not top > 0:
        return 0.0
    for i in range(len(x)):
        row[i] = relative = x[i] / top
        for m in range(len(earned)):
            earned[m] += amounts[i, m] * relative
    for m in range(len(earned)):
        recent[m] *= earned[m] * scales[m]
        earned[m] = 1 / earned[m]
    for i in range(len(x)):
        relative = row[i]
        for m in range(len(earned)):
            parts[i, m] += relative * earned[m]
    return _mean(amounts, parts, weights, recent, mean)


@simd
def _mean(amounts: Matrix, parts: Matrix, weights: Vector, recent: Vector, mean: Vector) -> float:
    """Write the posterior's mean, and return the effective number of portfolios."""
    shares, scale = np.empty(len(weights)), 1 / dot(weights, recent)
    for m in range(len(shares)):
        shares[m] = weights[m] * recent[m] * scale
    for i in range(len(mean)):
        part = 0.0
        for m in range(len(shares)):
            part += shares[m] * amounts[i, m] * parts[i, m]
        mean[i] = max(1 + part, 1e-9)
    scale = 1 / total(mean)
    for i in range(len(mean)):
        mean[i] *= scale
    return 1 / dot(shares, shares)


@jit
def _wander(
    portfolios: Matrix, slopes: Matrix, curvature: Matrix, partners: Indices, trades: int, counter: int
) -> Vector:
    """Trade between random pairs of assets, by slice sampling. Returns each one's gain under the model.

    One of each pair is drawn by weight, since in a corner only trades with the large holding go far.
    """
    gains, assets = np.zeros(len(portfolios)), len(curvature)
    for m in range(len(portfolios)):
        for _ in range(trades):
            i, j = int(_uniform(counter) * assets), partners[int(_uniform(counter + 1) * len(partners))]
            level, counter = ln(_uniform(counter + 2)), counter + 3
            own, both = portfolios[m, i], portfolios[m, i] + portfolios[m, j]
            rise, bend = slopes[m, i] - slopes[m, j], curvature[i, i] - 2 * curvature[i, j] + curvature[j, j]
            low, high = 0.0, both
            for _ in range(50 * (i != j)):
                tried, counter = low + (high - low) * _uniform(counter), counter + 1
                bought = tried - own
                gain = bought * (rise - bend * bought / 2)
                if gain > level and 1e-15 < tried < both - 1e-15:
                    portfolios[m, i], portfolios[m, j] = tried, both - tried
                    gains[m] += gain
                    for k in range(assets):
                        slopes[m, k] -= bought * (curvature[i, k] - curvature[j, k])
                    break
                low, high = (tried, high) if bought < 0 else (low, tried)
    return gains


@jit
def _uniform(counter: int) -> float:
    """SplitMix64 (Steele, Lea and Flood, 2014): a number between 0 and 1 from a counter."""
    z = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (((z ^ (z >> np.uint64(31))) >> np.uint64(12)) + 0.5) / 2.0**52
