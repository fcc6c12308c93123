"""What a model saw in training, for judging later rows against. No bin describes a single row."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from fewfit.data.dataset import Dataset, spread_rows

MOST_BINS = 10
ROWS_PER_BIN = 10
FEWEST_IN_BIN = 5
# More rows would not move a decile.
MOST_ROWS = 100_000


@dataclass(frozen=True)
class Distribution:
    """The share of rows in each of a category's `levels`, or else in bins closed at their `edges`."""

    shares: list[float]
    missing: float = 0.0
    edges: list[float] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)

    @classmethod
    def of_numbers(cls, values: np.ndarray) -> "Distribution":
        """Deciles. An edge lies midway between two values, so it is no row's own."""
        ordered = np.sort(values[spread_rows(len(values), MOST_ROWS)])
        rows, ordered = len(ordered), ordered[~np.isnan(ordered)]
        bins = min(MOST_BINS, len(ordered) // ROWS_PER_BIN)
        marks = ordered[np.arange(1, bins) * len(ordered) // max(bins, 1) - 1]
        # A mark among tied values cuts on both sides of them.
        tied = marks[1:][marks[1:] == marks[:-1]]
        cuts = np.union1d(ordered.searchsorted(marks, "right"), ordered.searchsorted(tied))
        cuts = cuts[np.diff(cuts, prepend=0) >= FEWEST_IN_BIN]
        cuts = cuts[cuts <= len(ordered) - FEWEST_IN_BIN]
        shares = np.diff([0, *cuts, len(ordered)]) / rows
        edges = ordered[cuts - 1] / 2 + ordered[cuts] / 2
        return cls(shares.tolist(), 1 - len(ordered) / rows, edges.tolist())

    @classmethod
    def of_variable(cls, dataset: Dataset, name: str) -> "Distribution":
        if name not in dataset.levels:
            return cls.of_numbers(dataset[name])
        counts = np.bincount(dataset[name].astype(np.intp), minlength=len(dataset.levels[name]))
        shares = dict(zip(dataset.levels[name], (counts / len(dataset)).tolist(), strict=True))
        missing = shares.pop("", 0.0)
        return cls(list(shares.values()), missing, levels=list(shares))


@dataclass(frozen=True)
class Profile:
    """`resampled` holds the out-of-fold metrics, and `intervals` their 95% ones, if a study made it."""

    rows: int
    variables: dict[str, Distribution]
    score: Distribution
    resampled: dict[str, float | None] = field(default_factory=dict)
    intervals: dict[str, list[float | None]] = field(default_factory=dict)


def distributions(train: Dataset, names: Iterable[str]) -> dict[str, Distribution]:
    return {name: Distribution.of_variable(train, name) for name in names}
