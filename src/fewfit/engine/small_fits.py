"""Fits of one or two coefficients, which are not worth loading the kernels for."""

import numpy as np

from fewfit.engine.families import Family
from fewfit.engine.weighting import Weights, weighted

MOST_STEPS = 200


def plain_newton(
    X: np.ndarray,
    y: np.ndarray,
    mass: Weights,
    family: Family,
    beta: np.ndarray,
    offset: np.ndarray | float = 0.0,
) -> np.ndarray:
    """Maximum likelihood from the start `beta`, or NaN if it does not converge."""
    deviance = family.deviance(y, eta := beta @ X + offset, mass)
    for _ in range(MOST_STEPS):
        gradient = X @ weighted(family.residuals(y, eta), mass)
        step = np.linalg.lstsq(family.information(X, eta, mass), gradient)[0]
        if step @ gradient <= 1e-11 * deviance or np.abs(step).max() <= 1e-12 * np.abs(beta).max():
            return beta + step
        while (lower := family.deviance(y, eta := (beta + step) @ X + offset, mass)) > deviance:
            step /= 2
        beta, deviance = beta + step, lower
    return beta * np.nan
