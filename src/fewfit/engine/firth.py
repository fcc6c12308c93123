"""Firth's finite estimates for a separated model (Biometrika, 1993).

They maximise log-likelihood + log det(X'WX) / 2. The score is that of a fit in which each row gains
half its leverage as a success and half as a failure. Newton's step on those counts converges only
linearly, so limited-memory BFGS corrects its curvature.
"""

from dataclasses import dataclass

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.families import LOGISTIC
from fewfit.engine.fitting import Fit
from fewfit.engine.packing import Packed, unpacked
from fewfit.engine.problem import Problem
from fewfit.engine.rank import row_blocks, triangle
from fewfit.engine.weighting import Weights, weighted, weights_at
from fewfit.errors import ConvergenceError

MOST_EVALUATIONS = 1000
TOLERANCE = 1e-13
# Where rounding stops the climb first, this much may be left to gain.
ACCEPTABLE = 1e-8
# The most that a step may move the log-odds of a row that carries weight.
LONGEST_MOVE = 5.0
# Past this variance inflation, leverages from the inverse would lose too many digits.
MOST_INFLATION = 1e5

Pairs = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class _Rows:
    table: Packed
    columns: np.ndarray
    y: np.ndarray
    offset: np.ndarray
    mass: Weights

    def only(self, kept: np.ndarray) -> "_Rows":
        table, mass = self.table.on_rows(kept), weights_at(self.mass, kept)
        return _Rows(table, self.columns, self.y[kept], self.offset[kept], mass)


@dataclass(frozen=True, eq=False)
class _Point:
    beta: np.ndarray
    value: float
    score: np.ndarray
    inverse: np.ndarray
    weight: np.ndarray


def firth(problem: Problem, fit: Fit, offset: np.ndarray | None = None) -> np.ndarray:
    """The estimates on the columns of a separated fit.

    A row far out in a tail makes a further maximum, at which it alone decides a slope. So the climb
    also starts without the rows that hold wild cells, and from further along any separator with a
    long tail. The highest maximum wins.
    """
    y, wild = problem.y, problem.wild
    rows = _Rows(
        problem.table, fit.columns, y, np.zeros(len(y)) if offset is None else offset, problem.mass
    )
    null = np.zeros(fit.size)
    null[0] = LOGISTIC.link((weighted(y, problem.mass).sum() + 0.5) / (problem.total + 1))
    starts = [null]
    if wild is not None and (tame := _climb(rows.only((~wild).nonzero()[0]), null)):
        starts.append(tame.beta)
    peaks = [peak for start in starts if (peak := _climb(rows, start))]
    if not peaks:
        raise ConvergenceError("Firth's refit of the separated model")
    best = max(peaks, key=lambda peak: peak.value)
    leap = _leap(problem, fit)
    further = _climb(rows, best.beta + leap) if leap.any() else None
    return further.beta if further and further.value > best.value + 1e-6 else best.beta


def _leap(problem: Problem, fit: Fit) -> np.ndarray:
    """A move along each long-tailed separator that makes its median row fairly certain."""
    leap = np.zeros(len(problem.X))
    for each in fit.separators:
        pushes = np.abs(each.weights @ problem.X[np.ix_(each.columns, each.rows)])
        if pushes.max() > 3 * np.median(pushes) and np.isin(each.columns, fit.columns).all():
            leap[each.columns] += 4 / np.median(pushes) * each.weights
    return leap[fit.columns]


def _climb(rows: _Rows, start: np.ndarray) -> _Point | None:
    if (point := _evaluate(rows, start)) is None:
        return None
    history: Pairs = []
    step = _step(rows, point, history)
    for _ in range(MOST_EVALUATIONS):
        if step @ point.score < TOLERANCE:
            if not history:
                break
            history = []
        else:
            trial = _evaluate(rows, point.beta + step)
            if trial is None or trial.value < point.value - 1e-13 * abs(point.value):
                step = step / 4
                continue
            fall = point.score - trial.score
            # Far from the optimum the weights change too fast for old steps to be informative.
            history = [*history[-9:], (step, fall)] if 0 < step @ fall < 1 else []
            point = trial
        step = _step(rows, point, history)
    return point if point.score @ point.inverse @ point.score < ACCEPTABLE else None


def _evaluate(rows: _Rows, beta: np.ndarray) -> _Point | None:
    """None where the information is singular."""
    table, columns, y, mass = rows.table, rows.columns, rows.y, rows.mass
    eta = kernels.linear_predictor(table, columns, beta) + rows.offset
    weights = LOGISTIC.weights(eta)
    heavy, information = weighted(weights, mass), np.empty((len(beta), len(beta)))
    kernels.weighted_gram(table, columns, heavy, information)
    factor = triangle(
        information,
        lambda: (table.X[columns, part] * np.sqrt(heavy[part]) for part in row_blocks(len(y))),
    )
    pivots = np.abs(factor.diagonal())
    if not (pivots > 1e-13 * np.linalg.norm(factor, axis=1)).all():
        return None
    inverse, root = information.copy(), None
    if kernels.invert(inverse, len(beta)) > MOST_INFLATION or not inverse.diagonal().all():
        root, inverse = np.linalg.inv(factor.T), np.eye(len(beta))
        table, columns = unpacked(root.T @ table.X[columns]), np.arange(len(beta))
    spreads = weights * kernels.row_variances(table, columns, inverse)
    kernels.weighted_gram(table, columns, heavy * (1 + spreads), inverse)
    kernels.invert(inverse, len(beta))
    pulls = weighted(LOGISTIC.residuals(y, eta) + spreads * (0.5 - LOGISTIC.mean(eta)), mass)
    return _Point(
        beta,
        np.log(pivots).sum() - LOGISTIC.deviance(y, eta, mass) / 2,
        kernels.column_dots(rows.table, rows.columns, pulls),
        inverse if root is None else root @ inverse @ root.T,
        weights,
    )


def _step(rows: _Rows, point: _Point, history: Pairs) -> np.ndarray:
    step = _corrected(point.score, point.inverse, history)
    moves = kernels.linear_predictor(rows.table, rows.columns, step)
    longest = np.abs(moves)[point.weight > 1e-4].max(initial=0)
    return step * LONGEST_MOVE / max(longest, LONGEST_MOVE)


def _corrected(score: np.ndarray, inverse: np.ndarray, history: Pairs) -> np.ndarray:
    """The limited-memory BFGS step on top of `inverse`."""
    if not history:
        return inverse @ score
    step, fall = history[-1]
    share = step @ score / (step @ fall)
    inner = _corrected(score - share * fall, inverse, history[:-1])
    return inner + (share - fall @ inner / (step @ fall)) * step
