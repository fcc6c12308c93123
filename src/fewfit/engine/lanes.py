"""The state that the penalised kernel carries from one penalty to the next."""

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.families import Family
from fewfit.engine.packing import Packed
from fewfit.engine.rank import row_blocks
from fewfit.engine.weighting import Weights, for_kernels, weighted
from fewfit.errors import ConvergenceError

QUICK_PASSES = 100
CAREFUL_PASSES = 1500
# A strength that keeps every penalised term out.
ENDLESS = 1e100


class Lanes:
    """Several sets of rows, fitted together. `used` marks each lane's rows."""

    def __init__(
        self, table: Packed, y: np.ndarray, used: np.ndarray, mass: Weights, family: Family,
        starts: np.ndarray, l1: np.ndarray, l2: np.ndarray, tolerances: np.ndarray, wide: bool,
        careful: bool,
    ) -> None:  # fmt: skip
        self._table, self._y, self._used, self._family, self._starts = (
            table,
            y,
            used,
            family,
            starts,
        )
        self._mass, self._l1, self._l2 = mass, l1, l2
        self._tolerances, self._careful = tolerances, careful
        count, width = len(l1), len(table.X)
        self._hessians = np.empty((count, 0, 0) if wide else (count, width, width))
        self._stale = np.ones(count, bool)
        self._points, self.slopes = np.zeros((2, count, width))
        self.deviances = np.zeros(count)

    def solve(self, strength: float, betas: np.ndarray, most_passes: int = 0) -> np.ndarray:
        """Move `betas` from a guess to the optimum, or raise."""
        most_passes = most_passes or (CAREFUL_PASSES if self._careful else QUICK_PASSES)
        if kernels.solve_lanes(
            self._table, self._y, self._used, for_kernels(self._mass), self._family.has_classes, self._starts,
            strength * self._l1, strength * self._l2, self._tolerances, self._careful,
            most_passes, self._hessians, self._stale, self._points, self.slopes, betas, self.deviances,
        ):  # fmt: skip
            which = (
                "of the forced variables"
                if strength == ENDLESS
                else f"at the penalty {strength:.3g}"
            )
            raise ConvergenceError(f"The fit {which}")
        return betas

    def stationary(self, strength: float, beta: np.ndarray) -> bool:
        """Whether `beta` meets the first lane's optimality conditions, by a pass of its own.

        A group's gradient may miss by a small share of its penalty, or of the terms that sum to it.
        """
        X, y, used, starts = self._table.X, self._y, self._used, self._starts
        firsts, widths = starts[:-1], np.diff(starts)

        def norms(values: np.ndarray) -> np.ndarray:
            return np.sqrt(np.add.reduceat(values**2, firsts))

        residual = weighted(self._family.residuals(y, beta @ X) * used[0], self._mass)
        gradient = X @ residual
        if not self._family.quadratic:
            parts = [np.abs(X[:, rows]) @ np.abs(residual[rows]) for rows in row_blocks(len(y))]
            terms = np.sum(parts, axis=0)
        else:
            terms = np.sqrt(
                np.einsum("ij,ij->i", X, weighted(X, self._mass)) * (y @ weighted(y, self._mass))
            )
        l1, l2, lengths = strength * self._l1[0], strength * self._l2[0], norms(beta)
        shrinkage = np.where(lengths > 0, l1 / np.maximum(lengths, 1e-150) + l2, 0)
        misses = norms(gradient - shrinkage.repeat(widths) * beta) - l1 * (lengths == 0)
        return bool((misses <= 1e-4 * (l1 + l2 * lengths) + 1e-5 * norms(terms)).all())
