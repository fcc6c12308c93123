"""Unpenalised fits of subsets, and the quadratic model of the deviance around a fit.

Linear problems are compressed to a triangle first, so that no search reads their rows again.
"""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.problem import Problem
from fewfit.engine.rank import ROWS_AT_ONCE, compress_rows

# Lanes fitted together hold one Hessian each; this caps their total number of entries.
MOST_HESSIAN_ENTRIES = 2_000_000


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted subset. `deviance` is the residual sum of squares for a linear model."""

    terms: np.ndarray
    columns: np.ndarray
    beta: np.ndarray
    deviance: float

    @property
    def size(self) -> int:
        return len(self.columns)


class Fitter:
    """Fits subsets of one problem, remembers them and counts its multiply-adds in `work`."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.logistic = problem.logistic
        self.work = 0.0
        mean = float(problem.y.mean())
        if problem.logistic:
            self.X, self.y, self.offset = problem.X, problem.y, 0.0
            self.null_intercept = float(np.log(mean / (1 - mean)))
            self.null_deviance = -2 * problem.rows * (mean * self.null_intercept + np.log1p(-mean))
            self.least_deviance = 0.0
        else:
            gram = None if problem.wide else problem.gram
            self.X, self.y = compress_rows(problem.X, problem.y - mean, gram)
            self.offset, self.null_intercept = mean, 0.0
            self.null_deviance = float(self.y @ self.y)
            # Perfect fits differ only by rounding. A floor makes them tie, so the smallest wins.
            self.least_deviance = 1e-20 * self.null_deviance + 1e-300
        self.used = np.ones(len(self.y), np.uint8)
        self._fits: dict[bytes, Fit] = {}
        self._expansion: Expansion | None = None

    @property
    def fitted_count(self) -> int:
        return len(self._fits)

    def separated(self, fit: Fit) -> bool:
        """Whether the fit classifies every row perfectly, so that it has no quadratic model."""
        return self.logistic and fit.deviance == 0

    def expansion(self, fit: Fit) -> "Expansion":
        if self._expansion is None or self._expansion.fit is not fit:
            self._expansion = Expansion(self, fit)
        return self._expansion

    def predictor(self, fit: Fit, X: np.ndarray) -> np.ndarray:
        eta = np.empty(X.shape[1])
        kernels.linear_predictor(X, fit.columns, fit.beta, eta)
        return eta if self.logistic else eta + self.offset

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
            batch = max(1, MOST_HESSIAN_ENTRIES // max(len(own) for _, own in pending) ** 2)
            for start in range(0, len(pending), batch):
                self._fit_lanes(pending[start : start + batch], near)
        return [self._fits[key] for key in keys]

    def _fit_lanes(self, lanes: list[tuple[np.ndarray, np.ndarray]], near: Fit | None) -> None:
        sizes = np.array([len(own) for _, own in lanes])
        columns = np.zeros((len(lanes), max(len(own) for _, own in lanes)), np.int64)
        for lane, (_, own) in enumerate(lanes):
            columns[lane, : len(own)] = own
        betas = np.zeros(columns.shape)
        betas[:, 0] = self.null_intercept
        deviances = np.full(len(lanes), self.null_deviance)
        start = None if near is None else self.expansion(near).warm_start(columns, sizes)
        if near is not None:
            # A superset of a converged fit can fall back on that fit, rather than on nothing.
            coefficients = self.expansion(near).coefficients[columns]
            holds_near = np.count_nonzero(coefficients[:, 1:] * (columns[:, 1:] > 0), axis=1)
            inside = (holds_near == near.size - 1) & (not self.separated(near))
            betas[inside], deviances[inside] = coefficients[inside], near.deviance
        hessians, targets = start or (np.empty((*columns.shape, columns.shape[1])), betas)
        self.work += 2e5 * len(lanes) + kernels.maximise_likelihood(
            self.X, self.y, self.used, self.logistic, columns, sizes,
            hessians, targets, start is not None, betas, deviances,
        )  # fmt: skip
        for (terms, own), beta, deviance in zip(lanes, betas, deviances.tolist(), strict=True):
            fit = Fit(terms, own, beta[: len(own)], max(deviance, self.least_deviance))
            self._fits[terms.tobytes()] = fit


class Expansion:
    """The gradient and Hessian of half the deviance at a fit, computed as far as they are needed."""

    def __init__(self, fitter: Fitter, fit: Fit) -> None:
        # The fitter holds this object. A cycle would keep a finished search's table in memory.
        self.fit, self._fitter, self._X = fit, weakref.proxy(fitter), fitter.X
        self.residual, self.weight = np.empty((2, len(fitter.y)))
        kernels.working_values(
            fitter.X, fitter.y, fitter.used, fitter.logistic,
            fit.columns, fit.beta, self.residual, self.weight,
        )  # fmt: skip
        self.coefficients = np.zeros(len(fitter.X))
        self.coefficients[fit.columns] = fit.beta
        self._covered: np.ndarray | None = None
        self._covered_hessian = np.empty((0, 0))

    def gram(self, columns: np.ndarray) -> np.ndarray:
        """X'WX on any columns."""
        out = np.empty((len(columns), len(columns)))
        kernels.weighted_gram(self._X, columns, self.weight, out)
        self._fitter.work += 0.3 * len(self.weight) * out.size
        return out

    @cached_property
    def mean(self) -> np.ndarray:
        return self._fitter.y - self.residual

    @cached_property
    def gradient(self) -> np.ndarray:
        return self._X @ self.residual

    @cached_property
    def cross(self) -> np.ndarray:
        """X'WX between the fit's columns and all columns."""
        total = np.zeros((self.fit.size, len(self._X)))
        for start in range(0, len(self.weight), 4096):
            block = self._X[:, start : start + 4096]
            weighted = block[self.fit.columns]
            weighted *= self.weight[start : start + 4096]
            total += weighted @ block.T
        self._fitter.work += 0.6 * len(self.weight) * total.size
        return total

    @cached_property
    def hessian(self) -> np.ndarray:
        if "cross" in self.__dict__:
            return self.cross.take(self.fit.columns, axis=1)
        return self.gram(self.fit.columns)

    @cached_property
    def inverse(self) -> np.ndarray:
        inverse = self.hessian.copy()
        kernels.invert(inverse, len(inverse))
        return inverse

    def reach(self) -> float:
        """The largest x'Vx over the rows."""
        largest = 0.0
        for start in range(0, len(self.weight), ROWS_AT_ONCE):
            block = self._X[self.fit.columns, start : start + ROWS_AT_ONCE]
            largest = max(largest, np.einsum("ij,ij->j", self.inverse @ block, block).max())
        self._fitter.work += len(self.weight) * self.inverse.size
        return largest

    def warm_start(
        self, columns: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Each lane's Newton system, or None if it would cost more than starting cold."""
        own = self.fit.columns
        if self._covered is None or (self._covered[columns] < 0).any():
            outside = np.zeros(len(self._X), bool)
            outside[columns] = True
            outside[own] = False
            extra = outside.nonzero()[0]
            if len(extra) ** 2 > 2 * (sizes @ sizes):
                return None
            self._cover(extra)
        assert self._covered is not None
        at = self._covered[columns]
        return self._covered_hessian[at[:, :, None], at[:, None, :]], self._target[at]

    def _cover(self, extra: np.ndarray) -> None:
        """Assemble the Newton system on the fit's columns and `extra`."""
        own, size = self.fit.columns, self.fit.size
        columns = np.concatenate([own, extra])
        if not len(extra):
            hessian = self.hessian
        elif "cross" in self.__dict__:
            hessian = np.empty((len(columns), len(columns)))
            hessian[:size] = self.cross.take(columns, axis=1)
            hessian[size:, :size] = hessian[:size, size:].T
            hessian[size:, size:] = self.gram(extra)
        else:
            hessian = self.gram(columns)
        self._covered = np.full(len(self._X), -1)
        self._covered[columns] = np.arange(len(columns))
        self._covered_hessian = hessian
        self._target = self.fit.beta @ hessian[:size]
        if len(extra):
            self._target[size:] += self.gradient[extra]
