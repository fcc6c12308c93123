"""The columns as kernels read them. A category of many levels is read as one code per row."""

from typing import NamedTuple

import numpy as np

# With fewer columns, multiplying them all is quicker than looking up a code.
FEWEST_CODED = 7
DENSE = -1
# Kernels read a column for this many models at once.
TEAM = 3
LOW, HIGH, FIRST = range(3)


class Packed(NamedTuple):
    """`X` has every column. Column j is also given by row `sources[j]` of `codes`, unless that is DENSE.

    It is then `parts[LOW, j]`, plus `parts[HIGH, j]` where the code is `levels[j]`, plus
    `parts[FIRST, j]` where the code is 0.
    """

    X: np.ndarray
    codes: np.ndarray
    sources: np.ndarray
    levels: np.ndarray
    parts: np.ndarray

    def on_rows(self, rows: np.ndarray) -> "Packed":
        return self._replace(X=self.X.take(rows, axis=1), codes=self.codes.take(rows, axis=1))


def unpacked(X: np.ndarray) -> Packed:
    width, rows = X.shape
    return Packed(
        X,
        np.empty((0, rows), np.uint16),
        np.full(width, DENSE),
        np.zeros(width, np.int64),
        np.zeros((3, width)),
    )


def packed(X: np.ndarray, starts: np.ndarray) -> Packed:
    """Find the terms whose columns each take two values, with at most one high in any row."""
    table, codes = unpacked(X), list[np.ndarray]()
    for term in (np.diff(starts) >= FEWEST_CODED).nonzero()[0]:
        own = slice(starts[term], starts[term + 1])
        block, numbers = X[own], np.arange(1, own.stop - own.start + 1, dtype=np.uint16)
        lows, highs = block.min(axis=1, keepdims=True), block.max(axis=1, keepdims=True)
        raised = block > lows
        if (raised & (block < highs)).any() or raised.sum(axis=0, dtype=np.uint16).max() > 1:
            continue
        table.sources[own], table.levels[own] = len(codes), numbers
        table.parts[LOW, own], table.parts[HIGH, own] = lows[:, 0], (highs - lows)[:, 0]
        codes.append((raised * numbers[:, None]).max(axis=0))
    return table._replace(codes=np.array(codes)) if codes else table
