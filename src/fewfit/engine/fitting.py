"""Unpenalised fits of subsets. A `Fit` has converged: nothing else leaves this module.

The kernel fits first and says which lanes it has certified. The careful route takes the rest, and
raises if it fails too. Linear problems are compressed to a triangle, so no search reads their rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.careful import careful_fit
from fewfit.engine.expansion import COLD_START, Expansion
from fewfit.engine.packing import TEAM, Packed, unpacked
from fewfit.engine.problem import Problem
from fewfit.engine.separation import Separator, Separators
from fewfit.engine.weighting import for_kernels, mean_of, weights_at

# Lanes fitted together each hold Hessians and residuals; these cap their total numbers of entries.
MOST_HESSIAN_ENTRIES = 400_000
MOST_RESIDUALS = 1_000_000

# A subset's terms, and its independent columns.
Lane = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted subset. `deviance` is the residual sum of squares for a linear model.

    Under separation it is the infimum, and `beta` fits the rows that `separators` leave unsettled.
    """

    terms: np.ndarray
    columns: np.ndarray
    beta: np.ndarray
    deviance: float
    separators: list[Separator]

    @property
    def size(self) -> int:
        return len(self.columns)


class Fitter:
    """Fits subsets of one problem, remembers them and counts its multiply-adds in `work`."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.family, self.work = problem, problem.family, 0.0
        self.offset = self.family.offset(problem.y)
        y, gram = problem.y - self.offset, None if problem.wide else problem.gram
        self.X, self.y, self.mass = self.family.fewest_rows(problem.X, y, problem.mass, gram)
        self.table = problem.table if self.X is problem.X else unpacked(self.X)
        mean = mean_of(y, problem.mass)
        variance = mean_of(y**2, problem.mass) - mean**2
        self.null_intercept = float(self.family.link(mean))
        self.null_deviance = float(self.family.null_deviance(problem.total, mean, variance))
        # A floor makes perfect fits tie, so that the smallest wins.
        self.least_deviance = self.family.least_deviance(self.null_deviance)
        self._separators = Separators(problem)
        self._every_row = np.ones(len(self.y), np.uint8)
        self._fits: dict[bytes, Fit] = {}
        self._expansion: Expansion | None = None

    @property
    def fitted_count(self) -> int:
        return len(self._fits)

    def separated(self, fit: Fit) -> bool:
        """Whether the fit classifies every row perfectly, so that it has no quadratic model."""
        return fit.deviance == 0

    def rows_used(self, separators: list[Separator]) -> np.ndarray:
        return self._separators.unsettled(separators) if separators else self._every_row

    def expansion(self, fit: Fit, borrowing: bool = False) -> Expansion:
        """With `borrowing`, it may rest on the weights of the one before."""
        last = self._expansion
        if last is None or last.fit is not fit or (last.ratio is not None and not borrowing):
            last = self._expansion = Expansion(self, fit, last if borrowing else None)
        return last

    def recall(self, expansion: Expansion) -> Fit:
        """Return to an earlier expansion, and give its fit."""
        self._expansion = expansion
        return expansion.fit

    def limit(self, fit: Fit, largest: float = 1e7) -> np.ndarray:
        """Coefficients on every column. Those of a separated fit are taken close to their limit."""
        beta = np.zeros(len(self.X))
        beta[fit.columns] = fit.beta
        return self._separators.limit(fit.separators, beta, largest)

    def predictor(self, fit: Fit, table: Packed) -> np.ndarray:
        if fit.separators:
            return self.limit(fit) @ table.X
        return kernels.linear_predictor(table, fit.columns, fit.beta) + self.offset

    def least_squares(self, columns: np.ndarray) -> np.ndarray:
        """By an orthogonal factorisation, which avoids normal equations."""
        return np.linalg.lstsq(self.X[columns].T, self.y, rcond=1e-14)[0]

    def fit(self, terms: np.ndarray, near: Fit | None = None) -> Fit:
        return self.fit_many([terms], near)[0]

    def fit_many(self, subsets: Sequence[np.ndarray], near: Fit | None = None) -> list[Fit]:
        """Fit the subsets together, starting from the quadratic model around `near`."""
        keys = [terms.tobytes() for terms in subsets]
        new = {
            key: terms for key, terms in zip(keys, subsets, strict=True) if key not in self._fits
        }
        if new:
            pending = [(terms.copy(), self.problem.independent(terms)) for terms in new.values()]
            widest = max(len(own) for _, own in pending)
            room = min(MOST_HESSIAN_ENTRIES // widest**2, MOST_RESIDUALS // len(self.y))
            batch = max(1, room // TEAM * TEAM or room)
            for start in range(0, len(pending), batch):
                self._fit_lanes(pending[start : start + batch], near)
        return [self._fits[key] for key in keys]

    def _fit_lanes(self, lanes: list[Lane], near: Fit | None) -> None:
        sizes = np.array([len(own) for _, own in lanes])
        columns = np.zeros((len(lanes), max(len(own) for _, own in lanes)), np.int64)
        for lane, (_, own) in enumerate(lanes):
            columns[lane, : len(own)] = own
        betas = np.zeros(columns.shape)
        betas[:, 0] = self.null_intercept
        deviances = np.full(len(lanes), self.null_deviance)
        held = [self._separators.within(terms) for terms, _ in lanes]
        used = (
            np.array([self.rows_used(own) for own in held]) if any(held) else self._every_row[None]
        )
        start = COLD_START
        if near is not None:
            expansion = self.expansion(near, borrowing=True)
            start = expansion.warm_start(columns, sizes)
            # A superset of a fit can fall back on that fit, rather than on nothing.
            holds_near = (expansion.holds[columns] & (columns > 0)).sum(axis=1) == near.size - 1
            inside = holds_near & (not self.separated(near))
            betas[inside], deviances[inside] = (
                expansion.coefficients[columns[inside]],
                near.deviance,
            )
        converged = np.zeros(len(lanes), bool)
        self.work += 2e5 * len(lanes) + kernels.maximise_likelihood(
            self.table, self.y, used, for_kernels(self.mass), self.family.has_classes, columns, sizes,
            *start, betas, deviances, converged,
        )  # fmt: skip
        for index, (terms, own) in enumerate(lanes):
            beta, deviance, separators = betas[index, : len(own)], deviances[index], held[index]
            if not converged[index]:
                if self._separators.within(terms) != separators:  # an earlier lane found more
                    self._fit_lanes([lanes[index]], near)
                    continue
                beta, deviance, separators = self._fit_carefully(own, beta, separators)
            deviance = max(float(deviance), self.least_deviance)
            self._fits[terms.tobytes()] = Fit(terms, own, beta, deviance, separators)

    def _fit_carefully(
        self, columns: np.ndarray, beta: np.ndarray, separators: list[Separator]
    ) -> tuple[np.ndarray, float, list[Separator]]:
        step_work = 4e6 + len(columns) ** 2 * (2.0 * len(self.y) + 100 * len(columns))
        if self.family.quadratic:
            beta = self.least_squares(columns)
            self.work += step_work
            return beta, self.family.deviance(self.y, beta @ self.X[columns]), []
        rows = self.rows_used(separators).nonzero()[0]
        signed = self.X[np.ix_(columns, rows)] * self.problem.signs[rows]
        found = careful_fit(signed, beta, weights_at(self.mass, rows))
        self.work += (found.steps + 3) * step_work
        if found.deviance > 0:
            separators = self._separators.discover(columns, found.beta, separators)
        return found.beta, found.deviance, separators
