"""Lower bounds on a logistic model's deviance, without fitting it.

Let mu be a converged fit with weights w = mu (1 - mu), and d = X delta the Newton step from it to
another model. Then a = mu + w d satisfies that model's score equations. If every a lies in [0, 1],
weak duality bounds the model's deviance from below:

    terms added:    deviance - 2 KL(a, mu)
    terms removed:  deviance + 2 s W - 2 KL(mu + s w d, mu),  with W = sum(w d^2)

A removal may shorten its step by any s in (0, 1], since mu satisfies the smaller model's equations.
The inequality log(1 + t) <= t (6 + t) / (6 + 4t), true for all t > -1, removes the logarithms:

    2 KL <= sum(w d^2 [(1 - mu) k((1 - mu) d) + mu k(-mu d)]),  with k(t) = (3 + t) / (3 + 2t).

All this is symmetric in the classes, so the code takes mu as the probability of the wrong class,
which keeps its digits. Settled rows have mu = 0 and stay there. A row's mass multiplies its part of
every sum, and the residuals come without it.
"""

import math

import numpy as np

from fewfit.engine.kernels.compiler import helper, kernel
from fewfit.engine.kernels.rows import BLOCK, block_of_ones, combine

# A converged fit's residuals are within this share of exact ones, so a keeps that far from 0 and 1.
SLACK = 0.01


@helper
def add_sums(d: np.ndarray, residual: np.ndarray, mass: np.ndarray, sums: np.ndarray) -> None:
    """Accumulate the bound on 2 KL, W, W on rows out of range, and the longest step over range."""
    divergence = wald = outside = 0.0
    edge = SLACK - 1.0
    for i in range(len(d)):
        d[i] = -d[i] if residual[i] > 0.0 else d[i] if residual[i] < 0.0 else 0.0
        mu = abs(residual[i])
        rest = 1.0 - mu
        square = mass[i] * mu * rest * d[i] * d[i]
        up, down = rest * d[i], -mu * d[i]
        outside += square + 1e-100 if (up < edge) | (down < edge) else 0.0
        up, down = up if up > -1.0 else -1.0, down if down > -1.0 else -1.0
        first, second = 3.0 + 2.0 * up, 3.0 + 2.0 * down
        top = rest * (3.0 + up) * second + mu * (3.0 + down) * first
        divergence += square * top / (first * second)
        wald += square
    sums[0] += divergence
    sums[1] += wald
    sums[2] += outside
    if outside > 0.0:
        # Positive doubles sort like their bits, and a maximum of integers vectorises.
        bits = np.int64(0)
        for i in range(len(d)):
            over = abs(residual[i]) * d[i] - (d[i] if d[i] < 0.0 else 0.0)
            bits = np.maximum(bits, np.float64(over).view(np.int64))
        sums[3] = max(sums[3], np.int64(bits).view(np.float64) / -edge)


@kernel
def dual_sums(
    X: np.ndarray,
    residual: np.ndarray,
    mass: np.ndarray,
    columns: np.ndarray,
    sizes: np.ndarray,
    deltas: np.ndarray,
    removal: bool,
    changes: np.ndarray,
) -> None:
    """For each lane's Newton step, write a lower bound on the change in deviance."""
    sums = np.empty((len(sizes), 4))
    for lane in range(len(sizes)):
        sums[lane, 0], sums[lane, 1], sums[lane, 2], sums[lane, 3] = 0.0, 0.0, 0.0, 1.0
    buffer, ones = np.empty(BLOCK), block_of_ones()
    for start in range(0, len(residual), BLOCK):
        d = buffer[: min(BLOCK, len(residual) - start)]
        own_mass = mass[start:] if len(mass) else ones
        for lane in range(len(sizes)):
            if removal or sums[lane, 2] == 0.0:
                combine(X, columns[lane, : sizes[lane]], deltas[lane], start, d)
                add_sums(d, residual[start : start + BLOCK], own_mass, sums[lane])
    for lane in range(len(sizes)):
        divergence, wald, outside = sums[lane, 0], sums[lane, 1], sums[lane, 2]
        if removal:
            # k is convex with k(0) = 1, so k(s t) <= s k(t) + 1 - s; out of range, k(s t) <= 2.
            s = 1.0 / sums[lane, 3]
            change = 2 * s * wald - s * s * (s * divergence + (1 - s) * (wald + outside))
        else:
            change = -np.inf if outside > 0.0 else -divergence
        changes[lane] = with_margin(change) if abs(change) < np.inf else -np.inf


@helper
def with_margin(change: float) -> float:
    """Allow for rounding, and for a fit that stopped a gain of 1e-8 short of its optimum."""
    return change - 1e-3 * (1.0 + math.sqrt(abs(change)))


@helper
def rise_from_wald(wald: float, reach: float) -> float:
    """A removal's least rise in deviance, from its Wald statistic alone.

    No row moves by more than sqrt(wald * reach), where reach is the largest x'Vx. The bound grows
    with `wald`, so it also holds for any removal with a larger one.
    """
    longest = math.sqrt(wald * reach) / (1.0 - SLACK)
    s = 1.0 / math.sqrt(1.0 + longest * (2 / 3 + longest))
    return with_margin(wald * s * (2.0 - s * (3.0 - s * longest) / (3.0 - 2.0 * s * longest)))
