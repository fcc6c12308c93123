"""A scorecard's variable: whole points for each of a few bins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.terms.sides import Side, side_from_json, side_to_json
from fewfit.design.terms.term import Doubt, Term, Writer
from fewfit.notices import Notice


@dataclass
class Steps(Term):
    """`source` says how its variable is read. A category has no `edges`.

    A number has `points` for each bin, which holds its lower edge, and then for a gap. A category has
    them for each level, and then for an unseen one.
    """

    kind, shaped = "steps", True

    source: Side
    edges: list[float] | None
    points: list[int]

    @property
    def side(self) -> Term:
        return self.source

    @classmethod
    def learn(
        cls, dataset: Dataset, rows: np.ndarray | None, earlier: dict[str, Term]
    ) -> list[Self]:
        """None: they need the target, so a method makes them."""
        return []

    @classmethod
    def writer(cls, terms: Sequence[Self], starts: np.ndarray, dataset: Dataset) -> Writer:
        readers = [term.source.reader(dataset) for term in terms]
        tables = [(np.array(term.points) - term.centers[0]) / term.scales[0] for term in terms]

        def write(values: np.ndarray, block: np.ndarray) -> None:
            for start, term, read, table in zip(starts, terms, readers, tables, strict=True):
                block[start] = table.take(bin_of(read(values), term.edges))

        return write

    def expressions(self) -> list[str]:
        return [f"points({self.name})"]

    def effect_size(self, weights: np.ndarray) -> float:
        return float(np.ptp(self.points) * abs(weights[0]))

    def doubts(self, dataset: Dataset) -> Iterator[Doubt]:
        return self.source.doubts(dataset)

    def notices_on(self, dataset: Dataset) -> list[Notice]:
        return self.source.notices_on(dataset)

    def check_spellings(self, dataset: Dataset, typed: set[str]) -> None:
        self.source.check_spellings(dataset, typed)

    def to_json(self) -> dict[str, Any]:
        return {
            "source": side_to_json(self.source), "edges": self.edges, "points": self.points,
            "centers": self.centers, "scales": self.scales,
        }  # fmt: skip

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        source = side_from_json(saved["source"])
        return cls(
            source.name, saved["centers"], saved["scales"], source, saved["edges"], saved["points"]
        )


def bin_of(values: np.ndarray, edges: Sequence[float] | None) -> np.ndarray:
    """Each value's place among the points. For so few edges, counting beats a binary search."""
    if edges is None:
        return values
    bins = np.isnan(values) * np.uint8(len(edges) + 1)
    for edge in edges:
        bins += values >= edge
    return bins
