"""A regression problem as the engine sees it."""

from dataclasses import dataclass, field, replace

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.families import Family
from fewfit.engine.packing import Packed, packed
from fewfit.engine.rank import (
    Repeats,
    exact_repeats,
    independent_columns,
    repeats_in_gram,
    triangle_of,
)
from fewfit.engine.weighting import Weights, total_of, weights_at
from fewfit.lazy import cached_property, set_cached

# Smaller products are not worth loading the kernels for.
WORK_WORTH_CODES = 1e9


@dataclass(frozen=True, eq=False)
class Problem:
    """Term t owns the columns `starts[t]` up to `starts[t + 1]`; column 0 is the intercept.

    `wild` marks the rows that hold a wild cell, if there are any. Each row of `hierarchy` is a term,
    and another without which no model may hold it. A row counts `mass` times.
    """

    X: np.ndarray
    y: np.ndarray
    family: Family
    starts: np.ndarray
    forced: np.ndarray
    wild: np.ndarray | None = None
    hierarchy: np.ndarray = field(default_factory=lambda: np.empty((0, 2), int))
    mass: Weights = None

    @property
    def rows(self) -> int:
        return len(self.y)

    @cached_property
    def total(self) -> float:
        """The n of every criterion."""
        return total_of(self.y, self.mass)

    @property
    def term_count(self) -> int:
        return len(self.forced)

    @property
    def wide(self) -> bool:
        """Whether the full model would leave no residual degrees of freedom."""
        return len(self.X) >= self.rows

    @property
    def size_cap(self) -> int:
        """The most coefficients that a search may fit. It binds on wide tables only."""
        if not self.wide:
            return len(self.X)
        free = max(self.rows // 10, min(5, self.rows // 3))
        return min(self.width_of(self.forced) + free, self.rows - 1)

    @property
    def forced_may_separate(self) -> bool:
        """No penalty holds forced terms back."""
        return self.family.has_classes and bool(self.forced.any())

    @cached_property
    def events(self) -> np.ndarray:
        return self.y == 1

    @cached_property
    def signs(self) -> np.ndarray:
        return 2 * self.y - 1

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> np.ndarray:
        """The term of each column, and -1 for the intercept."""
        return np.repeat(np.arange(-1, self.term_count), np.append(1, self.widths))

    @cached_property
    def table(self) -> Packed:
        return packed(self.X, self.starts)

    @cached_property
    def gram(self) -> np.ndarray:
        if self.X.size * len(self.X) < WORK_WORTH_CODES or not len(self.table.codes):
            return self.X @ self.X.T
        out = np.empty((len(self.X), len(self.X)))
        kernels.weighted_gram(self.table, np.arange(len(out)), np.ones(self.rows), out)
        return out

    @cached_property
    def _triangle(self) -> np.ndarray:
        return triangle_of(self.X, self.gram)

    def repeats_among(self, columns: np.ndarray) -> Repeats:
        """By position in `columns`. For tables that are not wide.

        Wild cells in one row make their columns look alike in a Gram matrix, so look closer then.
        """
        found = repeats_in_gram(self.gram.take(columns, axis=0).take(columns, axis=1))
        return found if self.wild is None or not found else exact_repeats(self._triangle[columns])

    @cached_property
    def repeats(self) -> Repeats:
        return self.repeats_among(np.arange(len(self.X)))

    @cached_property
    def entangled(self) -> np.ndarray:
        """The terms that take part in a linear dependence, so that rank needs checking."""
        marks = np.full(self.term_count + 1, self.wide)
        if not self.wide:
            for column, weights in self.repeats.items():
                marks[self.owners[np.append(weights.nonzero()[0], column)]] = True
        return marks[:-1]

    def with_required(self, terms: np.ndarray) -> np.ndarray:
        """Subsets, along the last axis, with whatever their terms require."""
        whole = terms.copy()
        for term, required in self.hierarchy.tolist():
            whole[..., required] |= terms[..., term]
        return whole

    def blocked(self, terms: np.ndarray) -> np.ndarray:
        """The terms that the hierarchy keeps from entering this subset, or from leaving it."""
        marks, (children, parents) = np.zeros(len(terms), bool), self.hierarchy.T
        marks[children[~terms[parents]]] = marks[parents[terms[children]]] = True
        return marks

    def width_of(self, terms: np.ndarray) -> int:
        """A subset's columns, with the intercept and any that repeat others."""
        return 1 + int(self.widths[terms].sum())

    def variable_count(self, terms: np.ndarray) -> int:
        return int(terms.sum() - terms[np.unique(self.hierarchy[:, 0])].sum())

    def column_mask(self, terms: np.ndarray) -> np.ndarray:
        mask = terms.take(self.owners) if len(terms) else np.empty(1, bool)
        mask[0] = True
        return mask

    def independent(self, terms: np.ndarray) -> np.ndarray:
        """The columns of a subset that carry a coefficient. Their count is the subset's rank."""
        columns = self.column_mask(terms).nonzero()[0]
        if self.wide:
            block = self.X[columns]
            keep = independent_columns(block @ block.T)
        elif self.repeats and (terms & self.entangled).any():
            keep = independent_columns(self.gram[np.ix_(columns, columns)])
        else:
            return columns
        if self.wild is None or keep.all():
            return columns[keep]
        return np.delete(
            columns, list(exact_repeats((self.X if self.wide else self._triangle)[columns]))
        )

    def on_rows(self, rows: np.ndarray) -> "Problem":
        wild = None if self.wild is None else self.wild[rows]
        table, mass = self.table.on_rows(rows), weights_at(self.mass, rows)
        part = replace(self, X=table.X, y=self.y[rows], wild=wild, mass=mass)
        set_cached(part, "table", table)
        return part

    def on_terms(self, terms: np.ndarray) -> "Problem":
        starts = np.cumsum(np.append(1, self.widths[terms]))
        X = self.X[self.column_mask(terms)]
        hierarchy = (terms.cumsum() - 1)[self.hierarchy[terms[self.hierarchy].all(axis=1)]]
        return replace(self, X=X, starts=starts, forced=self.forced[terms], hierarchy=hierarchy)
