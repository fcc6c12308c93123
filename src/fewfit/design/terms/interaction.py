"""The products of two variables' columns, as R's `a:b` has them beside `a` and `b`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.terms.levels import Levels
from fewfit.design.terms.line import Line
from fewfit.design.terms.sides import Side, side_from_json, side_to_json, sides_among
from fewfit.design.terms.term import Doubt, Reader, Term, Writer
from fewfit.engine.rank import independent_columns
from fewfit.limits import check_size
from fewfit.notices import Code, Notice


@dataclass
class Interaction(Term):
    """`cells` are the pairs of the sides' columns that it multiplies: those that add something.

    Numbers are centred first, or a product would nearly copy its other factor. `empty` lists the pairs
    of levels that training never had together.
    """

    kind = "interaction"
    sides: list[Side]
    cells: list[list[int]]
    empty: list[list[int]]

    @property
    def variables(self) -> list[str]:
        return [side.name for side in self.sides]

    @property
    def requires(self) -> list[str]:
        return self.variables

    @classmethod
    def learn(
        cls, dataset: Dataset, rows: np.ndarray | None, earlier: dict[str, Term]
    ) -> list[Self]:
        terms, values = [], dataset.values
        for names in dataset.schema.interactions:
            sides = sides_among(earlier[name] for name in names)
            first, second = (
                _factors(side, dataset)(values if rows is None else values[:, rows])
                for side in sides
            )
            check_size(
                first.shape[1], len(first) * len(second), f"With '{':'.join(names)}', the table"
            )
            products = (first[:, None] * second).reshape(-1, first.shape[1])
            centers = products.mean(axis=1)
            centred = products - centers[:, None]
            centred[np.ptp(products, axis=1) == 0] = 0
            kept = independent_columns(centred @ centred.T).nonzero()[0]
            empty = []
            if all(isinstance(side, Levels) for side in sides):
                rows_of = [np.vstack([1 - own.sum(axis=0), own]) for own in (first, second)]
                empty = np.argwhere(rows_of[0] @ rows_of[1].T == 0).tolist()
            cells = [list(divmod(place, len(second))) for place in kept.tolist()]
            scales = centred[kept].std(axis=1, ddof=1)
            terms.append(
                cls(":".join(names), centers[kept].tolist(), scales.tolist(), sides, cells, empty)
            )
        return terms

    @classmethod
    def writer(cls, terms: Sequence[Self], starts: np.ndarray, dataset: Dataset) -> Writer:
        readers = [[_factors(side, dataset) for side in term.sides] for term in terms]

        def write(values: np.ndarray, block: np.ndarray) -> None:
            for start, term, (first, second) in zip(starts, terms, readers, strict=True):
                i, j = np.transpose(term.cells)
                products = first(values)[i] * second(values)[j]
                block[start : start + len(i)] = ((products.T - term.centers) / term.scales).T

        return write

    def expressions(self) -> list[str]:
        first, second = (side.expressions() for side in self.sides)
        return [f"{first[i]}:{second[j]}" for i, j in self.cells]

    def doubts(self, dataset: Dataset) -> Iterator[Doubt]:
        """Its variables' own terms raise the others."""
        first, second = (side.reader(dataset)(dataset.values) for side in self.sides)
        rows = np.zeros(len(dataset), bool)
        for i, j in self.empty:
            rows |= (first == i) & (second == j)
        yield self.reason, rows

    @property
    def reason(self) -> Notice:
        return Notice(
            Code.UNSEEN_LEVEL, f"{self.name}: levels never seen together in training", self.name
        )

    def hidden_parts(self) -> Iterator[tuple[int, str | None, int, float]]:
        a, b = (side.centers[0] * isinstance(side, Line) for side in self.sides)
        for column, (i, j) in enumerate(self.cells):
            yield from ((column, self.sides[0].name, i, -b), (column, self.sides[1].name, j, -a))
            yield column, None, 0, a * b

    def to_json(self) -> dict[str, Any]:
        sides = [side_to_json(side) for side in self.sides]
        return {
            "sides": sides,
            "cells": self.cells,
            "empty": self.empty,
            "centers": self.centers,
            "scales": self.scales,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        sides = [side_from_json(side) for side in saved["sides"]]
        name = ":".join(side.name for side in sides)
        return cls(name, saved["centers"], saved["scales"], sides, saved["cells"], saved["empty"])


def _factors(side: Side, dataset: Dataset) -> Reader:
    """A number, filled and centred, or a category's indicators, which are shares for an unseen level."""
    read = side.reader(dataset)
    if isinstance(side, Levels):
        table = side.indicators
        return lambda values: table[:, read(values)]
    return lambda values: np.nan_to_num(read(values), nan=side.fill)[None] - side.centers[0]
