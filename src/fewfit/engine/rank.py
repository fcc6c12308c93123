"""Which columns repeat others, and how to replace many rows by a few."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any

import numpy as np

# A column repeats earlier ones when they leave less than this share of its variance. Gram matrices
# square the condition number, so a finer limit would be lost in rounding.
DEPENDENT = 1e-10
# The share of its length, where the columns themselves are examined. R's `glm` has the same limit.
EXACTLY_DEPENDENT = 1e-11
ROWS_AT_ONCE = 32_768

# Each column that depends on earlier ones, with their weights in it.
Repeats = dict[int, np.ndarray]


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


def repeats_in_gram(gram: np.ndarray) -> Repeats:
    keep = independent_columns(gram)
    if keep.all():
        return {}
    weights = np.zeros((len(gram), (~keep).sum()))
    weights[keep] = np.linalg.solve(gram[np.ix_(keep, keep)], gram[np.ix_(keep, ~keep)])
    weights[np.abs(weights) < 1e-6] = 0
    return dict(zip((~keep).nonzero()[0].tolist(), weights.T, strict=True))


def exact_repeats(X: np.ndarray) -> Repeats:
    """By Gram-Schmidt, which resolves twice the digits that a Gram matrix does."""
    lengths = np.linalg.norm(X, axis=1)
    lengths[lengths == 0] = 1
    units, basis = X / lengths[:, None], np.zeros_like(X)
    for j, rest in enumerate(units):
        for _ in range(2):  # the second pass removes what rounding left of the first
            rest = rest - basis[:j] @ rest @ basis[:j]
        if (length := np.linalg.norm(rest)) > EXACTLY_DEPENDENT:
            basis[j] = rest / length
    keep = np.abs(basis).sum(axis=1) > 0
    coordinates = basis[keep] @ units.T
    weights = np.zeros((len(X), (~keep).sum()))
    weights[keep] = np.linalg.solve(np.triu(coordinates[:, keep]), coordinates[:, ~keep])
    weights[np.abs(weights) < EXACTLY_DEPENDENT] = 0
    weights *= lengths[~keep] / lengths[:, None]
    return dict(zip((~keep).nonzero()[0].tolist(), weights.T, strict=True))


def row_blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE))


def triangle(gram: np.ndarray, blocks: Callable[[], Iterable[np.ndarray]]) -> np.ndarray:
    """The lower triangle L with L L' = `gram`, the Gram matrix of the rows in `blocks`.

    Cholesky is exact while nothing is near-dependent. Otherwise the rows are factorised by QR.
    """
    if (factor := _cholesky(gram, 1e-4)) is not None:
        return factor
    upper: Any = np.empty((0, len(gram)))
    for block in blocks():
        upper = np.linalg.qr(np.vstack([upper, block.T]), mode="r")
    return np.pad(upper, ((0, len(gram) - len(upper)), (0, 0))).T


def triangle_of_blocks(blocks: Callable[[], Iterable[np.ndarray]]) -> np.ndarray:
    """For rows that are never all in memory."""
    return triangle(reduce(np.add, (block @ block.T for block in blocks())), blocks)


def triangle_of(X: np.ndarray, gram: np.ndarray | None = None) -> np.ndarray:
    """As many rows as columns, with the same sums of squares and products."""
    gram = X @ X.T if gram is None else gram
    return triangle(gram, lambda: (X[:, rows] for rows in row_blocks(X.shape[1])))


def compress_rows(
    X: np.ndarray, y: np.ndarray, gram: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Replace the rows of a linear problem by their triangle."""
    if len(y) <= len(X) + 1:
        return X, y
    moments = X @ y
    gram = X @ X.T if gram is None else gram
    factor = triangle(
        np.block([[gram, moments[:, None]], [moments, y @ y]]),
        lambda: (np.vstack([X[:, rows], y[rows]]) for rows in row_blocks(len(y))),
    )
    return np.ascontiguousarray(factor[:-1]), factor[-1].copy()
