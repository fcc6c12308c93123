"""The coefficients and prior variances of some blocks, and the evidence for each block.

With H = X'WX/phi + the priors' precision, V = H^-1 is the posterior covariance. Variances follow
Wood and Fasiolo (2017); the evidence is Laplace's, as in Tipping and Faul (2003).
"""

from collections.abc import Callable, Iterable

import numpy as np

from fewfit.engine.additive.axes import SEARCHED
from fewfit.engine.additive.blocks import Block
from fewfit.engine.families import Family
from fewfit.engine.weighting import Weights, total_of, weighted
from fewfit.errors import ConvergenceError

VARIANCES = np.geomspace(1e-6, 300, 40)
# A threshold was picked for its size, so it is shrunk as if it had this many more coefficients.
SEARCH_DEGREES = 3
VARIANCE_UPDATES = 3
# Variances wait until Newton's step is this short, in deviance.
NEAR = 30
# At 1 the dispersion is the usual one, and at 2 that of cross-validation. With the usual one,
# overfitting lowers the dispersion, which lets in more blocks, and so on.
CAUTION = 1.5
MOST_PASSES = 60
LEAST_DISPERSION = 1e-7

# Gives the columns (the intercept first), the target and the mass, some rows at a time.
Chunks = Callable[[], Iterable[tuple[np.ndarray, np.ndarray, Weights]]]
# Takes the unconstrained optimum and a root of V, and gives the nearest allowed coefficients.
Constraint = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Posterior:
    """`root` is the triangle R of V = RR', and `degrees` each coefficient's effective share of one."""

    def __init__(self, family: Family, intercept: float) -> None:
        self.family, self.intercept, self.dispersion = family, intercept, 1.0
        self.blocks: list[Block] = []
        self.root, self.degrees, self.deviance = np.ones((1, 1)), np.ones(1), 0.0

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, 1, *map(len, self.blocks)])

    @property
    def beta(self) -> np.ndarray:
        return np.concatenate([[self.intercept], *(block.beta for block in self.blocks)])

    def keep(self, beta: np.ndarray) -> None:
        (self.intercept,), *parts = np.split(beta, self.starts[1:-1])
        for block, own in zip(self.blocks, parts, strict=True):
            block.beta = own

    def _expand(
        self, chunks: Chunks, beta: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray, float]:
        """The deviance, X'(y - mu), X'WX and the rows."""
        deviance, gradient, gram, rows = 0.0, np.zeros(len(beta)), np.zeros((len(beta),) * 2), 0.0
        for X, y, mass in chunks():
            eta = beta @ X
            deviance, rows = deviance + self.family.deviance(y, eta, mass), rows + total_of(y, mass)
            gradient += X @ weighted(self.family.residuals(y, eta), mass)
            gram += self.family.information(X, eta, mass)
        return deviance, gradient, gram, rows

    def settle(
        self,
        chunks: Chunks,
        tolerance: float,
        tuning: int = 6,
        constraint: Constraint | None = None,
    ) -> None:
        """Newton's method, until a step gains less than `tolerance`.

        The first `tuning` steps also move the variances and the dispersion.
        """
        starts, beta, quadratic = self.starts, self.beta, self.family.quadratic
        variances = np.array([1e8, *(block.variance for block in self.blocks)])
        searched = SEARCH_DEGREES * np.array(
            [0, *(block.kind in SEARCHED for block in self.blocks)]
        )
        tuned = np.array([False, *(not block.fixed for block in self.blocks)])
        deviance, gradient, gram, rows = self._expand(chunks, beta)
        for passes in range(MOST_PASSES):
            for update in range(VARIANCE_UPDATES + 1):
                # The floor keeps H well conditioned where a fit is nearly perfect.
                precision = np.maximum(
                    1 / variances.repeat(np.diff(starts)), 1e-10 * gram.diagonal() / self.dispersion
                )
                self.root = _inverse_root(gram / self.dispersion + np.diag(precision))
                self.degrees = 1 - precision * np.einsum("ij,ij->i", self.root, self.root)
                target = beta + self.root @ (
                    (gradient / self.dispersion - precision * beta) @ self.root
                )
                step = target - beta
                if (
                    update == VARIANCE_UPDATES
                    or passes >= tuning
                    or not (quadratic or step @ gram @ step < NEAR)
                ):
                    break
                squares, degrees = (
                    np.add.reduceat(each, starts[:-1]) for each in (target**2, self.degrees)
                )
                variances[tuned] = np.clip(
                    squares / np.maximum(degrees + searched, 1e-9), 1e-7, VARIANCES[-1]
                )[tuned]
                expected = deviance - step @ (2 * gradient - gram @ step)
                free = rows * max(1 - (self.degrees.sum() + searched.sum()) / rows, 0.05) ** CAUTION
                self.dispersion = max(self.family.dispersion(expected, free), LEAST_DISPERSION)
            step = (constraint(target, self.root) if constraint else target) - beta
            short = quadratic or step @ gram @ step < tolerance
            if short:
                deviance -= step @ (2 * gradient - gram @ step)
            else:
                ceiling = (
                    np.inf if constraint and not passes else deviance + precision @ beta**2 + 1e-7
                )
                while (found := self._expand(chunks, beta + step))[0] + precision @ (
                    beta + step
                ) ** 2 > ceiling:
                    step /= 2
                deviance, gradient, gram, _ = found
            beta = beta + step
            if short:
                self.keep(beta)
                self.deviance = max(deviance, 0.0) / self.dispersion
                for block, variance in zip(self.blocks, variances[1:].tolist(), strict=True):
                    block.variance = variance
                return
        raise ConvergenceError("The additive fit")


def _inverse_root(hessian: np.ndarray) -> np.ndarray:
    from scipy.linalg import lapack  # slow to import, but inverts a triangle six times as fast

    return np.asarray(lapack.dtrtri(np.linalg.cholesky(hessian).T)[0])


def worth(beta: np.ndarray, covariance: np.ndarray, variance: float | np.ndarray) -> float:
    """The log evidence lost without a block, from its own part of the posterior."""
    if len(beta) == 1:
        return float(beta[0] ** 2 / covariance[0, 0] + np.log(covariance / variance).item()) / 2
    return (
        float(
            beta @ np.linalg.solve(covariance, beta) + np.linalg.slogdet(covariance / variance)[1]
        )
        / 2
    )


def gains(information: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log evidence gained with each of some equally wide blocks, and its best prior variance.

    `information` is Z'WZ less what the model explains of it, and `score` is Z'(y - mu).
    """
    spreads, turns = np.linalg.eigh(information)
    scaled = np.maximum(spreads, 0)[..., None] * VARIANCES
    squares = np.einsum("...ij,...i->...j", turns, score)[..., None] ** 2
    each = (squares * VARIANCES / (1 + scaled) - np.log1p(scaled)).sum(axis=-2) / 2
    return each.max(axis=-1), VARIANCES[each.argmax(axis=-1)]
