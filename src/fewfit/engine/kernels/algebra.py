"""Small dense algebra inside kernels, where a call into LAPACK would cost more than the work."""

import numpy as np

from fewfit.engine.kernels.compiler import helper, in_order, kernel


@kernel
def aligned(rows: int, length: int) -> np.ndarray:
    """An empty matrix that starts on a cache line. A vector load across two lines costs double."""
    raw = np.empty(rows * length + 8)
    skip = -np.int64(raw.ctypes.data) % 64 // 8
    return raw[skip : skip + rows * length].reshape((rows, length))


@helper
def dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@helper
def weighted_dot(weight: np.ndarray, left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(weight)):
        total += weight[i] * left[i] * right[i]
    return total


@in_order
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@helper
def assign(target: np.ndarray, source: np.ndarray) -> None:
    """`target[:] = source`, without the broadcasting code that takes seconds to compile."""
    for i in range(len(target)):
        target[i] = source[i]


@helper
def multiply(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """With the matrix's leading block."""
    for j in range(len(vector)):
        out[j] = dot(vector, matrix[j])


@in_order
def add_products(
    matrix: np.ndarray, u: np.ndarray, uu: float, uv: float, v: np.ndarray, vv: float
) -> None:
    """Add uu u u' + uv (u v' + v u') + vv v v' to the leading block."""
    for j in range(len(u)):
        row, of_u, of_v = matrix[j], uu * u[j] + uv * v[j], uv * u[j] + vv * v[j]
        for k in range(len(u)):
            row[k] += of_u * u[k] + of_v * v[k]


@in_order
def sweep_panel(
    panel: np.ndarray, first: int, diagonal: np.ndarray, pivots: np.ndarray, scaled: np.ndarray
) -> None:
    """Sweep a few columns on one another. Keep each as it was at its turn, plain and over its pivot."""
    for q in range(len(panel)):
        j = first + q
        precision = 1.0 / panel[q, j] if panel[q, j] > 1e-11 * diagonal[j] + 1e-250 else 0.0
        for i in range(len(diagonal)):
            pivots[q, i] = panel[q, i]
            panel[q, i] = scaled[q, i] = pivots[q, i] * precision
        for other in range(len(panel)):
            if other != q:
                add_scaled(panel[other], -scaled[q, first + other], pivots[q])
                panel[other, j] = scaled[q, first + other]
        panel[q, j] = -precision


@in_order
def sweep(matrix: np.ndarray, diagonal: np.ndarray, room: np.ndarray) -> None:
    """Sweeps keep the matrix symmetric, so only its lower triangle counts. Four go through it at once."""
    size, pivots, scaled = len(diagonal), room[4:8], room[8:]
    p0, p1, p2, p3 = pivots[0], pivots[1], pivots[2], pivots[3]
    for first in range(0, size, 4):
        panel = room[: min(4, size - first)]
        for q in range(4):
            for i in range(size):
                pivots[q, i] = scaled[q, i] = 0.0
        for q in range(len(panel)):
            for i in range(size):
                panel[q, i] = matrix[max(i, first + q), min(i, first + q)]
        sweep_panel(panel, first, diagonal, pivots, scaled)
        for i in range(size):
            row, s0, s1, s2, s3 = matrix[i], scaled[0, i], scaled[1, i], scaled[2, i], scaled[3, i]
            for k in range(min((i | 7) + 1, size)):  # whole vector registers
                row[k] -= s0 * p0[k] + s1 * p1[k] + s2 * p2[k] + s3 * p3[k]
        for q in range(len(panel)):
            for i in range(size):
                matrix[max(i, first + q), min(i, first + q)] = panel[q, i]


@kernel
def invert(matrix: np.ndarray, size: int) -> float:
    """Invert the leading block of a positive semi-definite matrix in place, by sweeping.

    A column whose own curvature is lost in rounding gets zeros, as if it were not there. Returns
    the largest variance inflation of the others: about the factor by which rounding has grown.
    """
    diagonal = np.empty(size)
    for j in range(size):
        diagonal[j] = matrix[j, j]
    sweep(matrix, diagonal, np.empty((12, size)))
    inflation = 1.0
    for i in range(size):
        for k in range(i + 1):
            matrix[i, k] = matrix[k, i] = -matrix[i, k]
        inflation = max(inflation, matrix[i, i] * diagonal[i])
    return inflation
