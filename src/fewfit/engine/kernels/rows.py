"""Passes over the rows: predictors, residuals, gradients and Hessians.

Rows go in blocks that stay in cache while several models (lanes) read them. Columns are picked by
index, so that fitting a subset never copies the table.
"""

import math

import numpy as np

from fewfit.engine.kernels.algebra import aligned
from fewfit.engine.kernels.compiler import helper, kernel, plain_int
from fewfit.engine.logistic import CERTAIN

# At most 1,000, so that a product of one factor in [1, 2] per row cannot overflow.
BLOCK = 768

_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@helper
def block_buffer() -> np.ndarray:
    return aligned(plain_int(1), plain_int(BLOCK))[0]


@helper
def block_of_ones() -> np.ndarray:
    ones = block_buffer()
    for i in range(BLOCK):
        ones[i] = 1.0
    return ones


@helper
def combine(
    X: np.ndarray, columns: np.ndarray, weights: np.ndarray, start: int, out: np.ndarray
) -> None:
    """The weighted sum of some columns, on the block of rows that begins at `start`."""
    stop = start + len(out)
    last = len(columns) - 1
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(0, last + 1, 4):
        x0, w0 = X[columns[j], start:stop], weights[j]
        x1, w1 = X[columns[min(j + 1, last)], start:stop], weights[j + 1] if j < last else 0.0
        x2, w2 = X[columns[min(j + 2, last)], start:stop], weights[j + 2] if j + 1 < last else 0.0
        x3, w3 = X[columns[min(j + 3, last)], start:stop], weights[j + 3] if j + 2 < last else 0.0
        for i in range(len(out)):
            out[i] += w0 * x0[i] + w1 * x1[i] + w2 * x2[i] + w3 * x3[i]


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
        series = ((((((c[0] * r + c[1]) * r + c[2]) * r + c[3]) * r + c[4]) * r + c[5]) * r) + c[6]
        series = (((((series * r + c[7]) * r + c[8]) * r + c[9]) * r + c[10]) * r + c[11]) * r + 1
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
def add_dots(
    X: np.ndarray, columns: np.ndarray, start: int, vector: np.ndarray, out: np.ndarray
) -> None:
    """Add each column's product with one block-long vector to `out`."""
    stop = start + len(vector)
    last = len(columns) - 1
    for j in range(0, last + 1, 4):
        x0, x1 = X[columns[j], start:stop], X[columns[min(j + 1, last)], start:stop]
        x2, x3 = X[columns[min(j + 2, last)], start:stop], X[columns[min(j + 3, last)], start:stop]
        s0 = s1 = s2 = s3 = 0.0
        for i in range(len(vector)):
            s0 += x0[i] * vector[i]
            s1 += x1[i] * vector[i]
            s2 += x2[i] * vector[i]
            s3 += x3[i] * vector[i]
        sums = (s0, s1, s2, s3)
        for offset in range(min(4, last + 1 - j)):
            out[j + offset] += sums[offset]


@helper
def add_tiles(
    X: np.ndarray,
    columns: np.ndarray,
    start: int,
    stop: int,
    vectors: np.ndarray,
    shift: int,
    out: np.ndarray,
    first: int,
) -> None:
    """`add_dots` for three vectors at once, which reads the table a third as often.

    The block begins at `shift` in the vectors, and the sums go to the columns of `out` from `first`.
    """
    last = len(columns) - 1
    a, b = vectors[0, shift:], vectors[min(1, len(vectors) - 1), shift:]
    c = vectors[len(vectors) - 1, shift:]
    for j in range(0, last + 1, 4):
        x0, x1 = X[columns[j], start:stop], X[columns[min(j + 1, last)], start:stop]
        x2, x3 = X[columns[min(j + 2, last)], start:stop], X[columns[min(j + 3, last)], start:stop]
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = 0.0
        for i in range(stop - start):
            u0, u1, u2, u3, ai, bi, ci = x0[i], x1[i], x2[i], x3[i], a[i], b[i], c[i]
            a0, a1, a2, a3 = a0 + ai * u0, a1 + ai * u1, a2 + ai * u2, a3 + ai * u3
            b0, b1, b2, b3 = b0 + bi * u0, b1 + bi * u1, b2 + bi * u2, b3 + bi * u3
            c0, c1, c2, c3 = c0 + ci * u0, c1 + ci * u1, c2 + ci * u2, c3 + ci * u3
        sums = (a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3)
        for vector in range(len(vectors)):
            for offset in range(min(4, last + 1 - j)):
                out[vector, first + j + offset] += sums[4 * vector + offset]


@kernel
def weighted_gram(X: np.ndarray, columns: np.ndarray, weight: np.ndarray, out: np.ndarray) -> None:
    """Write X'WX for some columns into the leading block of `out`."""
    size, rows = len(columns), X.shape[1]
    for j in range(size):
        for i in range(size):
            out[j, i] = 0.0
    weighted, zero = aligned(plain_int(3), plain_int(BLOCK)), plain_int(0)
    for start in range(0, rows, BLOCK):
        stop = min(start + BLOCK, rows)
        block_weight = weight[start:stop]
        for j in range(0, size, 3):
            count = min(3, size - j)
            for offset in range(count):
                column, target = X[columns[j + offset], start:stop], weighted[offset]
                for i in range(stop - start):
                    target[i] = column[i] * block_weight[i]
            vectors, sums = weighted[:count], out[j : j + count]
            add_tiles(X, columns[: j + count], start, stop, vectors, zero, sums, zero)
    for j in range(size):
        for i in range(j):
            out[i, j] = out[j, i]


@kernel
def linear_predictor(X: np.ndarray, columns: np.ndarray, beta: np.ndarray, out: np.ndarray) -> None:
    """Write X beta for a model on some columns."""
    for start in range(0, len(out), BLOCK):
        combine(X, columns, beta, start, out[start : start + BLOCK])


@kernel
def working_values(
    X: np.ndarray,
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
    buffer = np.empty(BLOCK)
    for start in range(0, len(y), BLOCK):
        stop = min(start + BLOCK, len(y))
        eta = buffer[: stop - start]
        combine(X, columns, beta, start, eta)
        rows = slice(start, stop)
        link(eta, y[rows], used[rows], mass[rows], logistic, residual[rows], weight[rows])


@kernel
def weighted_squares(X: np.ndarray, columns: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The diagonal of X'WX for some columns."""
    out = np.empty(len(columns))
    for j in range(len(columns)):
        column, total = X[columns[j]], 0.0
        for i in range(len(weight)):
            total += weight[i] * column[i] * column[i]
        out[j] = total
    return out
