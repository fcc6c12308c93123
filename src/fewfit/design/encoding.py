"""Some terms side by side: the columns that they make of any rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.terms import KINDS, Term
from fewfit.design.terms.sides import Side, sides_among
from fewfit.design.terms.term import Doubt
from fewfit.labels import distinct_names
from fewfit.lazy import cached_property
from fewfit.limits import CELLS_AT_ONCE, check_size
from fewfit.notices import Notice

INTERCEPT = "(Intercept)"


@dataclass(frozen=True, eq=False)
class Units:
    """The centre and scale of each column after the intercept.

    Each of `parts` says that a column also holds a multiple of another, where 0 is the intercept.
    """

    centers: np.ndarray
    scales: np.ndarray
    parts: Sequence[tuple[int, int, float]] = ()

    @cached_property
    def mixtures(self) -> dict[int, np.ndarray]:
        """The coefficients in original units that depend on others, as weights on standardised ones."""
        found = {0: np.append(1, -self.centers / self.scales)}
        for column, other, multiple in self.parts:
            if other not in found:
                found[other] = (np.arange(len(found[0])) == other) / self.scales[other - 1]
            found[other][column] += multiple / self.scales[column - 1]
        return found

    def original(self, beta: np.ndarray) -> np.ndarray:
        """Standardised coefficients, the intercept first, in the variables' own units."""
        found = beta / np.append(1, self.scales)
        found[list(self.mixtures)] = [weights @ beta for weights in self.mixtures.values()]
        return found


@dataclass(frozen=True, eq=False)
class Encoding:
    terms: list[Term]

    @classmethod
    def learn(cls, dataset: Dataset, rows: np.ndarray | None) -> "Encoding":
        """Every term that the dataset calls for, in the order of its variables."""
        terms: dict[str, Term] = {}
        for kind in KINDS.values():
            terms |= {term.name: term for term in kind.learn(dataset, rows, terms)}
        return cls(
            sorted(terms.values(), key=lambda term: dataset.places.get(term.name, len(terms)))
        )

    @cached_property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms for name in term.variables))

    @cached_property
    def sides(self) -> dict[str, Side]:
        """How each variable is read, and when its value is doubted."""
        return {side.name: side for side in sides_among(self.terms)}

    @cached_property
    def starts(self) -> np.ndarray:
        """Each term's first column, and then the number of columns. Column 0 is the intercept."""
        return np.cumsum([1, *(len(term.centers) for term in self.terms)])

    @cached_property
    def units(self) -> Units:
        starts: dict[str | None, int] = {
            None: 0,
            **dict(zip(self.names, self.starts.tolist(), strict=False)),
        }
        return Units(
            np.array([value for term in self.terms for value in term.centers]),
            np.array([value for term in self.terms for value in term.scales]),
            [
                (starts[term.name] + column, starts[name] + place, multiple)
                for term in self.terms
                for column, name, place, multiple in term.hidden_parts()
                if multiple
            ],
        )

    @property
    def column_names(self) -> list[str]:
        return distinct_names(
            [name for term in self.terms for name in term.expressions()], [INTERCEPT]
        )

    @property
    def hierarchy(self) -> np.ndarray:
        """A row for each term and another that it requires, by their positions."""
        pairs = [
            (i, self.names.index(name))
            for i, term in enumerate(self.terms)
            for name in term.requires
        ]
        return np.array(pairs, int).reshape(-1, 2)

    def supported(self, kept: np.ndarray) -> np.ndarray:
        """`kept`, less the terms that require one which is not."""
        gone = set(self.only(~kept).names)
        return kept & np.array([gone.isdisjoint(term.requires) for term in self.terms], bool)

    def only(self, kept: np.ndarray) -> "Encoding":
        return Encoding([self.terms[index] for index in kept.nonzero()[0].tolist()])

    def blocks(
        self, dataset: Dataset, rows: np.ndarray | None = None, out: np.ndarray | None = None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Encode some rows, a cache-sized block at a time. The blocks may be parts of `out`."""
        places: dict[type[Term], list[int]] = {}
        for index, term in enumerate(self.terms):
            places.setdefault(type(term), []).append(index)
        writers = [
            kind.writer([self.terms[index] for index in own], self.starts[own], dataset)
            for kind, own in places.items()
        ]
        count, width = len(dataset if rows is None else rows), int(self.starts[-1])
        length = max(512, CELLS_AT_ONCE // width)
        for start in range(0, count, length):
            part = slice(start, min(start + length, count))
            values = (
                dataset.values[:, part] if rows is None else dataset.values.take(rows[part], axis=1)
            )
            block = np.empty((width, values.shape[1])) if out is None else out[:, part]
            block[0] = 1
            for write in writers:
                write(values, block)
            yield part, block

    def matrix(self, dataset: Dataset, rows: np.ndarray | None) -> np.ndarray:
        count, width = len(dataset if rows is None else rows), int(self.starts[-1])
        check_size(count, width - 1, "With one column per level, the table")
        X = np.empty((width, count))
        for _ in self.blocks(dataset, rows, out=X):
            pass
        return X

    def doubts(self, dataset: Dataset) -> Iterator[Doubt]:
        """Those that apply to any row."""
        return (doubt for term in self.terms for doubt in term.doubts(dataset) if doubt[1].any())

    def notices_on(self, dataset: Dataset) -> list[Notice]:
        return [notice for term in self.terms for notice in term.notices_on(dataset)]
