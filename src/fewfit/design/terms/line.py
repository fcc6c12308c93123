"""A straight line in a numeric variable, or in its logarithm. Gaps get the median, and an indicator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fewfit.data.dataset import FEWEST_GAPS, Dataset, logarithms
from fewfit.design.strays import bulk_range, suspects
from fewfit.design.terms.term import Doubt, Reader, Term, Writer, indicator_scale
from fewfit.limits import CELLS_AT_ONCE
from fewfit.notices import Code, Notice


@dataclass
class Line(Term):
    """With `log`, every figure is of the logarithm. `bulk` is set if cells lie far outside it.

    A second column marks the gaps. A `flat` line stops at `low` and `high`.
    """

    kind = "line"
    fill: float
    low: float
    high: float
    log: bool = False
    bulk: tuple[float, float] | None = None
    flat: bool = False

    @property
    def marks_gaps(self) -> bool:
        return len(self.centers) == 2

    @classmethod
    def learn(
        cls, dataset: Dataset, rows: np.ndarray | None, earlier: dict[str, "Term"]
    ) -> list[Self]:
        names = [name for name in dataset.schema.names if name not in dataset.levels]
        together, terms = max(1, CELLS_AT_ONCE // len(dataset if rows is None else rows)), []
        for first in range(0, len(names), together):
            some = names[first : first + together]
            block = dataset.as_modelled(some, rows)
            terms += cls._learn_block(some, block, dataset.schema.logged)
        return terms

    @classmethod
    def _learn_block(cls, names: list[str], block: np.ndarray, logged: list[str]) -> list[Self]:
        ordered = np.sort(block, axis=1)
        each, present = np.arange(len(block)), np.full(len(block), block.shape[1])
        gaps = np.isnan(ordered[:, -1])
        present[gaps] -= np.isnan(ordered[gaps]).sum(axis=1)
        fills = (ordered[each, (present - 1) // 2] + ordered[each, present // 2]) / 2
        fills[present == 0] = 0
        lows, highs = ordered[:, 0], ordered[each, present - 1]
        if gaps.any():
            np.copyto(block, fills[:, None], where=np.isnan(block))
        means = block.mean(axis=1)
        centers, bulks = means.copy(), {}
        for index in suspects(ordered, highs - lows):
            low, high = bulk_range(ordered[index])
            if low > lows[index] or high < highs[index]:
                bulks[index] = low, high
            # Measured from so distant a mean, the bulk would be nearly constant, and lose its digits.
            if abs(means[index] - low) > 100 * (high - low):
                centers[index] = (low + high) / 2
        block -= centers[:, None]
        squares = np.einsum("ij,ij->i", block, block) - block.shape[1] * (means - centers) ** 2
        scales = np.sqrt(squares / max(block.shape[1] - 1, 1))
        # Values that differ in the last digit or two are one value, rounded in different ways.
        scales[~(highs - lows > 1e-15 * np.abs(centers))] = 0
        table = zip(names, np.array([centers, scales, fills, lows, highs]).T.tolist(), strict=True)
        lines = [
            cls(name, [center], [scale], fill, low, high, name in logged, bulks.get(index))
            for index, (name, (center, scale, fill, low, high)) in enumerate(table)
        ]
        rows = block.shape[1]
        marked = (np.minimum(present, rows - present) >= FEWEST_GAPS) & (scales > 0)
        for index in marked.nonzero()[0]:
            share = float(1 - present[index] / rows)
            lines[index].centers.append(share)
            lines[index].scales.append(indicator_scale(share, rows))
        return lines

    @classmethod
    def writer(cls, terms: Sequence[Self], starts: np.ndarray, dataset: Dataset) -> Writer:
        sources = np.array([dataset.places[term.name] for term in terms])
        figures = np.array([(term.fill, term.centers[0], term.scales[0]) for term in terms])
        fills, centers, scales = figures.T[:, :, None]
        others = [
            (i, term) for i, term in enumerate(terms) if term.log or term.flat or term.marks_gaps
        ]

        def write(values: np.ndarray, block: np.ndarray) -> None:
            numbers = values[sources]
            for index, term in others:
                numbers[index] = own = term.transformed(numbers[index])
                if term.flat:
                    numbers[index] = own.clip(term.low, term.high)
                if term.marks_gaps:
                    block[starts[index] + 1] = (np.isnan(own) - term.centers[1]) / term.scales[1]
            if np.isnan(numbers.sum()):
                np.copyto(numbers, fills, where=np.isnan(numbers))
            numbers -= centers
            numbers /= scales
            block[starts] = numbers

        return write

    def transformed(self, values: np.ndarray) -> np.ndarray:
        """A value without a logarithm counts as the lowest in training."""
        return logarithms(values, self.low) if self.log else values

    def reader(self, dataset: Dataset) -> Reader:
        source = dataset.places[self.name]
        return lambda values: self.transformed(values[source])

    def expressions(self) -> list[str]:
        value = f"log({self.name})" if self.log else self.name
        return [value, *[f"{self.name}[missing]"] * self.marks_gaps]

    def effect_size(self, weights: np.ndarray) -> float:
        return float(weights[0])

    def notices(self) -> list[Notice]:
        if not self.marks_gaps:
            return []
        text = f"'{self.name}' has enough gaps for an indicator of them."
        return [Notice(Code.FILLED, text, self.name)]

    @property
    def reasons(self) -> list[Notice]:
        """To doubt a value: it has no logarithm, is missing, or is far out."""
        gap = (
            "scored as the gaps in training"
            if self.marks_gaps
            else "filled with the training median"
        )
        return [
            Notice(code, f"{self.name}: {reason}", self.name)
            for code, reason in (
                (Code.OUT_OF_RANGE, "no logarithm, scored as the lowest training value"),
                (Code.FILLED, f"missing, {gap}"),
                (Code.OUT_OF_RANGE, "far outside the training range"),
            )
        ]

    @property
    def usual_range(self) -> tuple[float, float]:
        margin = (self.high - self.low) / 2
        return self.low - margin, self.high + margin

    def doubts(self, dataset: Dataset) -> Iterator[Doubt]:
        values, (low, high) = dataset[self.name], self.usual_range
        modelled = self.transformed(values)
        rows = (values <= 0) & self.log, np.isnan(values), (modelled < low) | (modelled > high)
        return zip(self.reasons, rows, strict=True)

    def wild_rows(self, dataset: Dataset, rows: np.ndarray | None) -> np.ndarray | None:
        if self.bulk is None:
            return None
        (values,) = dataset.as_modelled([self.name], rows)
        return (values < self.bulk[0]) | (values > self.bulk[1])

    def to_json(self) -> dict[str, Any]:
        return {
            "variable": self.name, "log": self.log, "fill": self.fill, "range": [self.low, self.high],
            "flat": self.flat, "centers": self.centers, "scales": self.scales,
        }  # fmt: skip

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        low, high = saved["range"]
        return cls(
            saved["variable"],
            saved["centers"],
            saved["scales"],
            saved["fill"],
            low,
            high,
            saved["log"],
            flat=saved["flat"],
        )
