"""The logistic link and its deviance."""

import math

import numpy as np

# Below this deviance, times the lightest row's mass, no row is on the wrong side, so scaling the
# coefficients up drives it to zero.
SEPARATED_DEVIANCE = 2 * math.log(2)
# A row whose log-odds are this far on its own side has no residual and no weight.
CERTAIN = 300.0


def sigmoid(eta: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(eta, -700)))


def margin_deviances(margins: np.ndarray) -> np.ndarray:
    """Each row's deviance, from its log-odds of the class that it has."""
    return 2 * np.logaddexp(0, -margins)
