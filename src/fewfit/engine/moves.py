"""What one Newton step says about adding or removing each term: an estimate, and a proven bound."""

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.expansion import MOST_INFLATION
from fewfit.engine.fitting import Fit, Fitter
from fewfit.engine.weighting import for_kernels


class NewtonSteps:
    """Steps from `fit` to its neighbours. `terms` all lie inside the fit, or all outside it.

    A step is not `usable` where rank or rounding puts it in doubt; those moves get fitted.
    """

    def __init__(self, fitter: Fitter, fit: Fit, terms: np.ndarray, removal: bool) -> None:
        self._fitter, self._fit, self._terms, self._removal = fitter, fit, terms, removal
        problem = fitter.problem
        self._widths = problem.widths[terms]
        self._firsts = problem.starts[terms]
        self._singles = (self._widths == 1).nonzero()[0]
        self._groups = (self._widths > 1).nonzero()[0].tolist()
        self._expansion = fitter.expansion(fit, borrowing=True)
        if not removal and not fitter.separated(fit):
            _ = self._expansion.cross  # it holds the Hessian, which then needs no pass of its own
        self.usable = np.full(len(terms), self._expansion.sound)
        self.changes = np.zeros(len(terms))
        width = fit.size + (0 if removal else int(self._widths.max()))
        self._deltas = np.zeros((len(terms), width))
        if self._expansion.sound:
            self._step_out() if removal else self._step_in()

    def _step_out(self) -> None:
        fit, problem, expansion = self._fit, self._fitter.problem, self._expansion
        beta, inverse = expansion.beta, expansion.inverse
        if fit.size < problem.width_of(fit.terms):
            self.usable &= ~problem.entangled[self._terms]
        self.usable &= ~expansion.leaned_on[self._terms]
        places = np.minimum(fit.columns.searchsorted(self._firsts), fit.size - 1)
        at = places[self._singles]
        pull = beta[at] / expansion.removal_inverse.diagonal()[at]
        self.changes[self._singles] = pull * beta[at]
        self._deltas[self._singles] = inverse[at] * -pull[:, None]
        for index in self._groups:
            if self.usable[index]:
                own = slice(places[index], places[index] + self._widths[index])
                pull = _inverted(inverse[own, own]) @ beta[own]
                self.changes[index] = pull @ beta[own]
                self._deltas[index] = -pull @ inverse[own]

    def _step_in(self) -> None:
        expansion, size, X = self._expansion, self._fit.size, self._fitter.X
        cross = expansion.cross
        projections = expansion.inverse @ cross
        # The fit's own gradient is tiny, but a candidate that nearly repeats a column magnifies it.
        gradient = expansion.gradient - expansion.gradient[self._fit.columns] @ projections
        at = self._firsts[self._singles]
        total = kernels.weighted_squares(X, at, expansion.weight)
        rest = total - np.einsum("ij,ij->j", cross, projections)[at]
        most_inflation = min(1e7, 10 * MOST_INFLATION / expansion.inflation)
        sound = rest * most_inflation > total
        pull = gradient[at] / np.where(sound, rest, np.inf)
        self.usable[self._singles] = sound
        self.changes[self._singles] = -pull * gradient[at]
        self._deltas[self._singles, :size] = projections.T[at] * -pull[:, None]
        self._deltas[self._singles, size] = pull
        for index in self._groups:
            own = np.arange(self._firsts[index], self._firsts[index] + self._widths[index])
            block = expansion.gram(own)
            inverse = _inverted(block - cross[:, own].T @ projections[:, own])
            inflation = inverse.diagonal() * block.diagonal()
            self.usable[index] = inflation.min() > 0 and inflation.max() < most_inflation
            if self.usable[index]:
                pull = inverse @ gradient[own]
                self.changes[index] = -pull @ gradient[own]
                self._deltas[index, :size] = -projections[:, own] @ pull
                self._deltas[index, size : size + len(own)] = pull

    def bounds(self, chosen: np.ndarray) -> np.ndarray:
        """Lower bounds on the deviance after the `chosen` usable moves."""
        fitter, fit = self._fitter, self._fit
        if fitter.family.quadratic:
            changes = self.changes[chosen]
            return fit.deviance + changes - 1e-4 * np.abs(changes) - self._expansion.rounding_margin
        columns = np.empty((len(chosen), self._deltas.shape[1]), np.int64)
        columns[:, : fit.size] = fit.columns
        columns[:, fit.size :] = self._firsts[chosen, None] + np.arange(columns.shape[1] - fit.size)
        sizes = fit.size + self._widths[chosen] * (not self._removal)
        changes = np.empty(len(chosen))
        residual, deltas = self._expansion.errors, self._deltas[chosen]
        kernels.dual_sums(
            fitter.table,
            residual,
            for_kernels(fitter.mass),
            for_kernels(self._expansion.ratio),
            columns,
            sizes,
            deltas,
            self._removal,
            changes,
        )
        fitter.work += len(residual) * float(sizes.sum() + 20 * len(sizes))
        return fit.deviance + changes


def _inverted(matrix: np.ndarray) -> np.ndarray:
    inverse = matrix.copy()
    kernels.invert(inverse, len(inverse))
    return inverse
