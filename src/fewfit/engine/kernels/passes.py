"""Passes over the rows that give models' predictors, deviances, residuals and gradients."""

import math

import numpy as np

from fewfit.engine.kernels.algebra import assign
from fewfit.engine.kernels.compiler import helper, kernel, plain_int
from fewfit.engine.kernels.rows import BLOCK, add_dots, combine, level_buffer, team_buffer
from fewfit.engine.logistic import CERTAIN
from fewfit.engine.packing import TEAM, Packed

COLUMNS_IN_CACHE = 64
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@helper
def link(
    eta: np.ndarray,
    y: np.ndarray,
    used: np.ndarray,
    mass: np.ndarray,
    logistic: bool,
    residual: np.ndarray,
    weight: np.ndarray,
) -> float:
    """Fill one block's residuals y - mu and weights, zero on unused rows; return its deviance.

    All three are multiplied by the rows' `mass`, unless that is empty.
    """
    total = 0.0
    if not logistic:
        for i in range(len(eta)):
            weight[i] = used[i]
        for i in range(len(mass)):
            weight[i] *= mass[i]
        for i in range(len(eta)):
            residual[i] = weight[i] * (y[i] - eta[i])
            total += residual[i] * (y[i] - eta[i])
        return total
    product = 1.0
    for i in range(len(eta)):
        sign = 2.0 * y[i] - 1.0
        margin = sign * eta[i]
        # exp(-|eta|) as 2^k exp(r), spelled out because a call to libm stops vectorisation.
        exponent = -abs(margin) if abs(margin) < CERTAIN else -CERTAIN
        k = np.floor(exponent * (1 / math.log(2.0)) + 0.5)
        r = exponent - k * math.log(2.0)
        c = _EXP_SERIES
        # The odd and the even powers make two short chains, which overlap in the processor.
        s = r * r
        even = (((((c[0] * s + c[2]) * s + c[4]) * s + c[6]) * s + c[8]) * s + c[10]) * s + 1
        series = (((((c[1] * s + c[3]) * s + c[5]) * s + c[7]) * s + c[9]) * s + c[11]) * r + even
        odds = series * np.int64((np.int32(k) + 1023) << 52).view(np.float64) * used[i]
        odds = odds if margin < CERTAIN else 0.0
        larger = 1.0 / (1.0 + odds)
        residual[i] = sign * larger * (odds if margin > 0.0 else used[i])
        weight[i] = odds * larger * larger
        # The loss is log(1 + odds) + max(-margin, 0); one logarithm serves the whole block.
        product *= 1.0 + odds
        total += 0.0 if margin > 0.0 else -margin * used[i]
    if len(mass) == 0:
        return 2.0 * (total + math.log(product))

    total = 0.0
    for i in range(len(eta)):
        # log(1 + odds) is 2 atanh(z), and z is at most 1/3.
        smaller = min(abs(residual[i]), 1.0 - abs(residual[i]))
        z, series = smaller / (2.0 - smaller), 0.0
        for power in range(31, 0, -2):
            series = series * (z * z) + 1.0 / power
        margin = (2.0 * y[i] - 1.0) * eta[i]
        total += mass[i] * (2.0 * z * series + (0.0 if margin > 0.0 else -margin * used[i]))
        residual[i] *= mass[i]
        weight[i] *= mass[i]
    return 2.0 * total


@helper
def gradient_pass(
    table: Packed, y: np.ndarray, used: np.ndarray, mass: np.ndarray, logistic: bool,
    lanes: np.ndarray, shared: np.ndarray, counts: np.ndarray, betas: np.ndarray,
    wanted: np.ndarray, wanted_counts: np.ndarray, residuals: np.ndarray, weights: np.ndarray,
    deviances: np.ndarray, gradients: np.ndarray, etas: np.ndarray, spare: np.ndarray,
) -> None:  # fmt: skip
    """Evaluate the models that `pool` made of `lanes`, with gradients on each team's `wanted` columns.

    `used` and `wanted` may have one row for all. `residuals` and `weights` keep every row if they
    have the room, and otherwise hold a block.
    """
    rows, most = len(y), 0
    for slot in range(len(lanes)):
        deviances[slot], count = 0.0, wanted_counts[slot // TEAM % len(wanted)]
        most = max(most, count)
        for j in range(count):
            gradients[slot, j] = 0.0
    # A category's columns must not be parted, and its codes take little room.
    together = most if len(table.codes) else COLUMNS_IN_CACHE
    for start in range(0, rows, BLOCK):
        stop = min(start + BLOCK, rows)
        shift = start if residuals.shape[1] >= rows else plain_int(0)
        for team in range(len(counts)):
            own = betas[TEAM * team : TEAM * team + TEAM]
            combine(table, shared[team, : counts[team]], own, start, stop - start, etas, spare)
            for slot in range(TEAM * team, TEAM * team + len(own)):
                deviances[slot] += link(
                    etas[slot % TEAM, : stop - start], y[start:stop],
                    used[lanes[slot] % len(used), start:stop], mass[start:stop], logistic,
                    residuals[slot, shift:], weights[slot, start if weights.shape[1] >= rows else 0 :],
                )  # fmt: skip
        for first in range(0, most, together):
            for team in range(len(counts)):
                last = min(first + together, wanted_counts[team % len(wanted)])
                slots = slice(TEAM * team, min(TEAM * team + TEAM, len(gradients)))
                add_dots(
                    table, wanted[team % len(wanted), first:last], start, stop - start,
                    residuals[slots], shift, gradients[slots], first, spare,
                )  # fmt: skip


@kernel
def linear_predictor(table: Packed, columns: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """X beta for a model on some columns."""
    out = np.empty(table.X.shape[1])
    etas, spare, weights = team_buffer(), level_buffer(table), np.empty((1, len(columns)))
    assign(weights[0], beta)
    for start in range(0, len(out), BLOCK):
        block = out[start : start + BLOCK]
        combine(table, columns, weights, start, len(block), etas, spare)
        assign(block, etas[0])
    return out


@kernel
def column_dots(table: Packed, columns: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """X' `vector` on some columns."""
    vectors, out = np.empty((1, len(vector))), np.zeros((1, len(columns)))
    assign(vectors[0], vector)
    zero = plain_int(0)
    add_dots(table, columns, zero, len(vector), vectors, zero, out, zero, level_buffer(table))
    return np.asarray(out[0])


@kernel
def working_values(
    table: Packed,
    y: np.ndarray,
    used: np.ndarray,
    mass: np.ndarray,
    logistic: bool,
    columns: np.ndarray,
    beta: np.ndarray,
    residual: np.ndarray,
    weight: np.ndarray,
) -> None:
    """Write one model's residuals and weights on all rows."""
    eta = linear_predictor(table, columns, beta)
    for start in range(0, len(y), BLOCK):
        rows = slice(start, start + BLOCK)
        link(eta[rows], y[rows], used[rows], mass[rows], logistic, residual[rows], weight[rows])
