"""The quadratic model of the deviance around a fit, from which warm starts and bounds come."""

import weakref
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.rank import row_blocks
from fewfit.engine.weighting import for_kernels

if TYPE_CHECKING:
    from fewfit.engine.fitting import Fit, Fitter

# Past this variance inflation, rounding in the inverse Hessian could exceed the bounds' margins.
MOST_INFLATION = 1e10


class Expansion:
    """The gradient and Hessian of half the deviance at a fit, computed as far as they are needed.

    Settled rows have no weight. Without them some columns are *idle*: others give them exactly.
    """

    def __init__(self, fitter: "Fitter", fit: "Fit") -> None:
        # The fitter holds this object. A cycle would keep a finished search's table in memory.
        self.fit, self._fitter, self._X = fit, weakref.proxy(fitter), fitter.X
        self._used = fitter.rows_used(fit.separators)
        self.residual, self.weight = np.empty((2, len(fitter.y)))
        kernels.working_values(
            fitter.X, fitter.y, self._used, for_kernels(fitter.mass), fitter.family.has_classes,
            fit.columns, fit.beta, self.residual, self.weight,
        )  # fmt: skip
        self.coefficients, self.holds = np.zeros(len(fitter.X)), np.zeros(len(fitter.X), bool)
        self.coefficients[fit.columns], self.holds[fit.columns] = fit.beta, True
        self._covered: np.ndarray | None = None
        self._covered_hessian = np.empty((0, 0))

    def gram(self, columns: np.ndarray) -> np.ndarray:
        """X'WX on any columns."""
        out = np.empty((len(columns), len(columns)))
        kernels.weighted_gram(self._X, columns, self.weight, out)
        self._fitter.work += 0.3 * len(self.weight) * out.size
        return out

    @cached_property
    def errors(self) -> np.ndarray:
        """y - mu, without the rows' mass."""
        return self.residual if self._fitter.mass is None else self.residual / self._fitter.mass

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
    def _inversion(self) -> tuple[np.ndarray, float]:
        if self._fitter.separated(self.fit):
            return np.zeros((self.fit.size,) * 2), np.inf
        inverse = self.hessian.copy()
        return inverse, kernels.invert_checked(self._X, self.fit.columns, self._used, inverse)

    @property
    def inverse(self) -> np.ndarray:
        """The inverse Hessian, with zeros for idle columns."""
        return self._inversion[0]

    @property
    def inflation(self) -> float:
        return self._inversion[1]

    @property
    def sound(self) -> bool:
        """Whether bounds may rest on this model."""
        return self.inflation < MOST_INFLATION

    @property
    def rounding_margin(self) -> float:
        """How far rounding can move a linear model's downdated residual sum of squares."""
        return self._fitter.null_deviance * max(1e-8, 1e-13 * self.inflation)

    @cached_property
    def _idle(self) -> np.ndarray:
        return (self.inverse.diagonal() == 0).nonzero()[0] if self.sound else np.empty(0, int)

    @cached_property
    def _sources(self) -> np.ndarray:
        """The weight of each column in each idle one."""
        return self.inverse @ self.hessian[:, self._idle]

    @cached_property
    def beta(self) -> np.ndarray:
        """The fit's coefficients, with those of idle columns handed to their sources."""
        if not len(self._idle):
            return self.fit.beta
        beta = self.fit.beta + self._sources @ self.fit.beta[self._idle]
        beta[self._idle] = 0
        return beta

    @cached_property
    def leaned_on(self) -> np.ndarray:
        """The terms whose place another term's idle column could take, at a cost not modelled."""
        marks = np.zeros(self._fitter.problem.term_count + 1, bool)
        if len(self._idle):
            owners, squares = self._fitter.problem.owners[self.fit.columns], self.hessian.diagonal()
            leans = self._sources**2 * squares[:, None] > 1e-12 * squares[self._idle]
            marks[owners[(leans & (owners[:, None] != owners[self._idle])).any(axis=1)]] = True
        return marks[:-1]

    @cached_property
    def removal_inverse(self) -> np.ndarray:
        """`inverse`, with an infinite variance for each column whose removal it cannot price."""
        if not self.sound:
            return np.diag(np.full(self.fit.size, np.inf))
        if not len(self._idle):
            return self.inverse
        owners = self._fitter.problem.owners[self.fit.columns]
        blind = np.union1d(self._idle, np.append(self.leaned_on, False)[owners].nonzero()[0])
        inverse = self.inverse.copy()
        inverse[blind, blind] = np.inf
        return inverse

    def reach(self) -> float:
        """The largest x'Vx over the rows that are not certain."""
        largest = 0.0
        for rows in row_blocks(len(self.weight)):
            block = self._X[self.fit.columns, rows]
            variances = np.einsum("ij,ij->j", self.inverse @ block, block)
            largest = variances.max(initial=largest, where=self.residual[rows] != 0)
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
