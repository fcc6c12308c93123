"""The quadratic model of the deviance around a fit, from which warm starts and bounds come."""

import weakref
from typing import TYPE_CHECKING

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.weighting import Weights, for_kernels
from fewfit.lazy import cached_property, is_cached

if TYPE_CHECKING:
    from fewfit.engine.fitting import Fit, Fitter

# Past this variance inflation, rounding in the inverse Hessian could exceed the bounds' margins.
MOST_INFLATION = 1e10
# From this many coefficients, a Hessian costs more than the few fits that looser bounds let through.
FEWEST_TO_BORROW = 40
# The mean square of the weights' relative change. Bounds are looser by about this share.
MOST_DRIFT = 0.02
# One row whose weight has fallen far can void a bound.
MOST_RATIO = 5

# A Hessian and its right-hand side, each column's place in them, and the weights that made them.
WarmStart = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
COLD_START: WarmStart = np.empty((0, 0)), np.empty(0), np.empty(0, np.int64), np.empty(0)


class Expansion:
    """The gradient and Hessian of half the deviance at a fit, computed as far as they are needed.

    Settled rows have no weight. Without them some columns are *idle*: others give them exactly.
    While the weights of a `lender` are close to its own, it takes those and their products, and
    `ratio` is theirs over its own.
    """

    def __init__(self, fitter: "Fitter", fit: "Fit", lender: "Expansion | None" = None) -> None:
        # The fitter holds this object. A cycle would keep a finished search's table in memory.
        self.fit, self._fitter, self._X = fit, weakref.proxy(fitter), fitter.X
        self._table, self._used = fitter.table, fitter.rows_used(fit.separators)
        self.residual, self.weight = np.empty((2, len(fitter.y)))
        kernels.working_values(
            fitter.table, fitter.y, self._used, for_kernels(fitter.mass), fitter.family.has_classes,
            fit.columns, fit.beta, self.residual, self.weight,
        )  # fmt: skip
        self.coefficients, self.holds = np.zeros(len(fitter.X)), np.zeros(len(fitter.X), bool)
        self.coefficients[fit.columns], self.holds[fit.columns] = fit.beta, True
        self._covered: np.ndarray | None = None
        self._covered_hessian = np.empty((0, 0))
        self.ratio: Weights = None
        if lender and fit.size >= FEWEST_TO_BORROW and lender.fit.separators == fit.separators:
            self._borrow(lender)

    def _borrow(self, lender: "Expansion") -> None:
        own, new = self.fit.columns, ~lender.holds[self.fit.columns]
        has_cross = is_cached(lender, "cross")
        if not (has_cross or (is_cached(lender, "hessian") and not new.any())):
            return
        ratio = lender.weight / np.maximum(self.weight, 1e-200)
        if (
            ratio.max() > MOST_RATIO
            or (ratio - 1) ** 2 @ self.weight > MOST_DRIFT * self.weight.sum()
        ):
            return
        self.weight, self.ratio = lender.weight, ratio
        places = lender.fit.columns.searchsorted(own) * ~new
        if has_cross:
            self.cross = lender.cross[places]
            self.cross[new] = self._products(own[new])
        else:
            self.hessian = lender.hessian.take(places, axis=0).take(places, axis=1)

    def gram(self, columns: np.ndarray) -> np.ndarray:
        """X'WX on any columns."""
        out = np.empty((len(columns), len(columns)))
        kernels.weighted_gram(self._table, columns, self.weight, out)
        self._fitter.work += 0.3 * len(self.weight) * out.size
        return out

    @cached_property
    def errors(self) -> np.ndarray:
        """y - mu, without the rows' mass."""
        return self.residual if self._fitter.mass is None else self.residual / self._fitter.mass

    @cached_property
    def gradient(self) -> np.ndarray:
        return kernels.column_dots(self._table, np.arange(len(self._X)), self.residual)

    def _products(self, columns: np.ndarray) -> np.ndarray:
        """X'WX between some columns, in ascending order, and all columns."""
        others, out = np.ones(len(self._X), bool), np.empty((len(columns), len(self._X)))
        if len(columns):
            others[columns] = False
            order = others.argsort(kind="stable")
            kernels.weighted_gram(self._table, order, self.weight, out)
            self._fitter.work += 0.6 * len(self.weight) * out.size
            out = out.take(order.argsort(), axis=1)
        return out

    @cached_property
    def cross(self) -> np.ndarray:
        return self._products(self.fit.columns)

    @cached_property
    def hessian(self) -> np.ndarray:
        if is_cached(self, "cross"):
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
        variances = kernels.row_variances(self._table, self.fit.columns, self.inverse)
        self._fitter.work += len(self.weight) * self.inverse.size
        return float(variances.max(initial=0, where=self.residual != 0))

    def warm_start(self, columns: np.ndarray, sizes: np.ndarray) -> WarmStart:
        """A Newton system that covers every lane, unless it would cost more than starting cold."""
        own = self.fit.columns
        if self._covered is None or (self._covered[columns] < 0).any():
            outside = np.zeros(len(self._X), bool)
            outside[columns] = True
            outside[own] = False
            extra = outside.nonzero()[0]
            if len(extra) ** 2 > 2 * (sizes @ sizes):
                return COLD_START
            self._cover(extra)
        assert self._covered is not None
        return self._covered_hessian, self._target, self._covered, self.weight

    def _cover(self, extra: np.ndarray) -> None:
        """Assemble the Newton system on the fit's columns and `extra`."""
        own, size = self.fit.columns, self.fit.size
        columns = np.concatenate([own, extra])
        if not len(extra):
            hessian = self.hessian
        elif is_cached(self, "cross"):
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
