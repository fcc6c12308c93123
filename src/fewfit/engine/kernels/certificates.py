"""What may be believed: an inverse Hessian, a finished fit, and separation by one column."""

import numpy as np

from fewfit.engine.kernels.algebra import assign, dot, invert
from fewfit.engine.kernels.compiler import helper, kernel
from fewfit.engine.kernels.duality import SLACK
from fewfit.engine.kernels.rows import BLOCK


@kernel
def invert_checked(
    X: np.ndarray, columns: np.ndarray, used: np.ndarray, matrix: np.ndarray
) -> float:
    """Invert the Hessian of `columns` in place, and return its largest variance inflation.

    A column without curvature of its own is left out. That is sound only if the others give it
    exactly on every used row, as when rows are settled. If they do not, the inflation is infinite.
    """
    size, rows = len(columns), len(used)
    hessian = np.empty((size, size))
    for j in range(size):
        assign(hessian[j], matrix[j])
    inflation = invert(matrix, size)
    for idle in range(size):
        if matrix[idle, idle] != 0.0:
            continue
        rest, magnitude = np.empty(rows), np.empty(rows)
        for i in range(rows):
            rest[i], magnitude[i] = X[columns[idle], i], 0.0
        for j in range(size):
            share = dot(hessian[idle], matrix[j])
            if share * share * hessian[j, j] > 1e-12 * hessian[idle, idle]:
                source = X[columns[j]]
                for i in range(rows):
                    rest[i] -= share * source[i]
                    magnitude[i] += abs(share * source[i])
        misses = 0
        for i in range(rows):
            misses += (used[i] != 0) & (not abs(rest[i]) <= 1e-9 * magnitude[i])
        if misses:
            return np.inf
    return inflation


@helper
def duality_gap(
    moves: np.ndarray,
    weight: np.ndarray,
    residual: np.ndarray,
    mass: np.ndarray,
    ones: np.ndarray,
) -> float:
    """A bound on how far a logistic fit's deviance is above its optimum, or infinity.

    `moves` is X delta, where X'WX delta = X' residual for any weights, so residual - W X delta satisfies the
    score equations. If that moves each residual by a small share of itself, it is a feasible dual
    point, and the gap is about sum(move^2 / (mu (1 - mu))). It also rules out separation.
    """
    gap, misses = 0.0, 0
    for start in range(0, len(residual), BLOCK):
        d = moves[start : start + BLOCK]
        own_weight, own_residual = weight[start:], residual[start:]
        own_mass = mass[start:] if len(mass) else ones
        for i in range(len(d)):
            move, wrong = own_weight[i] * d[i], abs(own_residual[i])
            variance = wrong * (1.0 - wrong / own_mass[i])
            misses += not abs(move) <= SLACK * (variance + 1e-15 * wrong)
            gap += move * move / (variance + 1e-15 * wrong + 1e-300)
    return np.inf if misses else gap


@kernel
def find_thresholds(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, a value that parts the classes, and the side (1 or -1; else 0) of the events."""
    sides, thresholds = np.empty(len(X)), np.empty(len(X))
    for j in range(len(X)):
        low, high, event_low, event_high = np.inf, -np.inf, np.inf, -np.inf
        for i in range(len(y)):
            if y[i] == 1.0:
                event_low, event_high = min(event_low, X[j, i]), max(event_high, X[j, i])
            else:
                low, high = min(low, X[j, i]), max(high, X[j, i])
            if event_low < high and low < event_high:
                break
        sides[j] = (1.0 if high <= event_low else 0.0) - (1.0 if event_high <= low else 0.0)
        thresholds[j] = (high + event_low if sides[j] > 0.0 else event_high + low) / 2
    return sides, thresholds
