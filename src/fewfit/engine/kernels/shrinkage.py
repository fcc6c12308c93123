"""The group elastic-net penalty: sum over groups of l1 |b| + l2 |b|^2 / 2."""

import math

import numpy as np

from fewfit.engine.kernels.algebra import dot
from fewfit.engine.kernels.compiler import helper


@helper
def penalty(
    beta: np.ndarray, groups: np.ndarray, starts: np.ndarray, l1: np.ndarray, l2: np.ndarray
) -> float:
    total = 0.0
    for group in groups:
        square = 0.0
        for j in range(starts[group], starts[group + 1]):
            square += beta[j] * beta[j]
        if square > 0.0:
            total += l1[group] * math.sqrt(square) + 0.5 * l2[group] * square
    return total


@helper
def shrink_group(pull: np.ndarray, curvature: np.ndarray, l1: float, l2: float) -> None:
    """Replace `pull` by the b that minimises sum((curvature + l2) b^2 / 2 - pull b) + l1 |b|."""
    length = 0.0
    if dot(pull, pull) > l1 * l1:
        # Newton's method on the secular equation for |b| rises monotonically from zero.
        for _ in range(30):
            total = slope = 0.0
            for j in range(len(pull)):
                divisor = (curvature[j] + l2) * length + l1
                share = (pull[j] / divisor) ** 2
                total += share
                slope += share * (curvature[j] + l2) / divisor
            step = total * (math.sqrt(total) - 1.0) / slope
            length += step
            if step < 1e-14 * length:
                break
    for j in range(len(pull)):
        pull[j] *= length / ((curvature[j] + l2) * length + l1)
