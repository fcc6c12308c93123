"""Which columns repeat others, and how to replace many rows by a few."""

from typing import Any

import numpy as np

# A column repeats earlier ones when they leave less than this share of its variance. Gram matrices
# square the condition number, so a finer limit would be lost in rounding.
DEPENDENT = 1e-10
ROWS_AT_ONCE = 32_768


def _cholesky(gram: np.ndarray, tolerance: float) -> np.ndarray | None:
    try:
        factor = np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        return None
    return factor if (factor.diagonal() ** 2 > tolerance * gram.diagonal()).all() else None


def independent_columns(gram: np.ndarray) -> np.ndarray:
    """Mark the columns that are no linear combination of earlier ones."""
    keep = np.ones(len(gram), bool)
    if _cholesky(gram, DEPENDENT) is not None:
        return keep
    factor = np.zeros_like(gram)
    for j in range(len(gram)):
        rest = gram[j:, j] - factor[j:, :j] @ factor[j, :j]
        keep[j] = rest[0] > DEPENDENT * gram[j, j]
        if keep[j]:
            factor[j:, j] = rest / np.sqrt(rest[0])
    return keep


def sources_of_repeats(gram: np.ndarray, keep: np.ndarray) -> dict[int, np.ndarray]:
    """For each dependent column, the independent columns that it is made of."""
    kept, repeats = np.flatnonzero(keep), np.flatnonzero(~keep)
    if not len(repeats):
        return {}
    weights = np.abs(np.linalg.solve(gram[np.ix_(kept, kept)], gram[np.ix_(kept, repeats)]))
    return {int(j): kept[weights[:, i] > 1e-6] for i, j in enumerate(repeats)}


def compress_rows(
    X: np.ndarray, y: np.ndarray, gram: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Replace the rows by the triangle of their QR factorisation. Every sum of squares is kept."""
    width, rows = X.shape
    if rows <= width + 1:
        return X, y
    moments = X @ y
    gram = X @ X.T if gram is None else gram
    # Cholesky gives the same triangle much faster, and as exactly while nothing is near-dependent.
    factor = _cholesky(np.block([[gram, moments[:, None]], [moments, y @ y]]), 1e-4)
    if factor is None:
        triangle: Any = np.empty((0, width + 1))
        for start in range(0, rows, ROWS_AT_ONCE):
            block = slice(start, start + ROWS_AT_ONCE)
            stacked = np.vstack([triangle, np.vstack([X[:, block], y[block]]).T])
            triangle = np.linalg.qr(stacked, mode="r")
        factor = triangle.T
    return np.ascontiguousarray(factor[:-1]), factor[-1].copy()
