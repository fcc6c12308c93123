"""A restricted cubic spline with Harrell's four knots. It is straight beyond the outer two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.terms.line import Line
from fewfit.design.terms.term import Doubt, Term, Writer
from fewfit.notices import Notice

QUANTILES = (0.05, 0.35, 0.65, 0.95)


@dataclass
class Spline(Term):
    """Its columns are those of its `line`, and then one per inner knot."""

    kind = "spline"
    line: Line
    knots: list[float]

    @classmethod
    def learn(
        cls, dataset: Dataset, rows: np.ndarray | None, earlier: dict[str, Term]
    ) -> list[Self]:
        """A variable with too few different values for the knots stays a line."""
        terms = []
        for line in (earlier[name] for name in dataset.schema.splines):
            assert isinstance(line, Line)
            (values,) = dataset.as_modelled([line.name], rows)
            present = values[~np.isnan(values)]
            knots = np.quantile(present, QUANTILES) if len(present) else np.zeros(2)
            if len(present) and not np.diff(knots).all():  # a spike, such as at zero, took two
                knots = np.quantile(np.unique(present), QUANTILES)
            if np.diff(knots).all() and len(np.unique(present.clip(*knots[[0, -1]]))) >= len(knots):
                bends = _bends(np.nan_to_num(values, nan=line.fill), knots.tolist())
                centers, scales = bends.mean(axis=1).tolist(), bends.std(axis=1, ddof=1).tolist()
                terms.append(
                    cls(
                        line.name,
                        line.centers + centers,
                        line.scales + scales,
                        line,
                        knots.tolist(),
                    )
                )
        return terms

    @property
    def side(self) -> Term:
        return self.line

    @classmethod
    def writer(cls, terms: Sequence[Self], starts: np.ndarray, dataset: Dataset) -> Writer:
        lines = Line.writer([term.line for term in terms], starts, dataset)
        readers = [term.line.reader(dataset) for term in terms]

        def write(values: np.ndarray, block: np.ndarray) -> None:
            lines(values, block)
            for start, term, read in zip(starts, terms, readers, strict=True):
                own = slice(len(term.line.centers), len(term.centers))
                bends = _bends(np.nan_to_num(read(values), nan=term.line.fill), term.knots)
                block[start:][own] = ((bends.T - term.centers[own]) / term.scales[own]).T

        return write

    def expressions(self) -> list[str]:
        plain = self.line.expressions()
        return [*plain, *(plain[0] + "'" * count for count in range(1, len(self.knots) - 1))]

    def effect_size(self, weights: np.ndarray) -> float:
        values = np.linspace(self.line.low, self.line.high, 200)
        return float(
            np.ptp(
                weights[0] * values + weights[len(self.line.centers) :] @ _bends(values, self.knots)
            )
        )

    def doubts(self, dataset: Dataset) -> Iterator[Doubt]:
        return self.line.doubts(dataset)

    def notices(self) -> list[Notice]:
        return self.line.notices()

    def wild_rows(self, dataset: Dataset, rows: np.ndarray | None) -> np.ndarray | None:
        return self.line.wild_rows(dataset, rows)

    def to_json(self) -> dict[str, Any]:
        return {
            "line": self.line.to_json(),
            "knots": self.knots,
            "centers": self.centers,
            "scales": self.scales,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        line = Line.from_json(saved["line"])
        return cls(line.name, saved["centers"], saved["scales"], line, saved["knots"])


def _bends(values: np.ndarray, knots: list[float]) -> np.ndarray:
    """Truncated cubes, over the knots' range squared. Past the last knot they go on along their tangent."""
    *inner, before, last = knots
    within, gap = np.minimum(values, last), last - before
    bends = [
        np.maximum(within - knot, 0) ** 3
        - np.maximum(within - before, 0) ** 3 * (last - knot) / gap
        + 3 * (last - knot) * (before - knot) * (values - within)
        for knot in inner
    ]
    return np.array(bends) / (last - knots[0]) ** 2
