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
    floors = np.empty(size)
    for j in range(size):
        floors[j] = 1e-14 * matrix[j, j] + 1e-100
    for j in range(size):
        row = matrix[j, :size]
        pivot = row[j]
        if not pivot > floors[j]:
            pivot = floors[j]
            for i in range(size):
                row[i] = 0.0
                matrix[i, j] = 0.0
        row[j] = 1.0
        for i in range(size):
            row[i] /= pivot
        for i in range(size):
            if i != j:
                factor = matrix[i, j]
                matrix[i, j] = 0.0
                add_scaled(matrix[i, :size], -factor, row)
