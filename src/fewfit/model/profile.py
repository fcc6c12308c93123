"""What a model saw in training, for judging later rows against. No bin describes a single row."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from fewfit.data.dataset import Dataset, spread_rows
from fewfit.design.terms.steps import bin_of
from fewfit.engine.metrics import Metrics
from fewfit.engine.weighting import Weights, effective_rows, total_of
from fewfit.files import plain

MOST_BINS = 10
ROWS_PER_BIN = 10
FEWEST_IN_BIN = 5
# More rows would not move a decile.
MOST_ROWS = 100_000


@dataclass(frozen=True)
class Distribution:
    """The share of rows in each of a category's `levels`, or else between `edges`."""

    shares: list[float]
    missing: float = 0.0
    edges: list[float] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)

    @classmethod
    def of_numbers(cls, values: np.ndarray, weights: Weights = None) -> "Distribution":
        """Deciles, with weighted shares. An edge lies midway between two values, so it is no row's own."""
        ordered = np.sort(values[spread_rows(len(values), MOST_ROWS)])
        ordered = ordered[~np.isnan(ordered)]
        bins = min(MOST_BINS, len(ordered) // ROWS_PER_BIN)
        marks = ordered[np.arange(1, bins) * len(ordered) // max(bins, 1) - 1]
        # A mark among tied values cuts on both sides of them.
        tied = marks[1:][marks[1:] == marks[:-1]]
        cuts = np.union1d(ordered.searchsorted(marks, "right"), ordered.searchsorted(tied))
        cuts = cuts[np.diff(cuts, prepend=0) >= FEWEST_IN_BIN]
        cuts = cuts[cuts <= len(ordered) - FEWEST_IN_BIN]
        edges = ordered[cuts - 1] / 2 + ordered[cuts] / 2
        counts = np.bincount(bin_of(values, edges.tolist()), weights, len(edges) + 2)
        *shares, missing = (counts / total_of(values, weights)).tolist()
        return cls(shares, missing, edges.tolist())

    @classmethod
    def of_variable(cls, dataset: Dataset, name: str) -> "Distribution":
        if name not in dataset.levels:
            return cls.of_numbers(dataset[name], dataset.population)
        levels = dataset.levels[name]
        counts = np.bincount(dataset[name].astype(np.intp), dataset.population, len(levels))
        return cls.of_levels(levels, counts / len(dataset))

    @classmethod
    def of_levels(cls, levels: list[str], shares: np.ndarray) -> "Distribution":
        by_level = dict(zip(levels, shares.tolist(), strict=True))
        missing = by_level.pop("", 0.0)
        return cls(list(by_level.values()), missing, levels=list(by_level))


@dataclass(frozen=True)
class Profile:
    """`resampled` holds the out-of-fold metrics, and `intervals` their 95% ones, if a study made it.

    `in_sample` holds the metrics on the training rows, which count as `effective_rows` equal ones.
    """

    rows: int
    variables: dict[str, Distribution]
    score: Distribution
    effective_rows: float
    in_sample: dict[str, float | None]
    resampled: dict[str, float | None] = field(default_factory=dict)
    intervals: dict[str, list[float | None]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        train: Dataset,
        predictions: np.ndarray,
        variables: dict[str, Distribution],
        metrics: Metrics,
    ) -> "Profile":
        score = Distribution.of_numbers(predictions, train.population)
        return cls(
            len(train), variables, score, effective_rows(train.y, train.population), plain(metrics)
        )


def distributions(train: Dataset, names: Iterable[str]) -> dict[str, Distribution]:
    return {name: Distribution.of_variable(train, name) for name in names}
