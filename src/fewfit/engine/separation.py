"""Proving separation in a logistic fit, and Firth's finite estimates for when it is present."""

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.fitting import Fit, Fitter
from fewfit.engine.rank import DEPENDENT


def sigmoid(eta: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(eta, -700)))


def separating_direction(fitter: Fitter, fit: Fit) -> np.ndarray | None:
    """Coefficients along which no row's likelihood falls and some row's rises, if there are any.

    Only rows that the fit predicts almost perfectly can be separated, and the direction must leave
    all others where they are. Usually those others have full rank, which settles it.
    """
    if fitter.separated(fit):
        return fit.beta
    perfect = np.abs(fitter.expansion(fit).residual) < 1e-6
    if not perfect.any():
        return None
    others = np.empty((fit.size, fit.size))
    kernels.weighted_gram(fitter.X, fit.columns, 1.0 - perfect, others)
    spread, directions = np.linalg.eigh(others)
    idle = directions[:, spread < 0.01 * DEPENDENT * len(perfect)]
    if not idle.size:
        return None
    signed = fitter.X[np.ix_(fit.columns, perfect)] * (2 * fitter.y[perfect] - 1)
    pushes = signed.T @ idle
    pushes[np.abs(pushes) < 1e-7] = 0
    mix = idle.T @ fit.beta
    if (pushes @ mix).min() < 0:
        from scipy.optimize import linprog  # slow to import, and rarely needed

        mix = linprog(-pushes.sum(axis=0), -pushes, np.zeros(len(pushes)), bounds=(-1, 1)).x
    return idle @ mix if mix is not None and (pushes @ mix).max() > 1e-5 else None


def firth(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Maximise log-likelihood + log det(X'WX) / 2 (Firth, Biometrika 1993).

    Its score is that of a fit in which each row gains half its leverage as a success and half as a
    failure. Scoring on those counts converges linearly, so BFGS corrects the curvature.
    """

    def evaluate(beta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        eta = beta @ X
        mu = sigmoid(eta)
        scaled = X * np.sqrt(mu * sigmoid(-eta))
        information = scaled @ scaled.T
        sign, log_det = np.linalg.slogdet(information)
        if sign <= 0:
            return -np.inf, beta, information
        inverse = np.linalg.inv(information)
        leverage = np.einsum("ij,ij->j", inverse @ scaled, scaled)
        value = y @ eta - np.logaddexp(0, eta).sum() + log_det / 2
        return value, X @ (y - mu + leverage * (0.5 - mu)), inverse

    beta = np.zeros(len(X))
    beta[0] = np.log((y.sum() + 0.5) / (len(y) - y.sum() + 0.5))
    value, score, inverse = evaluate(beta)
    history: list[tuple[np.ndarray, np.ndarray]] = []
    for _ in range(500):
        step = _corrected_step(score, inverse, history[-6:])
        if step @ score < 1e-13:
            break
        while (trial := evaluate(beta + step))[0] < value - 1e-12 * abs(value):
            step /= 2
        fall = score - trial[1]
        # Far from the optimum the weights change too fast for old steps to be informative.
        history = [*history, (step, fall)] if 0 < step @ fall < 1 else []
        beta, (value, score, inverse) = beta + step, trial
    return beta


def _corrected_step(
    score: np.ndarray, inverse: np.ndarray, history: list[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """The limited-memory BFGS step on top of `inverse`."""
    if not history:
        return inverse @ score
    step, fall = history[-1]
    share = step @ score / (step @ fall)
    inner = _corrected_step(score - share * fall, inverse, history[:-1])
    return inner + (share - fall @ inner / (step @ fall)) * step
