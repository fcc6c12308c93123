"""Separation: directions along which no row's likelihood falls and some rows' rises to 1.

The infimum of the deviance is then the optimum on the other rows, so the settled rows leave the
problem. They stay settled in every model that holds the direction's terms.
"""

from dataclasses import dataclass

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.problem import Problem
from fewfit.engine.rank import exact_repeats, triangle_of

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
        if problem.logistic:
            self._add_thresholds()
            self._add_baselines()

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

    def _add_thresholds(self) -> None:
        """Columns with one class at or below a value, and the other at or above it."""
        sides, thresholds = kernels.find_thresholds(self._problem.X, self._problem.y)
        for column in sides.nonzero()[0]:
            weights = sides[column] * np.array([-thresholds[column], 1])
            self._add(np.array([0, column]), weights, [])

    def _add_baselines(self) -> None:
        """A category's first level has no column. Its rows are below the mean of all the others."""
        problem = self._problem
        for term in (problem.widths > 1).nonzero()[0]:
            first, stop = problem.starts[term : term + 2]
            block = problem.X[first:stop]
            outcomes = problem.signs[block.max(axis=0) < 0]
            if len(outcomes) and outcomes.min() == outcomes.max():
                lows, spans = block.min(axis=1), np.ptp(block, axis=1)
                slopes = np.divide(-1, spans, out=np.zeros(len(spans)), where=spans > 0)
                weights = outcomes[0] * np.append(1 - slopes @ lows, slopes)
                self._add(np.append(0, np.arange(first, stop)), weights, [])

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
        repeats = exact_repeats(triangle_of(signed[:, used & ~perfect]))
        idle = -np.array([*repeats.values()]).reshape(-1, len(columns))
        idle[np.arange(len(idle)), list(repeats)] = 1
        pushes = _pushes(idle, signed[:, perfect])
        while pushes.any():
            mix = _mix_without_pushback(pushes)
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
        pushes = _pushes(weights, problem.X[columns]) * problem.signs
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


def _pushes(directions: np.ndarray, X: np.ndarray) -> np.ndarray:
    """How far each direction moves each row. What is left of a cancellation counts as zero."""
    pushes = directions @ X
    return pushes * (np.abs(pushes) > 1e-9 * (np.abs(directions) @ np.abs(X)))


def _mix_without_pushback(pushes: np.ndarray) -> np.ndarray | None:
    """Weights on the directions that push some rows forward and none back, if there are any.

    One direction alone is tried first, since its separator needs the fewest terms.
    """
    sides = (pushes > 0).any(axis=1).astype(float) - (pushes < 0).any(axis=1)
    if sides.any():
        return sides * (np.arange(len(sides)) == np.abs(sides).argmax())
    moving = pushes.any(axis=1)
    if moving.sum() < 2:
        return None
    from scipy.optimize import linprog  # slow to import, and rarely needed

    rows = pushes[np.ix_(moving, pushes.any(axis=0))]
    scales = np.abs(rows).max(axis=1)
    rows = rows / scales[:, None]
    rows /= np.abs(rows).max(axis=0)
    found = linprog(-rows.sum(axis=1), -rows.T, np.zeros(rows.shape[1]), bounds=(-1, 1))
    if found.x is None or found.fun > -1e-6:
        return None
    sides[moving] = found.x / scales
    return sides
