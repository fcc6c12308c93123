"""Separation: directions along which no row's likelihood falls and some rows' rises to 1.

The infimum of the deviance is then the optimum on the other rows, so the settled rows leave the
problem. They stay settled in every model that holds the direction's terms.
"""

from dataclasses import dataclass

import numpy as np

from fewfit.engine.directions import (
    idle_directions,
    mix_without_pushback,
    pushes_of,
    single_term_directions,
)
from fewfit.engine.problem import Problem

# A converged fit leaves every row that can be settled beyond these log-odds.
NEARLY_CERTAIN = 12.0
# The log-odds that stand in for the infinite ones of a settled row.
LIMIT = 40.0


@dataclass(frozen=True, eq=False)
class Separator:
    """The direction `weights` on `columns` settles `rows`.

    It may push back rows that earlier separators settle. Its `terms` then include theirs.
    """

    terms: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    rows: np.ndarray


class Separators:
    """The separators known for one problem. Those of a single term are known from the start."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._known: list[Separator] = []
        self._needs = np.empty((0, problem.term_count), bool)
        for columns, weights in (
            single_term_directions(problem) if problem.family.has_classes else ()
        ):
            self._add(columns, weights, [])

    def within(self, terms: np.ndarray) -> list[Separator]:
        """The separators that a subset holds, earliest first."""
        if not self._known:
            return []
        return [self._known[index] for index in (~(self._needs @ ~terms)).nonzero()[0]]

    def unsettled(self, held: list[Separator]) -> np.ndarray:
        """1 for each row that stays in the problem."""
        used = np.ones(self._problem.rows, np.uint8)
        for separator in held:
            used[separator.rows] = 0
        return used

    def limit(self, held: list[Separator], beta: np.ndarray, largest: float) -> np.ndarray:
        """Move `beta`, which covers every column, far enough along the separators to settle rows.

        No coefficient moves by more than `largest`, since they must cancel on the other rows.
        """
        X, signs = self._problem.X, self._problem.signs
        for separator in reversed(held):
            block = X[:, separator.rows] * signs[separator.rows]
            lengths = (LIMIT - beta @ block) / (separator.weights @ block[separator.columns])
            longest = largest / np.abs(separator.weights).max()
            beta[separator.columns] += min(lengths.max(initial=0), longest) * separator.weights
        return beta

    def discover(
        self, columns: np.ndarray, beta: np.ndarray, held: list[Separator]
    ) -> list[Separator]:
        """`held`, and the further separators of a converged fit.

        A separator must leave alone every row that the fit does not predict almost perfectly.
        """
        signed = self._problem.X[columns] * self._problem.signs
        used, held = self.unsettled(held).view(bool), list(held)
        perfect = used & (beta @ signed > NEARLY_CERTAIN)
        if not perfect.any():
            return held
        idle = idle_directions(signed[:, used & ~perfect])
        pushes = pushes_of(idle, signed[:, perfect])
        while pushes.any():
            mix = mix_without_pushback(pushes)
            if mix is None or not (separator := self._add(columns, mix @ idle, held)):
                break
            held.append(separator)
            pushes[:, np.isin(perfect.nonzero()[0], separator.rows)] = 0
        return held

    def _add(
        self, columns: np.ndarray, weights: np.ndarray, held: list[Separator]
    ) -> Separator | None:
        """Keep the direction if the rows prove it a separator, once those in `held` are settled."""
        problem = self._problem
        columns, weights = columns[weights != 0], weights[weights != 0]
        pushes = pushes_of(weights, problem.X[columns]) * problem.signs
        used = self.unsettled(held).view(bool)
        if (pushes[used] < 0).any() or not pushes[used].any():
            return None
        terms = np.zeros(problem.term_count, bool)
        terms[problem.owners[columns[columns > 0]]] = True
        for earlier in held:
            if (pushes[earlier.rows] < 0).any():
                terms |= earlier.terms
        self._known.append(Separator(terms, columns, weights, (pushes > 0).nonzero()[0]))
        self._needs = np.vstack([self._needs, terms])
        return self._known[-1]
