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

A step may rest on an earlier fit's weights r w, which spares a Hessian. Then a = mu + w r d, so r d
stands for d, except that the first W of a removal's bound is sum(w r d^2).
"""

import math

import numpy as np

from fewfit.engine.kernels.compiler import helper, kernel
from fewfit.engine.kernels.rows import (
    BLOCK,
    block_of_ones,
    combine,
    level_buffer,
    pool,
    team_buffer,
)
from fewfit.engine.packing import TEAM, Packed

# A converged fit's residuals are within this share of exact ones, so a keeps that far from 0 and 1.
SLACK = 0.01
SUMS = 5


@helper
def add_sums(
    d: np.ndarray, residual: np.ndarray, mass: np.ndarray, ratio: np.ndarray, sums: np.ndarray
) -> None:
    """Add up the bound on 2 KL, W, W on rows out of range, the longest step over range, the first W."""
    divergence = wald = outside = pull = 0.0
    edge = SLACK - 1.0
    for i in range(len(d)):
        plain = -d[i] if residual[i] > 0.0 else d[i] if residual[i] < 0.0 else 0.0
        d[i] = plain * ratio[i]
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
        pull += mass[i] * mu * rest * d[i] * plain
    sums[0] += divergence
    sums[1] += wald
    sums[2] += outside
    sums[4] += pull
    if outside > 0.0:
        # Positive doubles sort like their bits, and a maximum of integers vectorises.
        bits = np.int64(0)
        for i in range(len(d)):
            over = abs(residual[i]) * d[i] - (d[i] if d[i] < 0.0 else 0.0)
            bits = np.maximum(bits, np.float64(over).view(np.int64))
        sums[3] = max(sums[3], np.int64(bits).view(np.float64) / -edge)


@helper
def sum_rows(
    table: Packed, residual: np.ndarray, mass: np.ndarray, ratio: np.ndarray,
    shared: np.ndarray, counts: np.ndarray,
    deltas: np.ndarray, sums: np.ndarray, moves: np.ndarray, ones: np.ndarray, spare: np.ndarray,
) -> None:  # fmt: skip
    for lane in range(len(sums)):
        for place in range(SUMS):
            sums[lane, place] = 0.0
    for start in range(0, len(residual), BLOCK):
        block, own_mass = residual[start : start + BLOCK], mass[start:] if len(mass) else ones
        own_ratio = ratio[start:] if len(ratio) else ones
        for team in range(len(counts)):
            own = deltas[TEAM * team : TEAM * team + TEAM]
            combine(table, shared[team, : counts[team]], own, start, len(block), moves, spare)
            for slot in range(len(own)):
                add_sums(
                    moves[slot, : len(block)], block, own_mass, own_ratio, sums[TEAM * team + slot]
                )


@kernel
def dual_sums(
    table: Packed,
    residual: np.ndarray,
    mass: np.ndarray,
    ratio: np.ndarray,
    columns: np.ndarray,
    sizes: np.ndarray,
    deltas: np.ndarray,
    removal: bool,
    changes: np.ndarray,
) -> None:
    """For each lane's Newton step, write a lower bound on the change in deviance.

    `mass` and `ratio`, the r above, may be empty.
    """
    sums, lanes = np.empty((len(sizes), SUMS)), np.empty(len(sizes), np.int64)
    for lane in range(len(sizes)):
        lanes[lane] = lane
    shared, counts, steps, _ = pool(len(table.X), columns, sizes, deltas, lanes)
    sum_rows(
        table, residual, mass, ratio, shared, counts, steps, sums, team_buffer(), block_of_ones(),
        level_buffer(table),
    )  # fmt: skip
    for lane in range(len(sizes)):
        changes[lane] = least_change(sums[lane], removal)


@helper
def least_change(sums: np.ndarray, removal: bool) -> float:
    divergence, wald, outside = sums[0], sums[1], sums[2]
    if removal:
        # k is convex with k(0) = 1, so k(s t) <= s k(t) + 1 - s; out of range, k(s t) <= 2.
        s = 1.0 / max(sums[3], 1.0)
        change = 2 * s * sums[4] - s * s * (s * divergence + (1 - s) * (wald + outside))
    else:
        change = -np.inf if outside > 0.0 else -divergence
    return with_margin(change) if abs(change) < np.inf else -np.inf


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
