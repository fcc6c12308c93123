"""A regression problem as the engine sees it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewfit.engine.rank import independent_columns, sources_of_repeats


@dataclass(frozen=True, eq=False)
class Problem:
    """Term t owns the columns `starts[t]` up to `starts[t + 1]`; column 0 is the intercept."""

    X: np.ndarray
    y: np.ndarray
    logistic: bool
    starts: np.ndarray
    forced: np.ndarray

    @property
    def rows(self) -> int:
        return len(self.y)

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
        return min(1 + int(self.widths[self.forced].sum()) + free, self.rows - 1)

    @cached_property
    def events(self) -> np.ndarray:
        return self.y == 1

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> np.ndarray:
        """The term of each column, and -1 for the intercept."""
        return np.repeat(np.arange(-1, self.term_count), np.append(1, self.widths))

    @cached_property
    def gram(self) -> np.ndarray:
        return self.X @ self.X.T

    @cached_property
    def repeats(self) -> dict[int, np.ndarray]:
        """Each column that depends on earlier ones, with those. For tables that are not wide."""
        return sources_of_repeats(self.gram, independent_columns(self.gram))

    @cached_property
    def entangled(self) -> np.ndarray:
        """The terms that take part in a linear dependence, so that rank needs checking."""
        marks = np.full(self.term_count + 1, self.wide)
        if not self.wide:
            for column, sources in self.repeats.items():
                marks[self.owners[np.append(sources, column)]] = True
        return marks[:-1]

    def column_mask(self, terms: np.ndarray) -> np.ndarray:
        mask = terms.take(self.owners) if len(terms) else np.empty(1, bool)
        mask[0] = True
        return mask

    def independent(self, terms: np.ndarray) -> np.ndarray:
        """The columns of a subset that carry a coefficient. Their count is the subset's rank."""
        columns = self.column_mask(terms).nonzero()[0]
        if self.wide:
            block = self.X[columns]
            return columns[independent_columns(block @ block.T)]
        if self.repeats and (terms & self.entangled).any():
            return columns[independent_columns(self.gram[np.ix_(columns, columns)])]
        return columns

    def on_rows(self, rows: np.ndarray) -> "Problem":
        return replace(self, X=self.X.take(rows, axis=1), y=self.y[rows])

    def on_terms(self, terms: np.ndarray) -> "Problem":
        starts = np.cumsum(np.append(1, self.widths[terms]))
        return Problem(
            self.X[self.column_mask(terms)], self.y, self.logistic, starts, self.forced[terms]
        )
