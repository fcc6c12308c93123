"""Small dense algebra inside kernels, where a call into LAPACK would cost more than the work."""

import numpy as np

from fewfit.engine.kernels.compiler import helper, kernel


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
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@helper
def assign(target: np.ndarray, source: np.ndarray) -> None:
    """`target[:] = source`, without the broadcasting code that takes seconds to compile."""
    for i in range(len(target)):
        target[i] = source[i]


@kernel
def invert(matrix: np.ndarray, size: int) -> float:
    """Invert the leading block of a positive semi-definite matrix in place, by sweeping.

    A column whose own curvature is lost in rounding gets zeros, as if it were not there. Returns
    the largest variance inflation of the others: about the factor by which rounding has grown.
    """
    diagonal, column = np.empty(size), np.empty(size)
    for j in range(size):
        diagonal[j] = matrix[j, j]
    # Sweeps keep the matrix symmetric, so only its lower triangle is worked on.
    for j in range(size):
        sound = matrix[j, j] > 1e-11 * diagonal[j] + 1e-250
        precision = 1.0 / matrix[j, j] if sound else 0.0
        for i in range(size):
            column[i] = matrix[max(i, j), min(i, j)]
        for i in range(size):
            factor = column[i] * precision
            for k in range(i + 1):
                matrix[i, k] -= factor * column[k]
        for i in range(size):
            matrix[max(i, j), min(i, j)] = column[i] * precision
        matrix[j, j] = -precision
    inflation = 1.0
    for i in range(size):
        for k in range(i + 1):
            matrix[i, k] = matrix[k, i] = -matrix[i, k]
        inflation = max(inflation, matrix[i, i] * diagonal[i])
    return inflation
