"""Fits on the training rows of an inner fold, judged on its other rows.

A fold cannot estimate a level that it lacks, and a coefficient of zero would stand for the baseline's
effect. Such a level gets the average effect, as an unseen one does in scoring. Each term is averaged
alone, so within an interaction the level still follows the baseline.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from fewfit.engine.directions import directions_of, idle_directions
from fewfit.engine.fitting import Fit, Fitter
from fewfit.engine.folds import Folds
from fewfit.engine.problem import Problem
from fewfit.engine.weighting import Weights, rooted

# Gives a term's centred sums of squares and products.
Spreads = Callable[[int], np.ndarray]


def spread_of(X: np.ndarray, starts: np.ndarray, mass: Weights, term: int) -> np.ndarray:
    ones, own = rooted(X[0], mass), rooted(X[starts[term] : starts[term + 1]], mass)
    sums = own @ ones
    return np.asarray(own @ own.T - np.outer(sums, sums) / (ones @ ones))


def averaging(idle: np.ndarray, terms: np.ndarray, spreads: Spreads) -> np.ndarray:
    """The matrix that moves coefficients along the `idle` directions until each term varies least.

    Both are on the intercept and the columns of the `terms` marked.
    """
    pulls, first = np.zeros(idle.T.shape), 1
    for spread in map(spreads, terms.nonzero()[0].tolist()):
        own, first = slice(first, first + len(spread)), first + len(spread)
        pulls[own] = spread @ idle.T[own]
    return np.asarray(np.eye(len(pulls)) - pulls @ np.linalg.pinv(idle @ pulls, 1e-10) @ idle)


class FoldFitter:
    def __init__(self, train: Problem, rest: Problem, spreads: Spreads) -> None:
        self.fitter, self.rest, self._spreads = Fitter(train), rest, spreads
        self._averagings: dict[bytes, np.ndarray] = {}

    def held_out_deviance(self, fit: Fit) -> float:
        fitter, problem, rest = self.fitter, self.fitter.problem, self.rest
        if fit.size == problem.width_of(fit.terms):
            eta = fitter.predictor(fit, rest.table)
        else:
            beta, terms = fitter.limit(fit), fit.terms & problem.entangled
            columns = problem.column_mask(terms).nonzero()[0]
            beta[columns] = beta[columns] @ self._averaging(terms, columns)
            eta = beta @ rest.X + fitter.offset
        return float(rest.family.held_out_deviance(rest.y, eta, rest.mass))

    def _averaging(self, terms: np.ndarray, columns: np.ndarray) -> np.ndarray:
        problem = self.fitter.problem
        if (key := terms.tobytes()) not in self._averagings:
            idle = (
                idle_directions(problem.X[columns])
                if problem.wide
                else directions_of(problem.repeats_among(columns), len(columns))
            )
            self._averagings[key] = averaging(idle, terms, self._spreads)
        return self._averagings[key]


def fold_fitters(problem: Problem, folds: Folds) -> Iterator[FoldFitter]:
    spreads = cache(partial(spread_of, problem.X, problem.starts, problem.mass))
    for train, rest in folds:
        yield FoldFitter(problem.on_rows(train), problem.on_rows(rest), spreads)
