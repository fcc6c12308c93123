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
def invert(matrix: np.ndarray, size: int) -> None:
    """Invert the leading block of a positive semi-definite matrix in place, by sweeping.

    A direction whose curvature is lost in rounding, as under separation, gets a tiny curvature
    of its own. A gradient along it then still gives a step, and cannot pass for convergence.
    """
    floors, column = np.empty(size), np.empty(size)
    for j in range(size):
        floors[j] = 1e-14 * matrix[j, j] + 1e-100
    # Sweeps keep the matrix symmetric, so only its lower triangle is worked on.
    for j in range(size):
        sound = matrix[j, j] > floors[j]
        precision = 1.0 / (matrix[j, j] if sound else floors[j])
        for i in range(size):
            column[i] = matrix[max(i, j), min(i, j)] if sound else 0.0
        for i in range(size):
            factor = column[i] * precision
            for k in range(i + 1):
                matrix[i, k] -= factor * column[k]
        for i in range(size):
            matrix[max(i, j), min(i, j)] = column[i] * precision
        matrix[j, j] = -precision
    for i in range(size):
        for k in range(i + 1):
            matrix[i, k] = matrix[k, i] = -matrix[i, k]
