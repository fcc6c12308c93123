"""Where to cut one or two binned variables, so that the parts' residuals differ most."""

import numpy as np

from fewfit.engine.kernels.compiler import helper, kernel


@helper
def part_gain(residual: float, weight: float, rows: float, ridge: float, fewest: int) -> float:
    return residual * residual / (weight + ridge) if rows >= fewest else 0.0


@kernel
def best_corner(
    first: np.ndarray,
    second: np.ndarray,
    first_bins: int,
    second_bins: int,
    residual: np.ndarray,
    weight: np.ndarray,
    ridge: float,
    fewest: int,
) -> tuple[float, int, int]:
    """The gain of the best four quadrants, and the last bin below the cut on each side.

    With one bin in `second`, it is the best two halves.
    """
    sums = np.zeros((3, first_bins, second_bins))
    for i in range(len(residual)):
        sums[0, first[i], second[i]] += residual[i]
        sums[1, first[i], second[i]] += weight[i]
        sums[2, first[i], second[i]] += 1
    for kind in range(3):
        for a in range(first_bins):
            running = 0.0
            for b in range(second_bins):
                running += sums[kind, a, b]
                sums[kind, a, b] = running + (sums[kind, a - 1, b] if a else 0.0)
    q, w, n = sums[0], sums[1], sums[2]
    best, best_a, best_b = 0.0, 0, 0
    for a in range(first_bins - 1):
        for b in range(max(second_bins - 1, 1)):
            gain = part_gain(q[a, b], w[a, b], n[a, b], ridge, fewest)
            gain += part_gain(
                q[a, -1] - q[a, b], w[a, -1] - w[a, b], n[a, -1] - n[a, b], ridge, fewest
            )
            gain += part_gain(
                q[-1, b] - q[a, b], w[-1, b] - w[a, b], n[-1, b] - n[a, b], ridge, fewest
            )
            gain += part_gain(
                q[-1, -1] - q[a, -1] - q[-1, b] + q[a, b],
                w[-1, -1] - w[a, -1] - w[-1, b] + w[a, b],
                n[-1, -1] - n[a, -1] - n[-1, b] + n[a, b],
                ridge,
                fewest,
            )
            if gain > best * (1 + 1e-9):
                best, best_a, best_b = gain, a, b
    return best, best_a, best_b
